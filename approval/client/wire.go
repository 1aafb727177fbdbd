package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// A Request asks for one action to be approved.
type Request struct {
	ActionType string `json:"action_type"`
	SlotValues Slots  `json:"slot_values,omitempty"`
	// TTLSeconds is clamped to between a minute and the action's max_ttl. Nil means the action's ttl.
	TTLSeconds *int `json:"ttl_seconds,omitempty"`
	// IdempotencyKey makes a repeat of the request return the first transaction.
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	// Binding stands for the exact action, such as its hash. A consumer must present it again.
	Binding string `json:"binding,omitempty"`
	// Requester names the person who asks. Only a client with names_requester may set it.
	Requester string `json:"requester,omitempty"`
	// AcceptChanges lets an approver lower a slot that has `adjust: lower`. A caller that sets it must read
	// [Result.Changes], and do no more than was approved.
	AcceptChanges bool `json:"accept_changes,omitempty"`
	// ExpectedIdentities narrows the first step to the accounts with these ids.
	ExpectedIdentities    map[string]string `json:"expected_identities,omitempty"`
	AllowedChannelTypes   []string          `json:"allowed_channel_types,omitempty"`
	RequestedChannelType  string            `json:"requested_channel_type,omitempty"`
	Locale                string            `json:"locale,omitempty"`
	TimeZone              string            `json:"time_zone,omitempty"`
	CorrelationID         string            `json:"correlation_id,omitempty"`
	ClientContext         string            `json:"client_context,omitempty"`
	IncludeChannelEntries bool              `json:"include_channel_entries,omitempty"`
	// QR set to false leaves the pictures out of the reply.
	QR *bool `json:"qr,omitempty"`
}

// A Confirmation is the reply to a [Request]: the new transaction, and how to reach its first step.
type Confirmation struct {
	TransactionID      string         `json:"transaction_id"`
	ExpiresAt          time.Time      `json:"expires_at"`
	ResponseValidUntil time.Time      `json:"response_valid_until"`
	ChannelEntry       ChannelEntry   `json:"channel_entry"`
	ChannelEntries     []ChannelEntry `json:"channel_entries,omitempty"`
	Question           string         `json:"question"`
}

// A ChannelEntry is a link that opens the current step in one channel.
type ChannelEntry struct {
	Kind        string  `json:"kind"`
	ChannelType *string `json:"channel_type"`
	DisplayName *string `json:"display_name"`
	URL         string  `json:"url"`
	// QR is the link as a PNG picture, in a data: URL.
	QR         string    `json:"qr,omitempty"`
	ValidUntil time.Time `json:"valid_until"`
}

// An Outcome is the state of a transaction. It leaves [Pending] once and never changes again.
// Only [Confirmed] allows the action.
type Outcome string

// The outcomes.
const (
	Pending   Outcome = "pending"
	Confirmed Outcome = "confirmed"
	Declined  Outcome = "declined"
	Expired   Outcome = "expired"
	Failed    Outcome = "failed"
)

// A Reason says why a transaction ended without being confirmed.
type Reason string

// The reasons.
const (
	Denied       Reason = "denied"        // an entitled person said no
	WrongAccount Reason = "wrong_account" // someone not entitled answered through the link
	Unanswered   Reason = "unanswered"    // a card arrived, and time ran out
	Undelivered  Reason = "undelivered"   // time ran out before the cards reached enough people
	Cancelled    Reason = "cancelled"     // the caller gave up
	NoApprover   Reason = "no_approver"   // too few people are left to complete a step
	Restored     Reason = "restored"      // the database went back in time, so the approval may have been used
	KeysRevoked  Reason = "keys_revoked"  // the host's keys had leaked, so the approval may have been forged
	Tampered     Reason = "tampered"      // the transaction was altered in the database
)

