package messenger

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/rules"
)

// Each message of a card reserves the same space for what surrounds the request's own text, so that a
// change of status can neither move a break between messages nor push one past the limit.
var (
	frameRoom  = Limits{Size: 1100, Spans: 48}
	factsRoom  = Limits{Size: 600, Spans: 30}
	statusRoom = Limits{Size: 420, Spans: 12}
	nameRoom   = Limits{Size: 64, Spans: 2}
	gapRoom    = Limits{Size: 2, Spans: 1} // between paragraphs
	namesRoom  = Limits{Size: 120, Spans: 2}
)

// A layout is a card broken into messages. Its parts contain every value in full, and never change.
type layout struct {
	approval.Card
	words  *words
	limits Limits
	parts  []text
}

func layOut(card approval.Card, limits Limits) layout {
	l := layout{Card: card, words: wordsOf(card), limits: limits}
	for rest := l.body(); len(rest) > 0 || len(l.parts) == 0; {
		var part text
		part, rest = rest.cut(limits.less(frameRoom))
		l.parts = append(l.parts, part)
	}
	return l
}

func wordsOf(card approval.Card) *words { return wordsIn(languagesOf(card)...) }

func languagesOf(card approval.Card) []string {
	return append(slices.Clone(card.Languages), card.Question.Language)
}

// message draws part i. Only the last part has buttons. If the card closes before it is all sent,
// the latest part is drawn as the final one, to carry the status.
func (l layout) message(i int, final bool) Message {
	var heading text
	if len(l.parts) > 1 { // other cards may come in between
		heading = strong(fill(l.words.part, plain(approval.Label(l.Token)), number(i+1), number(len(l.parts))).String())
	}
	if !final {
		return Message{Text: paragraphs(heading, l.parts[i], plain(l.words.continued))}
	}
	m := Message{Text: paragraphs(heading, l.parts[i], l.facts().clip(factsRoom), l.status().clip(statusRoom))}
	if i == len(l.parts)-1 {
		offer := l.offer(text(m.Text).leaves(l.limits).less(gapRoom))
		m.Text, m.Buttons = paragraphs(m.Text, offer), l.buttons(len(offer) > 0)
	}
	return m
}

func (l layout) buttons(offered bool) [][]Button {
	w := l.words
	switch {
	case l.Kind == rules.NoticeCard && l.Glass.Reviewable:
		return [][]Button{{button(w.markReviewed, reviewButton, l.Token)}}
	case !l.Answerable:
		return nil
	case l.Kind == rules.GlassCard:
		return [][]Button{{button(w.breakGlass, glassButton, l.Token)}}
	}
	rows := [][]Button{{button(w.approve, approveButton, l.Token), button(w.deny, denyButton, l.Token)}}
	if l.Adjustable.Offered() {
		rows = append(rows, []Button{button(w.approveLess, lessButton, l.Token)})
	}
	if offered {
		rows = append(rows, []Button{button(l.grantCaption(), grantButton, l.Token)})
	}
	if l.Entitled {
		rows = append(rows, []Button{button(w.denyWithNote, noteButton, l.Token)})
	}
	return rows
}

// body gives each block a paragraph, and each run of short values another.
func (l layout) body() text {
	if l.Redacted {
		return plain(l.words.redacted)
	}
	var sums []text
	for _, s := range l.Sums {
		sums = append(sums, fill(l.words.sum, plain(s.Slot), plain(duration(s.Over)), value(s.Total)))
	}
	var all []text
	for _, group := range l.Question.FieldGroups() {
		if f := group[0]; f.Block {
			all, sums = append(all, lines(sums...), lines(plain(f.Label+":"), block(f.Text))), nil
			continue
		}
		var values []text
		for _, f := range group {
			values = append(values, append(plain(f.Label+": "), value(f.Text)...))
		}
		all, sums = append(all, lines(append(values, sums...)...)), nil
	}
	return paragraphs(l.alert(), sentence(l.Question), paragraphs(all...), lines(sums...))
}

