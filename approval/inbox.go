package approval

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"assent/approval/identity"
)

// Web is the channel of the host's own pages. Every person has an account there, whose id is the
// person's. Nothing is pushed to it, so it is always usable and its cards are drawn when asked for.
const Web = "web"

// InboxLinkPath is the page that a step's link opens. A token follows it.
const InboxLinkPath = "/web/inbox/link/"

// InboxPageSize is how many transactions a page of an inbox has.
const InboxPageSize = 50

// An Inbox is one page of what a person can answer on the web now, the most urgent first.
type Inbox struct {
	Cards []Card
	// Total counts the transactions on all pages.
	Total int
}

// Inbox returns a page of a person's inbox, counted from 0. It records nothing.
// A step for anyone is in no inbox: it needs its link.
func (s *Service) Inbox(ctx context.Context, person string, page int) (inbox Inbox, err error) {
	const waiting = `FROM transactions WHERE outcome = 'pending' AND expires_at > now() AND $1 = ANY(waiting_for) AND terms->'channels' ? $2`
	if err := s.db.QueryRow(ctx, `SELECT count(*) `+waiting, person, Web).Scan(&inbox.Total); err != nil {
		return Inbox{}, fmt.Errorf("read inbox: %w", err)
	}
	err = s.each(ctx, func(ctx context.Context, id string) error {
		c, err := s.view(ctx, byID(id))
		if err != nil {
			return err
		}
		if card := s.drawForWeb(c, person, false); card.Entitled && card.Answerable && !c.step().Anyone {
			inbox.Cards = append(inbox.Cards, card)
		} else {
			inbox.Total--
		}
		return nil
	}, `SELECT id `+waiting+` ORDER BY expires_at, id LIMIT $3 OFFSET $4`, person, Web, InboxPageSize, page*InboxPageSize)
	if err != nil {
		return Inbox{}, fmt.Errorf("read inbox: %w", err)
	}
	return inbox, nil
}

// LinkedCard returns what a step's link shows to a person on the web, or [ErrNoLink]. It records nothing.
func (s *Service) LinkedCard(ctx context.Context, token, person string) (Card, error) {
	var c *change
	id, err := s.transactionOfLink(ctx, token)
	if err == nil {
		c, err = s.view(ctx, byID(id))
	}
	if err != nil {
		return Card{}, fmt.Errorf("read linked card: %w", err)
	}
	if !c.pending() || s.linkToken(c.transaction) != token || !slices.Contains(c.Channels, Web) {
		return Card{}, ErrNoLink
	}
	return s.drawForWeb(c, person, true), nil
}

func (s *Service) drawForWeb(c *change, person string, linked bool) Card {
	a := identity.WebAccount(person)
	t := ticket{transaction: c.id, step: c.Step, linked: linked, entitled: c.entitled(a)}
	return c.draw(&card{
		Token: s.signTicket(t, person), Step: t.step, To: a, Languages: c.languagesOf(a), Linked: t.linked, Entitled: t.entitled,
	}, a)
}

// hasInbox reports whether a person can answer the current step on the web.
func (c *change) hasInbox(person string) bool { return c.admits(c.Step, identity.WebAccount(person)) }

// A ticket is the token of a card on the web. Showing a page stores nothing, so the ticket itself
// says what was shown, and its signature says to whom: a page can answer only the step that it
// showed, and can approve only if it showed every value.
type ticket struct {
	transaction      string
	step             int
	linked, entitled bool
}

func (s *Service) signTicket(t ticket, person string) string {
	text := fmt.Sprintf("%s.%d.%t.%t", t.transaction, t.step, t.linked, t.entitled)
	return text + "." + s.keys.Token("ticket "+text+" "+person)
}

func (s *Service) readTicket(token, person string) (t ticket, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 5 {
		return t, false
	}
	step, _ := strconv.Atoi(parts[1]) // what does not parse is not signed either
	t = ticket{transaction: parts[0], step: step, linked: parts[2] == "true", entitled: parts[3] == "true"}
	return t, subtle.ConstantTimeCompare([]byte(token), []byte(s.signTicket(t, person))) == 1
}

// updateTicket is updateCard for the web. Another person's ticket is no card's.
func (s *Service) updateTicket(ctx context.Context, token, person string, rule func(querier, *change, *card) error) error {
	t, ok := s.readTicket(token, person)
	if !ok {
		return ErrNoCard
	}
	return s.update(ctx, byID(t.transaction), func(tx querier, c *change) error { return rule(tx, c, c.redeem(t, identity.WebAccount(person))) })
}

// redeem returns the card that a ticket stands for, which is stored from its first answer on.
func (c *change) redeem(t ticket, a identity.Account) *card {
	k := c.findCard(func(k *card) bool {
		return k.To.String() == a.String() && k.Step == t.step && k.Linked == t.linked && k.Entitled == t.entitled
	})
	if k == nil {
		k = &card{Token: rand.Text(), Step: t.step, To: a, Linked: t.linked, Entitled: t.entitled, Delivered: true}
		c.cards = append(c.cards, k)
		c.edit(k)
	}
	return k
}
