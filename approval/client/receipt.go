package client

import "time"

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
}

// An Approver is one approval in a [Receipt].
type Approver struct {
	Step string `json:"step"`
	// Person is empty for an unregistered account, which only a step open to anyone admits.
	Person  string    `json:"person,omitempty"`
	Account string    `json:"account"`
	Time    time.Time `json:"time"`
}
