package email

import (
	"fmt"
	netmail "net/mail"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"assent/approval"
	"assent/approval/rules"
	"assent/internal/visible"
)

// A letter is a card as plain text. A caller's values appear only in the body, between ⟦ and ⟧ or
// behind a margin, and cannot escape from either.
type letter struct {
	card     approval.Card
	words    *words
	from     *netmail.Address
	link     string
	linkLife time.Duration
	written  time.Time
}

func (l *letter) message() (*mail.Msg, error) {
	m := mail.NewMsg(mail.WithNoDefaultUserAgent())
	m.FromMailAddress(l.from)
	if err := m.To(l.card.Chat); err != nil {
		return nil, err
	}
	m.Subject(l.subject())
	m.SetGenHeader("Auto-Submitted", "auto-generated") // an out-of-office reply could quote the link
	m.SetBodyString(mail.TypeTextPlain, l.body())
	return m, nil
}

// subject differs between transactions, or mail programs would fold one letter's values away as a
// repetition of another's.
func (l *letter) subject() string {
	if l.card.Kind == rules.NoticeCard {
		return fmt.Sprintf(l.words.glassSubject, l.card.Action, path.Base(l.link))
	}
	format := l.words.subject
	if l.card.Delivered {
		format = l.words.reminder
	}
	return fmt.Sprintf(format, l.card.Action, l.card.Transaction)
}

func (l *letter) notice() string {
	alert := fmt.Sprintf(l.words.glassAlert, l.card.Glass.By) + "\n" + block(l.card.Glass.Reason)
	parts := slices.Concat([]string{alert, l.question()}, l.fields(), []string{l.facts(), fmt.Sprintf(l.words.review, l.link), l.words.aboutValues})
	return strings.Join(parts, "\n\n") + "\n"
}

func (l *letter) body() string {
	if l.card.Kind == rules.NoticeCard {
		return l.notice()
	}
	parts := slices.Concat([]string{l.question()}, l.fields(), []string{
		l.facts(),
		fmt.Sprintf(l.words.answer, l.link),
		fmt.Sprintf(l.words.aboutLink, l.words.span(l.linkLife)),
		l.words.aboutValues,
	})
	return strings.Join(parts, "\n\n") + "\n"
}

func (l *letter) question() string {
	var b strings.Builder
	for _, span := range l.card.Question.Spans {
		if span.Value {
			b.WriteString(value(span.Text))
		} else {
			b.WriteString(span.Text)
		}
	}
	return b.String()
}

// fields returns a paragraph for each block, and for each run of short values.
func (l *letter) fields() (paragraphs []string) {
	for _, group := range l.card.Question.FieldGroups() {
		var lines []string
		for _, f := range group {
			if f.Block {
				lines = append(lines, f.Label+":", block(f.Text))
			} else {
				lines = append(lines, f.Label+": "+value(f.Text))
			}
		}
		paragraphs = append(paragraphs, strings.Join(lines, "\n"))
	}
	for _, s := range l.card.Sums {
		over := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(s.Over.String())
		paragraphs = append(paragraphs, fmt.Sprintf(l.words.sum, s.Slot, over, value(s.Total)))
	}
	return paragraphs
}

func (l *letter) facts() string {
	c, w := l.card, l.words
	facts := []string{fmt.Sprintf(w.client, value(c.Client)), fmt.Sprintf(w.step, c.Step, c.Steps, c.StepName)}
	if c.Machine != "" {
		facts[0] = fmt.Sprintf(w.requesterOn, c.Requester, value(c.Machine))
	} else if c.Requester != "" {
		facts[0] = fmt.Sprintf(w.requester, c.Requester, value(c.Client))
	}
	if len(c.For) > 1 {
		facts = append(facts, fmt.Sprintf(w.stepFor, strings.Join(c.For, ", ")))
	}
	if c.Escalated {
		facts = append(facts, w.escalated)
	}
	if c.Quorum > 1 {
		facts = append(facts, fmt.Sprintf(w.quorum, c.Quorum))
	}
	if len(c.ApprovedBy) > 0 {
		facts = append(facts, fmt.Sprintf(w.approvedSoFar, strings.Join(c.ApprovedBy, ", ")))
	}
	if a := c.Adjustable; a.Lowered() {
		facts = append(facts, fmt.Sprintf(w.lowered, a.Label, a.Current, a.Asked, a.LoweredBy))
	}
	for _, a := range c.Away {
		facts = append(facts, fmt.Sprintf(w.isAway, a.Person, moment(a.Until)))
	}
	if c.Answerable {
		facts = append(facts, fmt.Sprintf(w.deadline, w.span(c.Deadline.Sub(l.written)), moment(c.Deadline)))
	}
	return strings.Join(facts, "\n")
}

func value(s string) string {
	return "⟦" + strings.NewReplacer("⟦", `\u27E6`, "⟧", `\u27E7`, "\n", `\n`).Replace(visible.String(s)) + "⟧"
}

// block does not use ">" as its margin: mail programs hide quotations.
func block(s string) string { return "│ " + strings.ReplaceAll(visible.String(s), "\n", "\n│ ") }

func moment(t time.Time) string {
	return strings.TrimSuffix(t.Format("2006-01-02 15:04 UTC-07:00"), "+00:00")
}
