package approval

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"assent/approval/identity"
)

// deliveryAttempts is high because a card stays worth sending for as long as its step is open.
const deliveryAttempts = 1000

// ShowCard is the job "bring this card up to date". Its worker reads [Service.Card], sends or
// redraws, and reports to [Service.CardShown] or [Service.CardFailed]. Repeating it is harmless.
type ShowCard struct {
	Token string `json:"token"`
	// Channel and Chat repeat the card's, so that the worker can take its turn there before it reads.
	Channel string `json:"channel"`
	Chat    string `json:"chat"`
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

// RemindCard is the job of nudging a card's chat, if the card is still answerable.
type RemindCard struct {
	Token string `json:"token"`
}

// Kind implements [river.JobArgs].
func (RemindCard) Kind() string { return "remind_card" }

// MailCard stands in for [ShowCard] and [RemindCard] in the [Email] channel, where nothing is redrawn.
type MailCard struct {
	Token string `json:"token"`
}

// Kind implements [river.JobArgs].
func (MailCard) Kind() string { return "mail_card" }

// InsertOpts implements [river.JobArgsWithInsertOpts]. Mail has a queue named after its channel,
// so that a slow server holds up no chat.
func (MailCard) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: Email, MaxAttempts: deliveryAttempts}
}

// RecordSent calls record, which saves that a message has gone out, since a job that fails there
// sends the message again. It tries even if ctx has ended, and keeps trying through an outage of the
// database for as long as ctx lasts.
func RecordSent(ctx context.Context, record func(context.Context) error) error {
	const attemptWithin, retryAfter = 5 * time.Second, 100 * time.Millisecond
	for {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptWithin)
		err := record(attempt)
		cancel()
		if !Unavailable(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryAfter):
		}
	}
}
