package approval

import (
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// receiptKind is a receipt's "typ" header, which no other token of the host has.
const receiptKind = "assent-receipt+jwt"

// A receipt states what was approved and by whom. It does not expire: it is evidence, and grants nothing.
type receipt struct {
	jwt.RegisteredClaims
	TransactionID string            `json:"transaction_id"`
	ClientID      string            `json:"client_id"`
	ActionType    string            `json:"action_type"`
	SlotValues    map[string]string `json:"slot_values"`
	Question      string            `json:"question"`
	Binding       string            `json:"binding,omitempty"`
	Requester     string            `json:"requester,omitempty"`
	Approvers     []receiptApprover `json:"approvers"`
	PolicyHash    string            `json:"policy_hash"`
}

type receiptApprover struct {
	Step    string    `json:"step"`
	Person  string    `json:"person,omitempty"`
	Account string    `json:"account"`
	Time    time.Time `json:"time"`
}

func (s *Service) signReceipt(t *transaction) (string, error) {
	r := receipt{
		RegisteredClaims: jwt.RegisteredClaims{Issuer: s.issuer, Subject: t.id, IssuedAt: jwt.NewNumericDate(t.EndedAt)},
		TransactionID:    t.id, ClientID: t.Client, ActionType: t.Action, SlotValues: t.Values,
		Question: t.question(), Binding: t.Binding, Requester: t.Requester, PolicyHash: t.PolicyHash,
	}
	for _, v := range t.Approvals {
		r.Approvers = append(r.Approvers, receiptApprover{Step: t.Steps[v.Step].Name, Person: v.By.Person, Account: v.By.String(), Time: v.At.UTC()})
	}
	return s.keys.Sign(receiptKind, r)
}
