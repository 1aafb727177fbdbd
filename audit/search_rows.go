package audit

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
)

// searchRows are rows of the three search tables. Each is stored under the place of its transaction's
// head, so that every filter reads an index in the order of the page. They depend only on the text of
// entries: the sealer computes them to store them, and the verifier to check them.
type searchRows struct {
	tags    []tagRow
	words   []wordRow
	endings []endingRow
}

// A tagRow is a row of audit_tags. Party is true if the tag names a person who may see the transaction.
type tagRow struct {
	Place []byte
	Tag   string
	Party bool
}

// A wordRow is a row of audit_words.
type wordRow struct {
	Place []byte
	Entry int64
	Words []string
}

// An endingRow is a row of audit_endings.
type endingRow struct {
	Place                  []byte
	Entry                  int64
	Outcome                string
	Began                  pgtype.Timestamptz
	Waited                 time.Duration
	Requester, Group, Cost pgtype.Text
	Action, Rules, Answer  string
}

// A trail is one transaction's entries in order, or a single entry that belongs to no transaction.
type trail []trailEntry

type trailEntry struct {
	Entry
	row int64 // its id in audit_entries
}

// addSearchRows adds the rows for the last entry of t. A trail with no head has none.
func (l *Log) addSearchRows(rows *searchRows, t trail) {
	i := slices.IndexFunc(t, func(e trailEntry) bool { return isHead(e.Entry) })
	if i < 0 {
		return
	}
	head, e, place := t[i], t[len(t)-1], placeOf(t[i].Entry)
	plain, parties := tagsOf(e.Entry)
	for i, tag := range slices.Concat(plain, parties) {
		rows.tags = append(rows.tags, tagRow{place, tag, i >= len(plain)})
	}
	if words := t.words(); len(words) > 0 {
		rows.words = append(rows.words, wordRow{place, e.row, words})
	}
	if e.Transaction != "" && isEnding(e.Event) {
		cost := cmp.Or(e.Changes[l.config.CostSlot].Approved, head.Values[l.config.CostSlot])
		rows.endings = append(rows.endings, endingRow{
			place, e.row, e.Event, pgtype.Timestamptz{Time: head.Time, Valid: true}, e.Time.Sub(head.Time),
			nullable(head.Requester), nullable(head.Values[l.config.GroupSlot]), parseCost(cost),
			storable(head.Action), rulesOf(head.Entry), t.answer(),
		})
	}
}

// words returns nothing if the last entry has no words. Otherwise it includes those of the earlier
// entries, so that one row matches a search for words from both a question and a note.
func (t trail) words() (words []string) {
	const maxWords = 19000 // fits the megabyte that a tsvector allows
	for _, e := range slices.Backward(t) {
		if words = append(words, wordsOf(e.Entry)...); len(words) == 0 {
			return nil
		}
	}
	words = words[:min(len(words), maxWords)]
	slices.Sort(words)
	return slices.Compact(words)
}

// tagsOf returns the tags that filters find e by. The parties are people who may see its transaction.
func tagsOf(e Entry) (plain, parties []string) {
	switch {
	case e.Transaction == "":
		plain = slices.Concat(tags("outcome", hostRows), tags("action", e.Action), tags("client", e.Client), tags("person", e.Person))
	case e.Event == "created":
		plain, parties = slices.Concat(tags("action", e.Action), tags("client", e.Client)), tags("person", e.Requester)
	case e.Event == "step_started", e.Event == "escalated":
		parties = tags("person", e.Approvers...)
	case e.Event == "approved", e.Event == "denied", e.Event == "granted", e.Event == "glass_reviewed":
		parties = tags("person", e.Person)
	case e.Event == "glass_broken":
		parties = tags("person", append([]string{e.Person}, e.Approvers...)...)
	case e.Event == "refused":
		plain = tags("person", e.Person)
	case isEnding(e.Event):
		plain = tags("outcome", e.Event)
	}
	return plain, parties
}

// tags returns a tag for each value that is not empty. A value too long for an index is hashed.
func tags(kind string, values ...string) []string {
	var all []string
	for _, v := range values {
		switch v = storable(v); {
		case len(v) > 256:
			all = append(all, fmt.Sprintf("%s#%x", kind, sha256.Sum256([]byte(v))))
		case v != "":
			all = append(all, kind+":"+v)
		}
	}
	return all
}

// parseCost returns NULL for anything but an amount: a policy may give the slot any type.
func parseCost(text string) pgtype.Text {
	const maxDigits = 100
	if text == "" || len(text) > maxDigits {
		return pgtype.Text{}
	}
	cost, err := decimal.NewFromString(text)
	if err != nil || cost.IsNegative() || cost.Exponent() < -maxDigits || cost.Exponent() > maxDigits {
		return pgtype.Text{}
	}
	return nullable(cost.String())
}

// queueInsert skips rows that exist: entries repeat tags, and earlier releases stored an entry's
// rows before it was sealed.
func (r searchRows) queueInsert(batch *pgx.Batch) {
	if len(r.tags)+len(r.words)+len(r.endings) == 0 {
		return
	}
	batch.Queue(`WITH tags AS (
			INSERT INTO audit_tags (place, tag, party) SELECT * FROM unnest($1::bytea[], $2::text[], $3::boolean[]) ON CONFLICT DO NOTHING
		), words AS (
			INSERT INTO audit_words SELECT place, entry, array_to_tsvector(string_to_array(words, ' '))
			FROM unnest($4::bytea[], $5::bigint[], $6::text[]) w (place, entry, words) ON CONFLICT DO NOTHING
		)
		INSERT INTO audit_endings SELECT * FROM unnest($7::bytea[], $8::bigint[], $9::text[], $10::timestamptz[],
			$11::interval[], $12::text[], $13::text[], $14::text[]::numeric[], $15::text[], $16::text[], $17::text[]) ON CONFLICT DO NOTHING`,
		slices.Concat(
			transpose(3, r.tags, func(t tagRow) []any { return []any{t.Place, t.Tag, t.Party} }),
			transpose(3, r.words, func(w wordRow) []any { return []any{w.Place, w.Entry, strings.Join(w.Words, " ")} }),
			transpose(11, r.endings, func(e endingRow) []any {
				return []any{e.Place, e.Entry, e.Outcome, e.Began, e.Waited, e.Requester, e.Group, e.Cost, e.Action, e.Rules, e.Answer}
			}),
		)...)
}

// transpose turns rows into one array for each of their columns, as unnest takes them.
func transpose[Row any](width int, rows []Row, fields func(Row) []any) []any {
	arrays := make([]any, width)
	for i := range arrays {
		arrays[i] = make([]any, len(rows))
	}
	for n, row := range rows {
		for i, field := range fields(row) {
			arrays[i].([]any)[n] = field
		}
	}
	return arrays
}
