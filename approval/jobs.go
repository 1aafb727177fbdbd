package approval

import (
	"context"

	"assent/approval/rules"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

// deliveryAttempts is high because a card stays worth sending for as long as its step is open.
const deliveryAttempts = 1000

// ShowCard is the job "bring this card up to date". Its worker calls [Cards.Get], sends or
// redraws, and reports to [Cards.Shown] or [Cards.Failed]. Repeating it is harmless.
type ShowCard struct {
	Token string `json:"token"`
	// Channel and Chat repeat the card's, so that the worker can take its turn there before it reads.
	Channel string `json:"channel"`
	Chat    string `json:"chat"`
	// Tapped is [rules.Answer.Tapped], if a press led to this job. It may name a copy that was sent
	// before a crash and is not the card's Ref; the worker redraws that message too.
	Tapped string `json:"tapped,omitempty"`
}

// Kind implements [river.JobArgs].
func (ShowCard) Kind() string { return "show_card" }

// InsertOpts implements [river.JobArgsWithInsertOpts].
func (ShowCard) InsertOpts() river.InsertOpts { return river.InsertOpts{MaxAttempts: deliveryAttempts} }

// AnnounceAccount is the job of telling one of a person's accounts that another was registered.
type AnnounceAccount struct {
	To  rules.Account `json:"to"`
	New rules.Account `json:"new"`
}

// Kind implements [river.JobArgs].
func (AnnounceAccount) Kind() string { return "announce_account" }

// RemindCard is the job of sending a reminder to a card's chat, if the card is still answerable.
type RemindCard struct {
	Token string `json:"token"`
}

// Kind implements [river.JobArgs].
func (RemindCard) Kind() string { return "remind_card" }

// MailCard replaces [ShowCard] and [RemindCard] for email, where nothing is redrawn.
type MailCard struct {
	Token string `json:"token"`
}

// Kind implements [river.JobArgs].
func (MailCard) Kind() string { return "mail_card" }

// InsertOpts implements [river.JobArgsWithInsertOpts]. Mail has a queue named after its channel,
// so that a slow server delays no chat.
func (MailCard) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: rules.Email, MaxAttempts: deliveryAttempts}
}

// PushCard is [MailCard] for a browser's notifications.
type PushCard struct {
	Token string `json:"token"`
}

// Kind implements [river.JobArgs].
func (PushCard) Kind() string { return "push_card" }

// InsertOpts implements [river.JobArgsWithInsertOpts].
func (PushCard) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: rules.Push, MaxAttempts: deliveryAttempts}
}

// mostCrowded is the count from which [crowding] no longer grows.
const mostCrowded = 100

// crowding gives [rules.Terms.Crowding] for a client with so many pending transactions.
func crowding(pending int) int {
	switch {
	case pending < 10:
		return 0
	case pending < mostCrowded:
		return 1
	}
	return 2
}

// queueJobs adds the jobs that send what an update leads to.
func (s *store) queueJobs(ctx context.Context, tx pgx.Tx, u update) error {
	var jobs []river.InsertManyParams
	add := func(args river.JobArgs) {
		jobs = append(jobs, river.InsertManyParams{Args: args, InsertOpts: &river.InsertOpts{Priority: 1 + u.Crowding}})
	}
	for _, d := range u.Draw {
		add(ShowCard{Token: d.Card.Token, Channel: d.Card.To.Channel, Chat: d.Card.To.ID, Tapped: d.Tapped})
	}
	for _, k := range u.Remind {
		add(RemindCard{Token: k.Token})
	}
	for _, k := range u.Notify {
		if k.To.Channel == rules.Push {
			add(PushCard{Token: k.Token})
		} else {
			add(MailCard{Token: k.Token})
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	_, err := s.cfg.Jobs.InsertManyTx(ctx, tx, jobs)
	return err
}
