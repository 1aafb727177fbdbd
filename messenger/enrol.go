package messenger

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/policy"
)

func nameOf(p policy.Person) string { return cmp.Or(p.Name, p.ID) }

// offerEnrolment asks before it registers, so that nobody becomes an approver by following a link.
func (m *Messenger) offerEnrolment(ctx context.Context, to identity.Account, token string) error {
	person, err := m.approvals.People.Invitee(ctx, token)
	if err != nil {
		return err
	}
	w := wordsIn(person.Language, to.Language)
	return m.offer(ctx, to, w, Message{
		Text:    fill(w.offer, strong(nameOf(person)).clip(nameRoom)),
		Buttons: [][]Button{{button(w.register, enrolButton, token)}},
	})
}

// offer skips the queue, because the buttons contain a link's token, which must not be stored.
func (m *Messenger) offer(ctx context.Context, to identity.Account, w *words, offer Message) error {
	ch, err := m.channel(to.Channel)
	if err != nil {
		return err
	}
	sending, cancel := context.WithTimeout(ctx, turnLength)
	defer cancel()
	if _, err := ch.Show(sending, to.ID, "", offer); err != nil {
		m.log.Warn("cannot show what is behind a link", "channel", to.Channel, "chat", to.ID, "error", err)
		return m.say(ctx, to, plain(w.openAgain))
	}
	return nil
}

func (m *Messenger) enrol(ctx context.Context, p Press, token string) (string, error) {
	enrolled, refusal := m.approvals.People.Enrol(ctx, token, p.From)
	w, name, err := m.wordsFor(ctx, cmp.Or(enrolled, p.From))
	if err != nil {
		return "", err
	}
	var result text
	switch {
	case refusal == nil:
		result = fill(w.enrolled, strong(name).clip(nameRoom))
	case errors.Is(refusal, identity.ErrNoChallenge):
		result = plain(w.deadLink)
	case errors.Is(refusal, identity.ErrAccountTaken):
		result = plain(w.accountTaken)
	default:
		return "", refusal
	}
	return m.conclude(ctx, p, result)
}

// conclude replaces the tapped message with the result of the press, and returns that as a toast.
func (m *Messenger) conclude(ctx context.Context, p Press, result text) (string, error) {
	job := replyTo(p.From, Message{Text: result})
	job.Replaces = p.Ref
	return result.String(), m.enqueue(ctx, job)
}

// announce tells a person that another account was enrolled as them. It drops the message if no replica
// has the channel, since no retry could succeed.
func (m *Messenger) announce(ctx context.Context, job approval.AnnounceAccount) error {
	channels, err := m.approvals.Channels.List(ctx)
	if err != nil || !slices.ContainsFunc(channels, func(ch approval.Channel) bool { return ch.Name == job.To.Channel }) {
		return err
	}
	w, name, err := m.wordsFor(ctx, job.To)
	if err != nil {
		return err
	}
	account := join(" ", value(job.New.String()), value(job.New.Name).clip(nameRoom))
	news := fill(w.announcement, strong(name).clip(nameRoom), account, value("assent unenroll"))
	return m.send(ctx, replyTo(job.To, Message{Text: news}))
}
