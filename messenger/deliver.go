package messenger

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
	"assent/internal/postgres"
)

// A long card stops sending when less than this is left of its turn, and goes on in the next.
const timeForOnePart = 7 * time.Second

// sentParts is stored as a card's Ref.
type sentParts struct {
	Sent   int    `json:"sent"`   // parts
	Latest string `json:"latest"` // the ref of the latest of them
	Layout string `json:"layout"`
	// Earlier has the refs of the other messages that have shown a part of the card, so that a redaction can empty them.
	Earlier []string `json:"earlier,omitempty"`
}

// A delivery is one turn's work on one card.
type delivery struct {
	layout
	sentParts
	channel Channel
	cards   *approval.Cards
}

func (m *Messenger) showCard(ctx context.Context, job approval.ShowCard) error {
	return m.deliverIn(ctx, job.Channel, job.Chat, job.Token, func(ctx context.Context, d *delivery) error { return d.update(ctx, job.Tapped) })
}

// moveCard is the job of showing a card again at the foot of its chat.
type moveCard struct {
	Token string `json:"token"`
	// From is the Ref to move away from, so that a repeat of the job moves nothing.
	From string `json:"from"`
}

func (moveCard) Kind() string { return "move_card" }

func (m *Messenger) moveCard(ctx context.Context, job moveCard) error {
	return m.deliver(ctx, job.Token, func(ctx context.Context, d *delivery) error {
		if d.Answerable && d.Sent > 0 && d.Ref == job.From {
			_, err := d.channel.Show(ctx, d.Chat, d.Latest, Message{Text: plain(d.words.moved)})
			if err != nil && !errors.Is(err, ErrGone) {
				return err
			}
			if err := d.save(ctx, 0, ""); err != nil {
				return err
			}
		}
		return d.update(ctx, "")
	})
}

// deliver is deliverIn for a job that does not know its card's chat.
func (m *Messenger) deliver(ctx context.Context, token string, work func(context.Context, *delivery) error) error {
	card, err := m.approvals.Cards.Get(ctx, token)
	if errors.Is(err, approval.ErrNoCard) {
		return river.JobCancel(err)
	} else if err != nil {
		return err
	}
	return m.deliverIn(ctx, card.Channel, card.Chat, token, work)
}

// deliverIn runs work on a card as it stands once the chat's turn has begun. A change committed after
// that has a job of its own, which runs later, so the last drawing is always of the last state.
func (m *Messenger) deliverIn(ctx context.Context, channel, chat, token string, work func(context.Context, *delivery) error) error {
	return m.inTurn(ctx, channel, chat, func(ctx context.Context, ch Channel) error {
		card, err := m.approvals.Cards.GetIn(ctx, token, rules.Account{Channel: channel, ID: chat})
		if errors.Is(err, approval.ErrNoCard) {
			return river.JobCancel(err)
		} else if err != nil {
			return err
		}
		d := &delivery{layout: layOut(card, ch.Limits()), channel: ch, cards: m.approvals.Cards}
		d.resume()
		if err = work(ctx, d); !isPermanent(err) {
			return err
		}
		m.log.Warn("cannot show a card", "channel", card.Channel, "chat", card.Chat, "error", err)
		return d.giveUp(ctx, err)
	})
}

func isPermanent(err error) bool { return errors.Is(err, ErrBlocked) || errors.Is(err, ErrRejected) }

// resume reads how far the card has got. An open card whose parts were broken elsewhere starts
// again, since old and new parts together might leave something out.
func (d *delivery) resume() {
	if json.Unmarshal([]byte(d.Ref), &d.sentParts) != nil || d.Due() && d.Layout != d.fingerprint() && !d.Redacted {
		d.Sent, d.Earlier, d.Latest = 0, d.superseded(), ""
	}
	d.Sent = min(d.Sent, len(d.parts))
}

