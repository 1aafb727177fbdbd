package messenger

import (
	"strings"
	"time"
)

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
