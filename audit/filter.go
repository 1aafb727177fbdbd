package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// The outcomes of a [Filter] that are not endings.
const (
	pendingRows = "pending"
	hostRows    = "host"
)

// stillOpen selects the places of pending transactions. Its cost depends on how many deadlines lie ahead, not on
// the size of the log.
const stillOpen = `(WITH unexpired AS (SELECT place FROM audit_entries WHERE deadline > now())
	SELECT place FROM unexpired EXCEPT
	SELECT place FROM audit_endings WHERE place BETWEEN (SELECT place FROM unexpired ORDER BY place LIMIT 1) AND '\xff') open`

// A Filter selects rows of the log: transactions, and entries that belong to none. A row must match every
// field that is set, so the zero value selects all.
type Filter struct {
	// From is included and To is not. A transaction's time is that of its creation.
	From, To time.Time
	// ByEntry has an export by dates alone go by each entry's own time. It can then cut a transaction in two,
	// but the exports of one period after another leave nothing out.
	ByEntry bool
	// Outcome is confirmed, declined, expired or failed; pending, for a transaction that has neither ended
	// nor passed its deadline; or host, for rows that are not transactions.
	Outcome string

	Action, Client, Transaction string
	// Person asked, was asked or answered, even if the answer was refused. In a row that is not a
	// transaction, it is the person concerned.
	Person string
	// Text contains the beginnings of words, in any case and order, of the question, values, notes,
	// correlation id or transaction id. The first 100 count.
	Text string
	// Meanings says what else each of [Terms] of Text may stand for.
	Meanings map[string]Meaning

	// Viewer, if set, selects only transactions that this person asked, was asked, or answered as an approver.
	Viewer string

	// passkeys adds to Transaction the enrolled entries that contain one of these texts.
	passkeys [][]byte
}

// A Meaning is the people, and the transactions, that a word of a search names.
type Meaning struct{ People, Transactions []string }

func (f Filter) needsSearchTables() bool {
	return cmp.Or(f.Outcome, f.Action, f.Client, f.Person, f.Text, f.Viewer) != ""
}

func (f Filter) onlyDates() bool { return !f.needsSearchTables() && f.Transaction == "" }

// ErrSearchBehind means that a search was refused because it could have missed recent entries.
var ErrSearchBehind = errors.New("recent entries cannot be searched until they are sealed")

// catchUp seals what is waiting if f needs the search tables, which lack unsealed entries.
// A selection by dates or transaction alone works even while sealing fails.
func (l *Log) catchUp(ctx context.Context, f Filter) error {
	if !f.needsSearchTables() {
		return nil
	}
	return l.sealForSearch(ctx)
}

func (l *Log) sealForSearch(ctx context.Context) error {
	if err := l.Seal(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrSearchBehind, err)
	}
	return nil
}

// where returns a condition on `audit_entries e` that selects every entry of the matching rows.
func (f Filter) where() (sql string, args pgx.NamedArgs) {
	if f.Transaction != "" && !f.needsSearchTables() && f.From.IsZero() && f.To.IsZero() { // even if its first entry is missing
		return `e.id = ANY (ARRAY(SELECT id FROM audit_entries WHERE transaction_id = @transaction UNION ALL
			SELECT id FROM unnest(@passkeys::bytea[]) passkey, LATERAL (SELECT id FROM audit_entries
				WHERE transaction_id IS NULL AND event = 'enrolled' AND position(passkey IN body) > 0 OFFSET 0) enrolled))`,
			pgx.NamedArgs{"transaction": storable(f.Transaction), "passkeys": f.passkeys}
	}
	if f.onlyDates() && (f.ByEntry || f.From.IsZero() && f.To.IsZero()) {
		conditions := []string{"true"}
		if !f.From.IsZero() {
			conditions = append(conditions, "e.at >= @from")
		}
		if !f.To.IsZero() {
			conditions = append(conditions, "e.at < @to")
		}
		return strings.Join(conditions, " AND "), pgx.NamedArgs{"from": f.From, "to": f.To}
	}
	s := f.search(nil)
	return `e.id IN (SELECT coalesce(m.id, h.id) FROM audit_entries h LEFT JOIN audit_entries m USING (transaction_id)
		WHERE h.place IN (` + s.places() + `))`, s.args
}

// A placeQuery finds the places of the rows that match a filter. Each of its sources can be read in the order of
// places, so Postgres may start from the rarest, or merge them, and stop when the page is full.
type placeQuery struct {
	sources []string
	bounds  string // a condition on place, which Postgres would not carry from one source to the next
	args    pgx.NamedArgs
}

// search looks only at places below before, if that is set.
func (f Filter) search(before []byte) *placeQuery {
	s := &placeQuery{args: pgx.NamedArgs{}}
	s.bound(f.From, f.To, before)
	s.tagged("action", f.Action, "")
	s.tagged("client", f.Client, "")
	s.tagged("person", f.Person, "")
	s.tagged("person", f.Viewer, " AND party")
	if f.Outcome == pendingRows {
		s.add(stillOpen, "true")
	} else {
		s.tagged("outcome", f.Outcome, "")
	}
	if f.Transaction != "" {
		s.add("audit_entries", "event = 'created' AND transaction_id = "+s.arg(storable(f.Transaction)))
	}
	if strings.TrimSpace(f.Text) != "" {
		s.text(Terms(f.Text), f.Meanings)
	}
	if len(s.sources) == 0 {
		s.add("audit_entries", "place IS NOT NULL")
	}
	return s
}

func (s *placeQuery) bound(from, to time.Time, before []byte) {
	if !from.IsZero() {
		s.bounds += " AND place >= " + s.arg(placeAt(from))
	}
	if !to.IsZero() {
		s.bounds += " AND place < " + s.arg(placeAt(to))
	}
	if before != nil {
		s.bounds += " AND place < " + s.arg(before)
	}
}

func (s *placeQuery) tagged(kind, value, further string) {
	for _, tag := range tags(kind, value) {
		s.add("audit_tags", "tag = "+s.arg(tag)+further)
	}
}

// text adds one source for all the plain words, and one for each word that has a meaning.
func (s *placeQuery) text(terms []string, meanings map[string]Meaning) {
	matching := func(terms ...string) string { return "words @@ " + s.arg(textQuery(terms)) + "::text::tsquery" }
	var plain []string
	for _, term := range terms {
		m, ok := meanings[term]
		if !ok {
			plain = append(plain, term)
			continue
		}
		s.add(`(SELECT place FROM audit_words WHERE `+matching(term)+`
			UNION ALL SELECT place FROM audit_tags WHERE tag = ANY (`+s.arg(tags("person", m.People...))+`)
			UNION ALL SELECT place FROM audit_entries WHERE event = 'created' AND transaction_id = ANY (`+s.arg(m.Transactions)+`)) meant`, "true")
	}
	if len(plain) > 0 || len(terms) == 0 {
		s.add("audit_words", matching(plain...))
	}
}

func (s *placeQuery) add(table, condition string) {
	source := fmt.Sprintf("(SELECT place FROM %s WHERE %s%s) s%d", table, condition, s.bounds, len(s.sources))
	if len(s.sources) > 0 {
		source = "JOIN " + source + " USING (place)"
	}
	s.sources = append(s.sources, source)
}

// arg returns a placeholder for value. No caller's text becomes SQL.
func (s *placeQuery) arg(value any) string {
	name := fmt.Sprint("search", len(s.args))
	s.args[name] = value
	return "@" + name
}

// places returns a query for the matching places, some of them more than once.
func (s *placeQuery) places() string {
	return "SELECT place FROM " + strings.Join(s.sources, " ")
}
