package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// These pair entries e with the head h of their transaction, if they have one.
const (
	everyEntry = `audit_entries e LEFT JOIN audit_entries h ON h.transaction_id = e.transaction_id AND h.event = 'created'`

	// justAppended takes its ids from [insertEntries]. OFFSET 0 holds Postgres to one lookup for each:
	// on the statistics of a young log it would otherwise keep a plan that reads every head.
	justAppended = `unnest(current_setting('assent.appended')::bigint[]) appended (id)
		CROSS JOIN LATERAL (SELECT * FROM audit_entries WHERE id = appended.id OFFSET 0) e
		LEFT JOIN LATERAL (SELECT * FROM audit_entries WHERE e.place IS NULL AND transaction_id = e.transaction_id AND event = 'created' OFFSET 0) h ON true`
)

// Each side table is defined by one query over such pairs, which both fills it and checks it.

func tagRows(pairs string) string {
	return `SELECT t.tag COLLATE "C" AS tag, coalesce(e.place, h.place) AS place, t.party
		FROM ` + pairs + `,
		LATERAL (SELECT unnest(e.tags), false UNION ALL SELECT unnest(e.parties), true) t (tag, party)
		WHERE coalesce(e.place, h.place) IS NOT NULL`
}

// A note's row repeats the words before it, so that one row answers a search that spans entries.
// The slice keeps a row within the megabyte that a tsvector can hold.
func wordRows(pairs string) string {
	return `SELECT coalesce(e.place, h.place) AS place, e.id AS entry, array_to_tsvector((
			CASE WHEN e.place IS NOT NULL THEN e.words ELSE ARRAY(
				SELECT unnest(p.words) FROM audit_entries p WHERE p.transaction_id = e.transaction_id AND p.id <= e.id ORDER BY p.id DESC
			) END)[:19000]) AS words
		FROM ` + pairs + ` WHERE e.words IS NOT NULL AND coalesce(e.place, h.place) IS NOT NULL`
}

func endingRows(pairs string) string {
	return `SELECT h.place, e.id AS entry, e.event COLLATE "C" AS outcome, h.at AS began,
			e.at - h.at AS waited, h.requester, h.project, h.cost
		FROM ` + pairs + ` WHERE h.place IS NOT NULL AND e.event IN ('confirmed', 'declined', 'expired', 'failed')`
}

// queueSideRows files the entries that the batch has just inserted.
func queueSideRows(batch *pgx.Batch, rows []newRow) {
	if slices.ContainsFunc(rows, func(r newRow) bool { return r.Tags != nil || r.Parties != nil }) {
		batch.Queue(`INSERT INTO audit_tags ` + tagRows(justAppended) + ` ON CONFLICT DO NOTHING`)
	}
	if slices.ContainsFunc(rows, func(r newRow) bool { return r.Words != nil }) {
		batch.Queue(`INSERT INTO audit_words ` + wordRows(justAppended))
	}
	if slices.ContainsFunc(rows, func(r newRow) bool { return isEnding(r.Event) }) {
		batch.Queue(`INSERT INTO audit_endings ` + endingRows(justAppended))
	}
}

// A sideFault is a row of a side table that was added, dropped or changed.
type sideFault struct {
	table string
	// head is the id in audit_entries of the head that the row is filed under, or 0 if there is none.
	head        int64
	transaction string
}

func (f *sideFault) Error() string {
	switch {
	case f.transaction != "":
		return fmt.Sprintf("the search table %s differs from the entries of transaction %s", f.table, f.transaction)
	case f.head != 0:
		return fmt.Sprintf("the search table %s differs from the entry with id %d", f.table, f.head)
	}
	return fmt.Sprintf("the search table %s has a row that belongs to no entry", f.table)
}

// checkSideTables holds the side tables against the columns that [checkColumns] vouches for, within Postgres.
// It returns a *sideFault for the oldest difference in the first table that has one.
func checkSideTables(ctx context.Context, tx pgx.Tx) error {
	for _, table := range []struct{ name, rows, key, same string }{
		{"audit_tags", tagRows(everyEntry), "tag, place, party", "want.tag = got.tag"},
		{"audit_words", wordRows(everyEntry), "place, entry", "want.words = got.words"},
		{"audit_endings", endingRows(everyEntry), "place, entry", "want::text = got::text"},
	} {
		rows, _ := tx.Query(ctx, `WITH wrong AS MATERIALIZED (
				SELECT place FROM (`+table.rows+`) want FULL JOIN `+table.name+` got USING (`+table.key+`) WHERE (`+table.same+`) IS NOT TRUE)
			SELECT coalesce(h.id, 0), coalesce(h.transaction_id, '')
			FROM (SELECT place FROM wrong ORDER BY place LIMIT 1) oldest LEFT JOIN audit_entries h USING (place)`)
		fault := sideFault{table: table.name}
		found, err := pgx.ForEachRow(rows, []any{&fault.head, &fault.transaction}, func() error { return nil })
		if err != nil {
			return fmt.Errorf("check %s: %w", table.name, err)
		}
		if found.RowsAffected() > 0 {
			return &fault
		}
	}
	return nil
}
