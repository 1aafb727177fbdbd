package messenger

import (
	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
)

// status is the part of a card that changes. A lowered number comes first, so that it is never cut off.
func (l layout) status() text {
	return lines(l.lowering(), strong(headline(l.words, l.Card)), l.details())
}

func (l layout) lowering() text {
	a := l.Adjustable
	if !a.Lowered() {
		return nil
	}
	return strong(fill(l.words.lowered, plain(a.Label).clip(nameRoom), plain(a.Current), plain(a.Asked), plain(a.LoweredBy).clip(nameRoom)).String())
}

func (l layout) details() text {
	w := l.words
	switch {
	case l.Note != "":
		return fill(w.note, value(l.Note))
	case l.Kind == rules.NoticeCard && l.Glass.ReviewedBy != "":
		return lines(fill(w.reviewedBy, plain(l.Glass.ReviewedBy).clip(nameRoom)), plain(l.Record))
	case l.Kind == rules.NoticeCard:
		return lines(plain(w.notReviewed), plain(l.Record))
	case l.Glass != nil && l.Glass.Reason != "":
		return fill(w.reason, value(l.Glass.Reason))
	case !l.GrantedUntil.IsZero() && l.Entitled:
		return fill(w.grantedUntil, moment(l.GrantedUntil))
	}
	var all []text
	if l.Escalated && l.Answerable {
		all = append(all, plain(w.escalated))
	}
	for _, a := range l.Away {
		all = append(all, fill(w.isAway, plain(a.Person).clip(nameRoom), moment(a.Until)))
	}
	return lines(all...)
}

// headline returns a card's status, or "" if it is waiting for its reader.
func headline(w *words, c approval.Card) string {
	switch {
	case c.Glass != nil:
		return fill(w.glassBroken, plain(c.Glass.By).clip(nameRoom)).String()
	case c.Outcome == client.Confirmed:
		return fill(w.confirmed, names(c.ApprovedBy)).String()
	case c.DeniedBy != "":
		return fill(w.deniedBy, plain(c.DeniedBy).clip(nameRoom)).String()
	case c.Outcome != client.Pending:
		ended := map[client.Outcome]string{client.Declined: w.declined, client.Expired: w.expired, client.Failed: w.failed}
		return join(": ", plain(ended[c.Outcome]), plain(w.reasons[c.Reason])).String()
	case c.NeededLater:
		return w.neededLater
	case !c.Answerable && len(c.ApprovedBy) > 0:
		return fill(w.waitingForOthers, number(c.CurrentStep), number(c.Steps)).String()
	case !c.Answerable:
		return w.closed
	case c.Kind == rules.GlassCard:
		return w.glassOffer
	case c.Declines:
		return w.notYoursDeclines
	case !c.Entitled:
		return w.notYours
	}
	return ""
}
