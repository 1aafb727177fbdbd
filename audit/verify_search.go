package audit

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"
)

// everyPlace returns, for each place, the entries of its trail and the search rows stored under it.
const everyPlace = `SELECT coalesce(h.id, 0), coalesce(h.transaction_id, ''),
		ARRAY(SELECT (id, body, (SELECT false FROM audit_leaves WHERE entry_id = e.id) IS NULL) FROM audit_entries e
			WHERE e.id = h.id OR e.transaction_id = h.transaction_id ORDER BY e.id),
		tags, words, endings
	FROM (SELECT place, id, transaction_id FROM audit_entries WHERE place IS NOT NULL) h
	FULL JOIN (SELECT place, array_agg((place, tag, party)) AS tags FROM audit_tags GROUP BY place) t USING (place)
	FULL JOIN (SELECT place, array_agg((place, entry, tsvector_to_array(words))) AS words FROM audit_words GROUP BY place) w USING (place)
	FULL JOIN (SELECT place, array_agg((place, entry, outcome, began, waited, requester, project, cost::text, action, rules, answer)) AS endings
		FROM audit_endings GROUP BY place) n USING (place)
	ORDER BY place`

// checkSearchTables returns a [Fault] for the oldest place whose search rows differ from what its
// entries say. The rows of an entry that is waiting to be sealed may be present or absent.
func (l *Log) checkSearchTables(ctx context.Context, tx pgx.Tx) error {
	var (
		head        int64
		transaction string
		stored      searchRows
		entries     []struct {
			Row     int64
			Body    []byte
			Waiting bool
		}
	)
	rows, _ := tx.Query(ctx, everyPlace)
	_, err := pgx.ForEachRow(rows, []any{&head, &transaction, &entries, &stored.tags, &stored.words, &stored.endings}, func() error {
		var required, optional searchRows
		t := make(trail, len(entries))
		for i, e := range entries {
			t[i].row = e.Row
			if err := json.Unmarshal(e.Body, &t[i].Entry); err != nil {
				return err
			}
			if e.Waiting {
				l.addSearchRows(&optional, t[:i+1])
			} else {
				l.addSearchRows(&required, t[:i+1])
			}
		}
		switch table := stored.wrongTable(required, optional); {
		case table == "":
			return nil
		case transaction != "":
			return faultf("the search table %s differs from the entries of transaction %s", table, transaction)
		case head != 0:
			return faultf("the search table %s differs from the entry with id %d", table, head)
		default:
			return faultf("the search table %s has a row that belongs to no entry", table)
		}
	})
	return err
}

// wrongTable names the first table that lacks a required row or has an unexpected one, or returns "".
// All the rows have the same place.
func (r searchRows) wrongTable(required, optional searchRows) string {
	switch {
	case !rowsMatch(r.tags, required.tags, optional.tags, func(a, b tagRow) bool { return a.Tag == b.Tag && a.Party == b.Party }):
		return "audit_tags"
	case !rowsMatch(r.words, required.words, optional.words, func(a, b wordRow) bool { return a.Entry == b.Entry && slices.Equal(a.Words, b.Words) }):
		return "audit_words"
	case !rowsMatch(r.endings, required.endings, optional.endings, func(a, b endingRow) bool {
		return a.Entry == b.Entry && a.Outcome == b.Outcome && sameInstant(a.Began, b.Began) && a.Waited == b.Waited &&
			a.Requester == b.Requester && a.Group == b.Group && a.Cost == b.Cost && a.Action == b.Action && a.Rules == b.Rules && a.Answer == b.Answer
	}):
		return "audit_endings"
	}
	return ""
}

// rowsMatch reports whether stored contains every required row, and otherwise only optional ones.
func rowsMatch[Row any](stored, required, optional []Row, equal func(a, b Row) bool) bool {
	notIn := func(rows []Row) func(Row) bool {
		return func(a Row) bool { return !slices.ContainsFunc(rows, func(b Row) bool { return equal(a, b) }) }
	}
	return !slices.ContainsFunc(required, notIn(stored)) && !slices.ContainsFunc(stored, notIn(slices.Concat(required, optional)))
}
