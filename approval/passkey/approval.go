package passkey

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-webauthn/webauthn/protocol"

	"assent/audit/event"
)

// An Approval is what a passkey signs: this person's yes, to this step of this very request.
type Approval struct {
	// Created is the request's first entry.
	Created event.Entry
	Step    int // from 1, or 0 for breaking the glass
	Person  string
	Grant   bool
	// LoweredTo is the number that they approve in place of the one asked for, and GlassReason why they break the glass.
	LoweredTo, GlassReason string
}

// Challenge is the SHA-256 of the approval, as canonical JSON (RFC 8785). Auditors derive it again from
// the log, so it must never change.
func (a Approval) Challenge() ([]byte, error) {
	e := a.Created
	text, err := json.Marshal(struct {
		Type        string            `json:"type"`
		Transaction string            `json:"transaction_id"`
		Client      string            `json:"client"`
		Action      string            `json:"action_type"`
		Requester   string            `json:"requester,omitempty"`
		Question    string            `json:"question"`
		Values      map[string]string `json:"slot_values,omitempty"`
		Binding     string            `json:"binding,omitempty"`
		PolicyHash  string            `json:"policy_hash"`
		Step        int               `json:"step"`
		Person      string            `json:"person"`
		Grant       bool              `json:"grant,omitempty"`
		LoweredTo   string            `json:"lowered_to,omitempty"`
		GlassReason string            `json:"break_glass_reason,omitempty"`
	}{
		"assent approval", e.Transaction, e.Client, e.Action, e.Requester, e.Question, e.Values, e.Binding, e.PolicyHash,
		a.Step, a.Person, a.Grant, a.LoweredTo, a.GlassReason,
	})
	canonical := jsontext.Value(text)
	if err == nil {
		err = canonical.Canonicalize()
	}
	sum := sha256.Sum256(canonical)
	return sum[:], err
}

// CheckLogged checks the signature on an approved or glass_broken entry against the public key in that entry. It accepts any
// origin, since a host can move. Whose key it is has to be shown by the entry that enrolled it.
func CheckLogged(created, approved event.Entry) error {
	p := approved.Passkey
	signed := Approval{Created: created, Step: approved.Step, Person: approved.Person, Grant: p.Grant, LoweredTo: p.LoweredTo}
	if approved.Event == "glass_broken" {
		signed.Step, signed.GlassReason = 0, approved.Note
	}
	challenge, err := signed.Challenge()
	if err != nil {
		return err
	}
	var r protocol.CredentialAssertionResponse
	r.Type, r.RawID = string(protocol.PublicKeyCredentialType), []byte(p.ID)
	r.ID, r.AssertionResponse.ClientDataJSON = r.RawID.String(), p.ClientData
	r.AssertionResponse.AuthenticatorData, r.AssertionResponse.Signature = p.AuthenticatorData, p.Signature
	parsed, err := r.Parse()
	if err != nil {
		return refused(err)
	}
	return SiteAt(parsed.Response.CollectedClientData.Origin).verify(Assertion{parsed}, challenge, p.PublicKey)
}