// alert begins a notice, and has the whole of the reason.
func (l layout) alert() text {
	if l.Kind != rules.NoticeCard {
		return nil
	}
	return lines(strong(fill(l.words.glassAlert, plain(l.Glass.By)).String()), block(l.Glass.Reason))
}

func sentence(q policy.Question) text {
	var t text
	for _, s := range q.Spans {
		if s.Value {
			t = append(t, value(s.Text)...)
		} else {
			t = append(t, strong(s.Text)...)
		}
	}
	return t
}

func (l layout) facts() text {
	w := l.words
	facts := []text{
		w.origin(l.Requester, l.Client, l.Machine),
		fill(w.step, number(l.Step), number(l.Steps), plain(l.StepName).clip(nameRoom)),
	}
	if len(l.For) > 1 || len(l.For) == 1 && (l.Group || !l.Entitled) {
		facts = append(facts, fill(w.stepFor, names(l.For)))
	}
	if l.Quorum > 1 {
		facts = append(facts, fill(w.quorum, number(l.Quorum)))
	}
	if len(l.ApprovedBy) > 0 && (l.Outcome != client.Confirmed || l.Glass != nil) {
		facts = append(facts, fill(w.approvedSoFar, names(l.ApprovedBy)))
	}
	if l.Answerable {
		facts = append(facts, fill(w.deadline, moment(l.Deadline)))
	}
	return lines(facts...)
}

func (w *words) origin(requester, caller, machine string) text {
	if machine != "" {
		return fill(w.requesterOn, plain(requester).clip(nameRoom), value(machine).clip(nameRoom))
	}
	if requester == "" {
		return fill(w.client, value(caller).clip(nameRoom))
	}
	return fill(w.requester, plain(requester).clip(nameRoom), value(caller).clip(nameRoom))
}

func names(all []string) text { return plain(strings.Join(all, ", ")).clip(namesRoom) }

func number(n int) text { return plain(strconv.Itoa(n)) }

// moment is a time for the reader's app to show in its own zone. The text, for apps that cannot, gives
// the offset rather than the zone's abbreviation, which can be ambiguous.
func moment(t time.Time) text {
	return text{{Text: strings.TrimSuffix(t.Format("2006-01-02 15:04 UTC-07:00"), "+00:00"), At: t}}
}

// duration writes d as a policy would: "24h", not "24h0m0s".
func duration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// fingerprint changes if another version of Assent breaks the same card elsewhere.
func (l layout) fingerprint() string {
	return fmt.Sprintf("%.4X", sha256.Sum256(fmt.Appendf(nil, "%q", l.parts)))
}

// offer says what the grant would cover, in at most room. Values too long to repeat are named by
// their labels, since the card shows each of them whole. It is empty if even that does not fit, and
// then no grant is offered: what a button covers is never cut.
func (l layout) offer(room Limits) text {
	if l.Offer == nil || !l.Answerable || !l.Entitled {
		return nil
	}
	var scope []text
	var labels []string
	for _, f := range l.Offer.Scope {
		scope, labels = append(scope, append(plain(f.Label+": "), value(f.Text)...)), append(labels, f.Label)
	}
	w, caption := l.words, plain(l.grantCaption())
	wordings := []text{
		lines(fill(w.grantCovers, caption), lines(scope...)),
		fill(w.grantCoversSame, caption, plain(strings.Join(labels, ", "))),
	}
	for _, covers := range wordings {
		if t := lines(covers, plain(w.grantNeedsAll)); t.fits(room) {
			return t
		}
	}
	return nil
}

func (l layout) grantCaption() string {
	return fill(l.words.approveFor, l.words.span(l.Offer.For)).String()
}

// span writes d in words, such as "1 h 30 min".
func (w *words) span(d time.Duration) text {
	var pieces []text
	for _, unit := range []struct {
		length time.Duration
		phrase string
	}{{time.Hour, w.hours}, {time.Minute, w.minutes}, {time.Second, w.seconds}} {
		if n := d / unit.length; n > 0 || unit.length == time.Second && len(pieces) == 0 {
			pieces, d = append(pieces, fill(unit.phrase, number(int(n)))), d%unit.length
		}
	}
	return join(" ", pieces...)
}
