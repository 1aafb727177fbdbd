package servertest

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"

	"assent/approval/passkey"
)

// An Authenticator has one passkey. It signs whatever it is asked to, so that it can also give what no browser would.
type Authenticator struct {
	// Origin is where it says that it was used, and Unverified that it did not verify its user.
	Origin     string
	Unverified bool

	h   *Host
	id  []byte
	key ed25519.PrivateKey
}

// Authenticator returns one whose passkey is not registered yet.
func (h *Host) Authenticator() *Authenticator {
	_, key, err := ed25519.GenerateKey(nil)
	h.Must(err)
	return &Authenticator{Origin: h.URL, h: h, id: []byte(rand.Text()), key: key}
}

// ID is the passkey's account.
func (a *Authenticator) ID() string { return passkey.Key{Credential: a.id}.ID() }

// Sign returns a form with what a page's script adds to it: signer's assertion, and created's new passkey, each if
// the host asks for it and it is not nil.
func (b *Browser) Sign(page string, form url.Values, signer, created *Authenticator) url.Values {
	b.h.t.Helper()
	var o passkey.Options
	if status, body := b.Post(page+"/options", form); status == http.StatusOK {
		b.h.Must(json.Unmarshal([]byte(body), &o))
	}
	signed := url.Values{}
	if maps.Copy(signed, form); o.Get != nil && signer != nil {
		signed.Set("assertion", signer.get(o.Get))
	}
	if o.Create != nil && created != nil {
		signed.Set("created", created.create(o.Create))
	}
	return signed
}

// AddPasskey registers a new passkey, with the help of an existing one if that is not nil.
func (b *Browser) AddPasskey(existing *Authenticator) *Authenticator {
	b.h.t.Helper()
	const page = "/web/devices/passkeys/add"
	added := b.h.Authenticator()
	if status, body := b.Post(page, b.Sign(page, nil, existing, added)); status != http.StatusOK {
		b.h.t.Fatalf("adding a passkey gave %d:\n%s", status, body)
	}
	return added
}

func (a *Authenticator) get(o *protocol.PublicKeyCredentialRequestOptions) string {
	r := protocol.CredentialAssertionResponse{PublicKeyCredential: a.credential()}
	r.AssertionResponse.ClientDataJSON, r.AssertionResponse.AuthenticatorData = a.clientData(protocol.AssertCeremony, o.Challenge), a.data(o.RelyingPartyID, 0)
	sum := sha256.Sum256(r.AssertionResponse.ClientDataJSON)
	r.AssertionResponse.Signature = ed25519.Sign(a.key, slices.Concat([]byte(r.AssertionResponse.AuthenticatorData), sum[:]))
	return a.encode(json.Marshal(r))
}

func (a *Authenticator) create(o *protocol.PublicKeyCredentialCreationOptions) string {
	coseKey := append([]byte{0xa4, 1, 1, 3, 0x27, 0x20, 6, 0x21, 0x58, 32}, a.key.Public().(ed25519.PublicKey)...) // OKP, EdDSA, Ed25519
	noModel := bytes.Repeat([]byte{0}, 16)
	r := protocol.CredentialCreationResponse{PublicKeyCredential: a.credential()}
	r.AttestationResponse.ClientDataJSON = a.clientData(protocol.CreateCeremony, o.Challenge)
	r.AttestationResponse.AttestationObject = []byte(a.encode(webauthncbor.Marshal(struct {
		Format    string   `cbor:"fmt"`
		Statement struct{} `cbor:"attStmt"`
		Data      []byte   `cbor:"authData"`
	}{Format: "none", Data: slices.Concat(a.data(o.RelyingParty.ID, protocol.FlagAttestedCredentialData), noModel, []byte{0, byte(len(a.id))}, a.id, coseKey)})))
	return a.encode(json.Marshal(r))
}

func (a *Authenticator) credential() protocol.PublicKeyCredential {
	id := protocol.URLEncodedBase64(a.id)
	return protocol.PublicKeyCredential{Credential: protocol.Credential{ID: id.String(), Type: "public-key"}, RawID: id}
}

func (a *Authenticator) clientData(ceremony protocol.CeremonyType, challenge protocol.URLEncodedBase64) []byte {
	return []byte(a.encode(json.Marshal(protocol.CollectedClientData{Type: ceremony, Challenge: challenge.String(), Origin: a.Origin})))
}

func (a *Authenticator) data(domain string, flags protocol.AuthenticatorFlags) []byte {
	if flags |= protocol.FlagUserPresent; !a.Unverified {
		flags |= protocol.FlagUserVerified
	}
	sum := sha256.Sum256([]byte(domain))
	return append(sum[:], byte(flags), 0, 0, 0, 0)
}

func (a *Authenticator) encode(text []byte, err error) string {
	a.h.Must(err)
	return string(text)
}
