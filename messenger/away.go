package messenger

import (
	"context"
	"errors"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/policy"
)

func (m *Messenger) goAway(ctx context.Context, in Incoming, w *words) error {
	p, err := m.approvals.Policies.InForce(ctx)
	if err != nil {
		return err
	}
	if p.MaxAway() == 0 {
		return m.say(ctx, in.From, plain(w.awayOff))
	}
	if length, ok := policy.ParseAbsence(in.Text); ok {
		until, err := m.approvals.People.SetAway(ctx, in.From, length)
		if err == nil {
			return m.say(ctx, in.From, fill(w.youAreAway, moment(until.UTC())))
		} else if !errors.Is(err, approval.ErrAwayTooLong) {
			return err
		}
	}
	already, err := m.awayNotice(ctx, in.From, w)
	if err != nil {
		return err
	}
	return m.say(ctx, in.From, paragraphs(fill(w.awayUsage, plain(policy.FormatDuration(p.MaxAway()))), already))
}

func (m *Messenger) comeBack(ctx context.Context, a identity.Account, w *words) error {
	if _, err := m.approvals.People.SetAway(ctx, a, 0); err != nil {
		return err
	}
	return m.say(ctx, a, plain(w.youAreBack))
}

// awayNotice is empty unless the account's person is away.
func (m *Messenger) awayNotice(ctx context.Context, a identity.Account, w *words) (text, error) {
	p, err := m.approvals.Policies.InForce(ctx)
	if err != nil {
		return nil, err
	}
	until, err := m.approvals.People.Absences(ctx, p, a.Person)
	if len(until) == 0 {
		return nil, err
	}
	return fill(w.youAreAway, moment(until[a.Person].UTC())), nil
}
