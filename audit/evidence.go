package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"assent/audit/event"

	"github.com/golang-jwt/jwt/v5"
)

// ExportEvidence is [Log.ExportJSONL] for one transaction, with its receipt if it has one, and the
// enrolment of each passkey that signed it.
func (l *Log) ExportEvidence(ctx context.Context, w io.Writer, transaction string, receipt string) error {
	if transaction == "" { // as a filter, that would select the whole log
		return errors.New("export evidence: no transaction is named")
	}
	f := Filter{Transaction: transaction}
	err := l.Each(ctx, f, func(e Stored) error {
		if e.Passkey != nil {
			f.passkeys = append(f.passkeys, fmt.Appendf(nil, `"passkey":{"id":%q`, e.Passkey.ID))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return l.export(ctx, w, f, receipt)
}

// receiptClaims are the claims of a receipt that can be checked against entries.
type receiptClaims struct {
	jwt.RegisteredClaims
	Transaction string                  `json:"transaction_id"`
	Client      string                  `json:"client_id"`
	Action      string                  `json:"action_type"`
	Values      map[string]string       `json:"slot_values"`
	Question    string                  `json:"question"`
	Binding     string                  `json:"binding"`
	Requester   string                  `json:"requester"`
	PolicyHash  string                  `json:"policy_hash"`
	Approvers   []receiptApprover       `json:"approvers"`
	Changes     map[string]event.Change `json:"changes"`
	ByPolicy    bool                    `json:"by_policy"`
	BreakGlass  receiptGlass            `json:"break_glass"`
}

type receiptGlass struct {
	Person  string `json:"person"`
	Account string `json:"account"`
	Reason  string `json:"reason"`
}

type receiptApprover struct {
	Step    string `json:"step"`
	Person  string `json:"person"`
	Account string `json:"account"`
}

// loggedClaims are what a transaction's entries say about the claims in its receipt.
type loggedClaims struct {
	created             Entry
	approvers           []receiptApprover
	changes             map[string]event.Change
	glass               receiptGlass
	confirmed, byPolicy bool
}

func (s *loggedClaims) add(text []byte) error {
	var e Entry
	if err := json.Unmarshal(text, &e); err != nil {
		return err
	}
	switch e.Event {
	case "created":
		s.created = e
	case "approved", "granted":
		s.approvers = append(s.approvers, receiptApprover{e.StepName, e.Person, e.Channel + ":" + e.Account})
	case "allowed":
		s.byPolicy = true
	case "glass_broken":
		s.glass = receiptGlass{e.Person, e.Channel + ":" + e.Account, e.Note}
	case "confirmed":
		s.confirmed, s.changes = true, e.Changes
	}
	return nil
}

// check compares a receipt's claims with proven entries. It ignores the receipt's own signature,
// which is under another key and would prove nothing more.
func (s *loggedClaims) check(receipt string) error {
	var r receiptClaims
	if _, _, err := jwt.NewParser().ParseUnverified(receipt, &r); err != nil {
		return Fault("the receipt cannot be read")
	}
	e := s.created
	for _, claim := range []struct {
		name string
		same bool
	}{
		{"outcome", s.confirmed}, {"transaction", r.Transaction == e.Transaction}, {"client", r.Client == e.Client},
		{"action", r.Action == e.Action}, {"values", maps.Equal(r.Values, approvedValues(e.Values, s.changes))}, {"question", r.Question == e.Question},
		{"binding", r.Binding == e.Binding}, {"requester", r.Requester == e.Requester}, {"policy", r.PolicyHash == e.PolicyHash},
		{"approvers", slices.Equal(r.Approvers, s.approvers)}, {"changes", maps.Equal(r.Changes, s.changes)},
		{"confirmation by the policy", r.ByPolicy == s.byPolicy}, {"broken glass", r.BreakGlass == s.glass},
	} {
		if !claim.same {
			return faultf("the receipt and the entries differ on the %s", claim.name)
		}
	}
	return nil
}

func approvedValues(asked map[string]string, changes map[string]event.Change) map[string]string {
	values := maps.Clone(asked)
	for slot := range asked {
		values[slot] = cmp.Or(changes[slot].Approved, asked[slot])
	}
	return values
}
