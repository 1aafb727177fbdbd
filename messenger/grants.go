package messenger

import (
	"context"
	"errors"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

var scopeRoom = Limits{Size: 700, Spans: 24}

// listGrants sends an account its person's live grants, or draws them over the message ref.
func (m *Messenger) listGrants(ctx context.Context, a identity.Account, w *words, ref string) error {
	ch, err := m.channel(a.Channel)
	if err != nil {
		return err
	}
	grants, err := m.approvals.People.Grants(ctx, a.Person)
	if err != nil {
		return err
	}
	job := replyTo(a, grantList(w, grants, ch.Limits()))
	job.Replaces = ref
	return m.enqueue(ctx, job)
}

func grantList(w *words, grants []rules.Grant, limits Limits) Message {
	if len(grants) == 0 {
		return Message{Text: plain(w.noGrants)}
	}
	entries := make([]listItem, len(grants))
	for i, g := range grants {
		entries[i] = listItem{describeGrant(w, g), button(fill(w.revoke, number(i+1)).String(), revokeButton, g.ID)}
	}
	return numbered(fill(w.liveGrants, number(len(grants))), entries, w.moreGrants, limits)
}

func describeGrant(w *words, g rules.Grant) text {
	var scope []text
	for _, f := range g.Scope {
		scope = append(scope, append(plain(f.Label+": "), value(f.Text).clip(summaryRoom)...))
	}
	return lines(
		strong(g.Action).clip(nameRoom),
		lines(scope...).clip(scopeRoom),
		w.origin(g.Requester, g.Client, g.Machine),
		fill(w.grantBy, names(g.Approvers), moment(g.ExpiresAt.UTC())),
	)
}

// revoke ends a grant, and redraws the list that was tapped.
func (m *Messenger) revoke(ctx context.Context, p Press, id string) (string, error) {
	from, w, _, err := m.reached(ctx, p.From)
	if err != nil {
		return "", err
	}
	toast := w.revoked
	if _, err := m.approvals.People.RevokeGrant(ctx, id, from); errors.Is(err, approval.ErrNoGrant) {
		toast = w.noSuchGrant
	} else if err != nil {
		return "", err
	}
	if from.Person == "" {
		return toast, nil
	}
	return toast, m.listGrants(ctx, from, w, p.Ref)
}
