package client

import (
	"maps"
	"time"
)

// ReceiptType is a receipt's "typ" header, which no other token of the host has.
const ReceiptType = "assent-receipt+jwt"

// A Receipt states what was approved and by whom. It is the payload of [Result.Receipt], beside
// the claims iss, sub and iat. It does not expire: it is evidence, and grants no access to the host.
type Receipt struct {
	TransactionID string            `json:"transaction_id"`
	ClientID      string            `json:"client_id"`
	ActionType    string            `json:"action_type"`
	SlotValues    map[string]string `json:"slot_values"`
	// SlotTypes has the type of each value, so that a reader knows whether 1.10 is 1.1.
	SlotTypes  map[string]string `json:"slot_types,omitempty"`
	Question   string            `json:"question"`
	Binding    string            `json:"binding,omitempty"`
	Requester  string            `json:"requester,omitempty"`
	Approvers  []Approver        `json:"approvers"`
	PolicyHash string            `json:"policy_hash"`
	// Grant is set if the approvers were not asked again, because this grant of theirs covered the request.
	Grant string `json:"grant,omitempty"`
	// Changes is set if an approver lowered a value. SlotValues then has the approved one, and Question the one asked for.
	Changes Changes `json:"changes,omitempty"`
	// ByPolicy is set if nobody was asked, because no step applied. Approvers is then empty.
	ByPolicy bool `json:"by_policy,omitempty"`
	// BreakGlass is set if it was confirmed in an emergency. Approvers then has only the approvals given before that.
	BreakGlass *BreakGlass `json:"break_glass,omitempty"`
}

// An Approver is one approval in a [Receipt].
type Approver struct {
	Step string `json:"step"`
	// Person is empty for an unregistered account, which only a step open to anyone admits.
	Person  string    `json:"person,omitempty"`
	Account string    `json:"account"`
	Time    time.Time `json:"time"`
}

// A BreakGlass says who confirmed a request without waiting for its approvers, and why.
type BreakGlass struct {
	Person  string    `json:"person"`
	Account string    `json:"account"`
	Reason  string    `json:"reason"`
	Time    time.Time `json:"time"`
	// SkippedSteps names the steps that did not get their approvals.
	SkippedSteps []string `json:"skipped_steps"`
}

// Changes has what approvers changed, by slot name.
type Changes map[string]Change

// A Change is a value that an approver lowered.
type Change struct {
	Asked    string `json:"asked"`
	Approved string `json:"approved"`
}

// Apply returns a request's values as they were approved, which are the only ones that can be consumed.
func (c Changes) Apply(asked Slots) Slots {
	if len(c) == 0 {
		return asked
	}
	approved := Slots{}
	maps.Copy(approved, asked)
	for name, change := range c {
		approved[name] = change.Approved
	}
	return approved
}
