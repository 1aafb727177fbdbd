//go:build chaos && linux

package chaos

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
	"assent/messenger/telegram/telegramsim"
)

// A storyEvidence is all that is known of one story once the run is over.
type storyEvidence struct {
	story
	observations
	rows    []row // with the story's binding
	entries []audit.Entry
	cards   []card
}

// A row is a stored transaction.
type row struct {
	ID, Job string
	Outcome client.Outcome
	Ended   *time.Time
}

// A card is a message on a phone.
type card struct {
	telegramsim.Message
	phone *telegramsim.Phone
	// stray is set if the host has no record of this copy, because Telegram's reply to the send was lost.
	stray bool
	// tapped is set once a stray copy has been tapped, after which it must show the outcome.
	tapped bool
}

func (d storyEvidence) outcome() client.Outcome {
	if len(d.rows) == 0 {
		return ""
	}
	return d.rows[0].Outcome
}

func (d storyEvidence) events(names ...string) (found []audit.Entry) {
	for _, e := range d.entries {
		for _, name := range names {
			if e.Event == name {
				found = append(found, e)
			}
		}
	}
	return found
}

// gather reads the database directly, and the phones as they look now.
func gather(t *testing.T, db *pgx.Conn, tg *telegram, plays []*play) []storyEvidence {
	t.Helper()
	evidence, byJob, byID := make([]storyEvidence, len(plays)), map[string]*storyEvidence{}, map[string]*storyEvidence{}
	for i, p := range plays {
		evidence[i] = storyEvidence{story: p.story, observations: p.observations}
		byJob[p.job] = &evidence[i]
	}
	for _, r := range query(t, db, pgx.RowToStructByPos[row], `SELECT id, terms->>'binding', outcome, ended_at FROM transactions`) {
		byID[r.ID] = byJob[r.Job]
		byID[r.ID].rows = append(byID[r.ID].rows, r)
	}
	for _, body := range query(t, db, pgx.RowTo[[]byte], `SELECT body FROM audit_entries WHERE transaction_id IS NOT NULL ORDER BY id`) {
		var e audit.Entry
		must(t, json.Unmarshal(body, &e))
		if byID[e.Transaction] == nil {
			t.Fatalf("an entry has no transaction: %s", body)
		}
		byID[e.Transaction].entries = append(byID[e.Transaction].entries, e)
	}
	for _, c := range readPhones(t, db, tg) {
		if d := byJob[jobName.FindString(c.Text)]; d != nil {
			d.cards = append(d.cards, c)
		} else if len(c.Buttons) > 0 {
			t.Errorf("a message of no transaction has buttons: %q", c.Text)
		}
	}
	return evidence
}

func readPhones(t *testing.T, db *pgx.Conn, tg *telegram) (cards []card) {
	t.Helper()
	type place struct{ Chat, Message string }
	known := map[place]bool{}
	for _, p := range query(t, db, pgx.RowToStructByPos[place],
		`SELECT card->'to'->>'id', (card->>'ref')::jsonb->>'latest' FROM cards WHERE card ? 'ref'`) {
		known[p] = true
	}
	for team := range teams {
		for seat := range teamSize {
			phone := tg.phone(team, seat)
			for _, m := range phone.Messages() {
				at := place{strconv.FormatInt(account(team, seat), 10), strconv.Itoa(m.ID)}
				cards = append(cards, card{Message: m, phone: phone, stray: !known[at]})
			}
		}
	}
	return cards
}

func query[T any](t *testing.T, db *pgx.Conn, scan pgx.RowToFunc[T], sql string) []T {
	t.Helper()
	rows, _ := db.Query(t.Context(), sql) // CollectRows reports it
	found, err := pgx.CollectRows(rows, scan)
	must(t, err)
	return found
}
