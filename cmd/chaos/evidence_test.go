//go:build chaos && linux

package chaos

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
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
	// tables lists those that have the story's value anywhere in them.
	tables    []string
	redacted  bool
	incidents []incident // of the whole run
}

// A row is a stored transaction.
type row struct {
	ID, Job string // the job is empty once it is redacted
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
	// transaction is the one that the host has it down for.
	transaction string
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
func (s *deployment) gather(t *testing.T, db *pgx.Conn) []storyEvidence {
	t.Helper()
	plays, tables := s.cast.all(), tablesByJob(t, db)
	evidence, byJob, byID := make([]storyEvidence, len(plays)), map[string]*storyEvidence{}, map[string]*storyEvidence{}
	for i, p := range plays {
		evidence[i] = storyEvidence{story: p.story, observations: p.observed(), tables: tables[p.job()], redacted: slices.Contains(s.redacted, p), incidents: s.incidents}
		byJob[p.job()], byID[evidence[i].id] = &evidence[i], &evidence[i]
	}
	for _, r := range query(t, db, pgx.RowToStructByPos[row], `SELECT id, coalesce(terms->>'binding', ''), outcome, ended_at FROM transactions`) {
		if byID[r.ID] = cmp.Or(byJob[r.Job], byID[r.ID]); byID[r.ID] == nil {
			t.Fatalf("no caller made the transaction %v", r)
		}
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
	for _, c := range readPhones(t, db, s.telegram) {
		if d := cmp.Or(byJob[jobName.FindString(c.Text)], byID[c.transaction]); d != nil {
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
	known := map[place]string{}
	for _, c := range query(t, db, pgx.RowToStructByPos[struct{ Chat, Message, Transaction string }],
		`SELECT card->'to'->>'id', (card->>'ref')::jsonb->>'latest', transaction_id FROM cards WHERE card ? 'ref'`) {
		known[place{c.Chat, c.Message}] = c.Transaction
	}
	for team := range teams {
		for seat := range teamSize {
			phone := tg.phone(team, seat)
			for _, m := range phone.Messages() {
				at := place{strconv.FormatInt(account(team, seat), 10), strconv.Itoa(m.ID)}
				cards = append(cards, card{Message: m, phone: phone, stray: known[at] == "", transaction: known[at]})
			}
		}
	}
	return cards
}

// storedJob matches a job in a row's text, where a bytea column is in hex.
var storedJob = regexp.MustCompile(jobName.String() + `|6a6f62(3\d){6}`)

// tablesByJob reads every column of every table.
func tablesByJob(t *testing.T, db *pgx.Conn) map[string][]string {
	t.Helper()
	found := map[string][]string{}
	for _, table := range query(t, db, pgx.RowTo[string], `SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()`) {
		for _, text := range query(t, db, pgx.RowTo[string], `SELECT r::text FROM `+table+` r`) {
			for _, job := range storedJob.FindAllString(text, -1) {
				if decoded, err := hex.DecodeString(job); err == nil {
					job = string(decoded)
				}
				if !slices.Contains(found[job], table) {
					found[job] = append(found[job], table)
				}
			}
		}
	}
	return found
}

func query[T any](t *testing.T, db *pgx.Conn, scan pgx.RowToFunc[T], sql string) []T {
	t.Helper()
	rows, _ := db.Query(t.Context(), sql) // CollectRows reports it
	found, err := pgx.CollectRows(rows, scan)
	must(t, err)
	return found
}
