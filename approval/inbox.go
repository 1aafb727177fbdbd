package approval

import (
	"context"
	"crypto/subtle"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"assent/approval/rules"
)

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
func (s *People) Inbox(ctx context.Context, person string, page int) (inbox Inbox, err error) {
	const waiting = `FROM transactions WHERE outcome = 'pending' AND expires_at > now() AND $1 = ANY(waiting_for) AND terms->'channels' ? $2`
	if err := s.db.QueryRow(ctx, `SELECT count(*) `+waiting, person, rules.Web).Scan(&inbox.Total); err != nil {
		return Inbox{}, fmt.Errorf("read inbox: %w", err)
	}
	err = s.each(ctx, func(ctx context.Context, id string) error {
		t, err := s.view(ctx, byID(id))
		if err != nil {
			return err
		}
		if card := s.drawForWeb(t, person, false); card.Entitled && card.Answerable && !t.Current().Anyone {
			inbox.Cards = append(inbox.Cards, card)
		} else {
			inbox.Total--
		}
		return nil
	}, `SELECT id `+waiting+` ORDER BY expires_at, id LIMIT $3 OFFSET $4`, person, rules.Web, InboxPageSize, page*InboxPageSize)
	if err != nil {
		return Inbox{}, fmt.Errorf("read inbox: %w", err)
	}
	return inbox, nil
}

// LinkedCard returns what a step's link shows to a person on the web, or [ErrNoLink]. It records nothing.
func (s *People) LinkedCard(ctx context.Context, token, person string) (Card, error) {
	var t *snapshot
	id, err := s.transactionOfLink(ctx, token)
	if err == nil {
		t, err = s.view(ctx, byID(id))
	}
	if err != nil {
		return Card{}, fmt.Errorf("read linked card: %w", err)
	}
	if !t.Pending() || s.linkToken(t.ID, t.Step) != token || !slices.Contains(t.Channels, rules.Web) {
		return Card{}, ErrNoLink
	}
	return s.drawForWeb(t, person, true), nil
}

func (s *People) drawForWeb(t *snapshot, person string, linked bool) Card {
	a := rules.WebAccount(person)
	shown := pageToken{transaction: t.ID, step: t.Step, linked: linked, entitled: t.Entitled(a)}
	return draw(&t.State, &rules.CardState{
		Token: s.signPageToken(shown, person), Step: t.Step, To: a, Languages: t.Languages(a), Linked: linked, Entitled: shown.entitled,
	}, a)
}

// A pageToken is the token of a card on the web. Showing a page stores nothing, so the token itself
// says what was shown, and its signature says to whom: a page can answer only the step that it
// showed, and can approve only if it showed every value.
type pageToken struct {
	transaction      string
	step             int
	linked, entitled bool
}

func (s *People) signPageToken(t pageToken, person string) string {
	text := fmt.Sprintf("%s.%d.%t.%t", t.transaction, t.step, t.linked, t.entitled)
	return text + "." + s.cfg.Keys.Token("ticket "+text+" "+person)
}

func (s *People) readPageToken(token, person string) (t pageToken, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 5 {
		return t, false
	}
	step, _ := strconv.Atoi(parts[1]) // what does not parse is not signed either
	t = pageToken{transaction: parts[0], step: step, linked: parts[2] == "true", entitled: parts[3] == "true"}
	return t, subtle.ConstantTimeCompare([]byte(token), []byte(s.signPageToken(t, person))) == 1
}