// A Result is a transaction as its caller sees it.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// MatchedType is the key of ExpectedIdentities that the confirming account matched.
	MatchedType *string `json:"matched_type"`
	Reason      *Reason `json:"reason"`
	// Note is what the approver wrote with a denial.
	Note *string `json:"note"`
	// Step is set while the transaction is pending.
	Step *Step `json:"step,omitempty"`
	// Receipt is a signed JWT of what was approved and by whom, set once confirmed.
	Receipt string `json:"receipt,omitempty"`
	// Changes has the values that were approved in place of those asked for. It is set only once confirmed.
	Changes Changes `json:"changes,omitempty"`
	// ByPolicy is set if it was confirmed with nobody asked, because no step applied.
	ByPolicy bool `json:"by_policy,omitempty"`
	// BreakGlass is set if it was confirmed in an emergency, without the approvals that it needed.
	BreakGlass *BreakGlass `json:"break_glass,omitempty"`
	// Redacted is set once its question, values and notes have been erased. It then has no receipt, and Changes has no numbers.
	Redacted bool `json:"redacted,omitempty"`
	// Unusable is set on a confirmation that can no longer be consumed: it has been, or its time for use
	// is over.
	Unusable bool `json:"unusable,omitempty"`
	// Revision grows with each change.
	Revision int `json:"revision"`
	// Audit has the transaction's entries, oldest first, each as the log stores it.
	Audit []json.RawMessage `json:"audit"`
}

// A Step is the point that a pending transaction has reached.
type Step struct {
	Index int    `json:"index"` // from 1
	Count int    `json:"count"`
	Name  string `json:"name"`
	// WaitingFor lists the people who may answer now. It is empty if anyone with the link may.
	WaitingFor []string `json:"waiting_for"`
	// Pushed reports that a card is on its way to someone, or has arrived. If not, somebody has to open URL.
	Pushed bool `json:"pushed"`
	// Unreachable lists those of WaitingFor to whom no card can be sent.
	Unreachable []Unreachable `json:"unreachable,omitempty"`
	URL         string        `json:"url"`
}

// CauseAway is the cause in an [Unreachable] of someone who has said that they are away.
const CauseAway = "away"

// Unreachable says why a person has no card.
type Unreachable struct {
	Person string `json:"person"`
	// Cause is "no_account", "blocked" (they have blocked the bot, or never started it), "rejected" or "away".
	Cause string `json:"cause"`
	// Until is when someone who is away will be back.
	Until time.Time `json:"until,omitzero"`
}

// A Use claims a confirmed transaction for the action that is about to run.
// Its action, values and binding must equal what was approved.
type Use struct {
	ActionType string `json:"action_type"`
	SlotValues Slots  `json:"slot_values,omitempty"`
	Binding    string `json:"binding,omitempty"`
	// Key is random, and tells a retry from a second use.
	Key string `json:"key"`
}

// A Consumption is the reply to a [Use] that the host has accepted.
type Consumption struct {
	Consumed bool `json:"consumed"`
}

// A Problem is the host's refusal of a call. A [Client] also reports as one that it got no reply
// ("host_unreachable"), met a bad certificate ("host_untrusted") or was answered by something
// other than a host ("reply_unexpected").
type Problem struct {
	// Code is stable, such as "slot_value_invalid".
	Code string `json:"title"`
	// Detail names the cause and says what to do.
	Detail string `json:"detail"`
	// Status is the HTTP status, or 0 if there was no reply.
	Status int `json:"status"`
}

func (p *Problem) Error() string { return p.Code + ": " + p.Detail }

// Slots has a request's values by slot name.
type Slots map[string]string

// UnmarshalJSON takes strings, and also numbers and booleans exactly as they are written.
// A null counts as absent.
func (s *Slots) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return errors.New("slot_values must be an object")
	}
	if members(data) != len(raw) {
		return errors.New("slot_values names a slot twice")
	}
	*s = make(Slots, len(raw))
	for name, value := range raw {
		text := string(value)
		switch value[0] {
		case 'n':
			continue
		case '{', '[':
			return fmt.Errorf("slot %.64q must be a string, a number or a boolean", name)
		case '"':
			if err := json.Unmarshal(value, &text); err != nil {
				return fmt.Errorf("slot %.64q: %w", name, err)
			}
		}
		(*s)[name] = text
	}
	return nil
}

// members counts the members of a valid JSON object, repeated names included.
func members(object []byte) (n int) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for _, _ = decoder.Token(); decoder.More(); n++ {
		_, _ = decoder.Token()
		_ = decoder.Decode(new(json.RawMessage))
	}
	return n
}
