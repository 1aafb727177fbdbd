package approval

import (
	"github.com/riverqueue/river"

	"assent/approval/identity"
)

// deliveryAttempts is high because a card stays worth sending for as long as its step is open.
const deliveryAttempts = 1000

// ShowCard is the job "bring this card up to date". Its worker reads [Service.Card], sends or
// redraws, and reports to [Service.CardShown] or [Service.CardFailed]. Repeating it is harmless.
type ShowCard struct {
	Token string `json:"token"`
	// Tapped is [Answer.Tapped], if a press led to this job. It may name a copy that was sent
	// before a crash and is not the card's Ref; the worker redraws that message too.
	Tapped string `json:"tapped,omitempty"`
}

// Kind implements [river.JobArgs].
func (ShowCard) Kind() string { return "show_card" }

// InsertOpts implements [river.JobArgsWithInsertOpts].
func (ShowCard) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: deliveryAttempts} }

// AnnounceAccount is the job of telling one of a person's accounts that another was registered.
type AnnounceAccount struct {
	To  identity.Account `json:"to"`
	New identity.Account `json:"new"`
}

// Kind implements [river.JobArgs].
func (AnnounceAccount) Kind() string { return "announce_account" }