// update brings the chat up to date. tapped names a message with the card's buttons, or is empty.
func (d *delivery) update(ctx context.Context, tapped string) error {
	if err := d.emptyEarlier(ctx); err != nil {
		return err
	}
	last := len(d.parts) - 1
	switch {
	case tapped == "" || tapped == d.Latest:
	case d.Sent == last: // the last part arrived, but the messenger's reply was lost
		if err := d.save(ctx, last+1, tapped); err != nil {
			return err
		}
	default:
		if err := d.repair(ctx, tapped); err != nil {
			return err
		}
	}
	if d.Sent > last || d.Sent > 0 && !d.Due() {
		if err := d.redraw(ctx, d.Latest, d.Sent-1); !errors.Is(err, ErrGone) {
			return err
		}
		d.Sent, d.Latest = 0, ""
	}
	return d.send(ctx)
}

// emptyEarlier redraws all but the latest message of a redacted card. It saves its progress, since a turn may be too short for them all.
func (d *delivery) emptyEarlier(ctx context.Context) error {
	for d.Redacted && len(d.Earlier) > 0 {
		if _, err := d.channel.Show(ctx, d.Chat, d.Earlier[0], Message{Text: d.body()}); err != nil && !errors.Is(err, ErrGone) {
			return err
		}
		d.Earlier = d.Earlier[1:]
		if err := d.save(ctx, d.Sent, d.Latest); err != nil {
			return err
		}
	}
	return nil
}

// superseded returns Earlier as it is once another message is the latest.
func (s sentParts) superseded() []string {
	if s.Latest == "" {
		return s.Earlier
	}
	return append(slices.Clip(s.Earlier), s.Latest)
}

// send sends the parts that are still to go. A crash between a part and its record sends it twice.
func (d *delivery) send(ctx context.Context) error {
	for first := d.Sent; d.Due() && d.Sent < len(d.parts); {
		if end, _ := ctx.Deadline(); d.Sent > first && time.Until(end) < timeForOnePart {
			return errChatBusy
		}
		m := d.message(d.Sent, d.Sent == len(d.parts)-1)
		m.ReplyTo = d.Latest
		ref, err := d.channel.Show(ctx, d.Chat, "", m)
		if err != nil {
			return err
		}
		if err := d.save(ctx, d.Sent+1, ref); err != nil {
			return err
		}
	}
	return nil
}

// repair redraws a stray copy. Nothing will redraw it again, so until there is an outcome it only
// points to the card.
func (d *delivery) repair(ctx context.Context, ref string) (err error) {
	if d.Outcome == client.Pending {
		_, err = d.channel.Show(ctx, d.Chat, ref, Message{Text: plain(d.words.moved)})
	} else {
		err = d.redraw(ctx, ref, len(d.parts)-1)
	}
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

// redraw falls back on the bare status, so that a closed card loses its buttons whatever its text is.
func (d *delivery) redraw(ctx context.Context, ref string, part int) error {
	_, err := d.channel.Show(ctx, d.Chat, ref, d.message(part, true))
	if errors.Is(err, ErrRejected) && !d.Answerable {
		_, err = d.channel.Show(ctx, d.Chat, ref, Message{Text: plain(headline(d.words, d.Card))})
	}
	return err
}

func (d *delivery) save(ctx context.Context, sent int, latest string) error {
	if latest != d.Latest {
		d.Earlier = d.superseded()
	}
	d.Sent, d.Latest, d.Layout = sent, latest, d.fingerprint()
	ref, err := json.Marshal(d.sentParts)
	if err != nil {
		return err
	}
	return postgres.Insist(runOf(ctx).whole, func(ctx context.Context) error {
		return d.cards.Shown(ctx, d.Card, string(ref), sent == len(d.parts))
	})
}

// giveUp reports the failure. A half-sent card will start again if it is ever resumed, because
// people often delete a chat when they block it.
func (d *delivery) giveUp(ctx context.Context, cause error) error {
	if 0 < d.Sent && d.Sent < len(d.parts) {
		if err := d.save(ctx, 0, ""); err != nil {
			return err
		}
	}
	if errors.Is(cause, ErrBlocked) {
		return d.cards.Failed(ctx, d.Card, rules.Blocked)
	}
	return d.cards.Failed(ctx, d.Card, rules.Rejected)
}
