package approval

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"assent/approval/rules"
)

// InboxLinkPath is the page that a step's link opens. A token follows it.
const InboxLinkPath = "/web/inbox/link/"

// InboxCardPath is the page of one card in an inbox. A transaction's id follows it.
const InboxCardPath = "/web/inbox/request/"

// RecordPath is the page of a transaction's record. Its id follows it.
const RecordPath = "/web/transactions/"

// InboxPageSize is how many transactions a page of an inbox has.
const InboxPageSize = 50

// An Inbox is one page of what a person can answer on the web now: what waits for them, the most urgent
// first, and then what they have approved and can still deny.
type Inbox struct {
	Cards []Card
	// More is set if there is another page.
	More bool
}

// These select from transactions for the person $1.
const (
	openOnWeb   = `FROM transactions WHERE outcome = 'pending' AND expires_at > now() AND terms->'channels' ? 'web'`
	waitsFor    = `$1 = ANY(waiting_for)`
	hasApproved = `progress->'approvals' @> jsonb_build_array(jsonb_build_object('step', progress->'step', 'by', jsonb_build_object('person', $1::text)))`
)

// CountInbox returns how many transactions wait for a person on the web.
func (s *People) CountInbox(ctx context.Context, person string) (n int, err error) {
	if err := s.db.QueryRow(ctx, `SELECT count(*) `+openOnWeb+` AND `+waitsFor, person).Scan(&n); err != nil {
		return 0, fmt.Errorf("count inbox: %w", err)
	}
	return n, nil
}

// Inbox returns a page of a person's inbox, counted from 0. It records nothing.
// A step for anyone is in no inbox: it needs its link.
func (s *People) Inbox(ctx context.Context, person string, page int) (inbox Inbox, err error) {
	read := 0
	err = s.each(ctx, func(ctx context.Context, id string) error {
		if read++; read > InboxPageSize {
			inbox.More = true
			return nil
		}
		card, err := s.InboxCard(ctx, id, person)
		if errors.Is(err, ErrNoCard) {
			return nil
		} else if err == nil {
			inbox.Cards = append(inbox.Cards, card)
		}
		return err
	}, `SELECT id `+openOnWeb+` AND (`+waitsFor+` OR `+hasApproved+`) ORDER BY `+hasApproved+` IS TRUE, expires_at, id LIMIT $2 OFFSET $3`,
		person, InboxPageSize+1, page*InboxPageSize)
	if err != nil {
		return Inbox{}, fmt.Errorf("read inbox: %w", err)
	}
	return inbox, nil
}

// InboxCard returns a transaction as a person's inbox shows it, or [ErrNoCard] if it is not there.
func (s *People) InboxCard(ctx context.Context, id, person string) (Card, error) {
	t, err := s.view(ctx, byID(id))
	switch {
	case errors.Is(err, errNotFound), err == nil && (!t.Pending() || t.Current().Anyone || !t.Entitled(rules.WebAccount(person))):
		return Card{}, ErrNoCard
	case err != nil:
		return Card{}, err
	}
	return s.drawForWeb(t, person, false), nil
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

// ShownCard returns the card that a page showed to a person, as it stands now, or [ErrNoCard].
func (s *People) ShownCard(ctx context.Context, token, person string) (Card, error) {
	t, shown, err := s.viewShown(ctx, token, person)
	if err != nil {
		return Card{}, err
	}
	return s.drawShown(t, person, shown), nil
}

func (s *People) viewShown(ctx context.Context, token, person string) (*snapshot, pageToken, error) {
	shown, ok := s.readPageToken(token, person)
	if !ok {
		return nil, shown, ErrNoCard
	}
	t, err := s.view(ctx, byID(shown.transaction))
	if errors.Is(err, errNotFound) {
		err = ErrNoCard
	}
	return t, shown, err
}

func (s *People) drawForWeb(t *snapshot, person string, linked bool) Card {
	return s.drawShown(t, person, pageToken{transaction: t.ID, step: t.Step, linked: linked, entitled: t.Entitled(rules.WebAccount(person))})
}

func (s *People) drawShown(t *snapshot, person string, shown pageToken) Card {
	a := rules.WebAccount(person)
	return draw(&t.State, &rules.CardState{
		Token: s.signPageToken(shown, person), Step: shown.step, To: a, Languages: t.Languages(a), Linked: shown.linked, Entitled: shown.entitled,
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
