// Package event defines an entry of the audit log, for code that makes entries and has no database.
package event

import "time"

// System is the actor of what the host does by itself, or at its operator's command.
const System = "system"

// An Entry is one event. It is stored as the exact JSON text that is hashed, so fields may be
// added but never renamed or given another meaning.
type Entry struct {
	// Blanked is set on what a redaction has left of an entry. It comes first, so that the text's first bytes tell.
	Blanked *Blanked `json:"blanked,omitempty"`

	Version int `json:"version"`
	// ID is random, so that no two entries have the same text, and so that nobody can find what was blanked by trying
	// texts against its hash. A blanked entry therefore has only a hash of its id.
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Event string    `json:"event"`
	// Actor is "client:ID", "person:NAME", "CHANNEL:ID" for an account that is nobody's, or [System].
	Actor string `json:"actor"`

	Transaction string `json:"transaction_id,omitempty"`
	Client      string `json:"client,omitempty"`
	Action      string `json:"action_type,omitempty"`
	Requester   string `json:"requester,omitempty"`

	// Person, Channel and Account say whom the event is about.
	Person      string `json:"person,omitempty"`
	Channel     string `json:"channel,omitempty"`
	Account     string `json:"account,omitempty"`
	AccountName string `json:"account_name,omitempty"`

	Step      int      `json:"step,omitempty"` // from 1
	StepName  string   `json:"step_name,omitempty"`
	Approvers []string `json:"approvers,omitempty"`
	Quorum    int      `json:"quorum,omitempty"`

	// Answer is "approve", "deny" or "break_glass", on an answer that was refused.
	Answer string `json:"answer,omitempty"`
	Reason string `json:"reason,omitempty"`
	Note   string `json:"note,omitempty"`

	Values        map[string]string `json:"slot_values,omitempty"`
	Question      string            `json:"question,omitempty"`
	Binding       string            `json:"binding,omitempty"`
	Expected      map[string]string `json:"expected_identities,omitempty"`
	ExpiresAt     time.Time         `json:"expires_at,omitzero"`
	CorrelationID string            `json:"correlation_id,omitempty"`
	ClientContext string            `json:"client_context,omitempty"`

	// Changes has the values that approvers lowered, by slot.
	Changes map[string]Change `json:"changes,omitempty"`

	Grant      string `json:"grant,omitempty"`      // its id
	Credential string `json:"credential,omitempty"` // its id, never its secret
	KeyID      string `json:"key_id,omitempty"`     // of the key that a rotation brought in
	AuditKey   string `json:"audit_key,omitempty"`  // which signs checkpoints after a revocation
	PolicyHash string `json:"policy_hash,omitempty"`
	PolicyText string `json:"policy_text,omitempty"`

	// Entries counts those that a redaction blanked.
	Entries int `json:"entries,omitempty"`

	// Passkey is set when one is enrolled, and on an approval that one signed.
	Passkey *Passkey `json:"passkey,omitempty"`
}

// Blanked ties what is left of an entry to the tree, and to the redaction.
type Blanked struct {
	// By is the id of the latest redacted entry that blanked it.
	By string `json:"by"`
	// Leaf is the hash of the text as it was sealed.
	Leaf []byte `json:"leaf"`
}

// Erased reports whether a created entry has lost its question and values.
func (e Entry) Erased() bool { return e.Blanked != nil && e.Question == "" }

// A Change is a value as it was asked for, and as it was approved.
type Change struct {
	Asked    string `json:"asked"`
	Approved string `json:"approved"`
}

// A Passkey is a WebAuthn credential and, on an approval, all that it takes to check its signature.
type Passkey struct {
	// ID is its account, in the channel "passkey". PublicKey is in COSE's format.
	ID        string `json:"id"`
	PublicKey []byte `json:"public_key"`

	// Grant is set if what it signed was an approval "for a while", and LoweredTo if it was one for less.
	Grant             bool   `json:"grant,omitempty"`
	LoweredTo         string `json:"lowered_to,omitempty"`
	AuthenticatorData []byte `json:"authenticator_data,omitempty"`
	ClientData        []byte `json:"client_data,omitempty"`
	Signature         []byte `json:"signature,omitempty"`
}
