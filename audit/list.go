package audit

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
)

// maxRows is the most rows that one call of [Log.List] returns.
const maxRows = 1000

// ErrCursor means that a cursor did not come from [Log.List].
var ErrCursor = errors.New("that is not a position in the audit log; start again from the newest page")

// A Row is a transaction, or an entry that belongs to none.
type Row struct {
	// Cursor asks [Log.List] for the rows after this one. It stays valid as the log grows.
	Cursor string
	// Head is the `created` entry, or the entry that belongs to no transaction.
	Head Entry
	// End is the transaction's ending, if it has one.
	End *Entry
	// ApprovedBy lists the actors whose approvals counted, in order, and DeniedBy is the one whose denial did.
	ApprovedBy []string
	DeniedBy   string
	// GlassBrokenBy is an actor too. ByPolicy is set if it was confirmed with nobody asked.
	GlassBrokenBy string
	ByPolicy      bool
	// Altered is set if one of its entries is [Stored.Altered], or is missing.
	Altered bool
}

// List returns up to limit matching rows, newest first, from the top or after the row whose cursor is before.
// What they say is read from the entries' own text, not from the search columns.
func (l *Log) List(ctx context.Context, f Filter, before string, limit int) (list []Row, err error) {
	if limit < 1 || limit > maxRows {
		return nil, fmt.Errorf("list the audit log: ask for 1 to %d rows, not %d", maxRows, limit)
	}
	place, err := parseCursor(before)
	if err != nil {
		return nil, err
	}
	if err := l.catchUp(ctx, f); err != nil {
		return nil, err
	}
	s := f.search(place)
	rows, _ := l.db.Query(ctx, `WITH heads AS MATERIALIZED (
			SELECT id, place, transaction_id, `+l.written(`h`)+` AS written
			FROM audit_entries h WHERE place = ANY (ARRAY(`+s.places()+` GROUP BY place ORDER BY place DESC LIMIT `+s.arg(limit)+`)))
		SELECT `+entryColumns+`, h.place, e.id = h.id, coalesce(count(*) OVER (PARTITION BY h.place) < written, false)
		FROM heads h, LATERAL (SELECT * FROM audit_entries WHERE id = h.id OR transaction_id = h.transaction_id OFFSET 0) e
		ORDER BY h.place DESC, e.id`, planAfresh, s.args)
	var isHead, incomplete bool
	err = l.eachRow(rows, func(e Stored) error {
		if cursor := hex.EncodeToString(place); len(list) == 0 || list[len(list)-1].Cursor != cursor {
			list = append(list, Row{Cursor: cursor, Altered: incomplete})
		}
		list[len(list)-1].add(e, isHead)
		return nil
	}, &place, &isHead, &incomplete)
	if err != nil {
		return nil, fmt.Errorf("list the audit log: %w", err)
	}
	return list, nil
}

// written is an SQL expression for how many entries the transaction of a row of audit_entries should have, or NULL.
func (l *Log) written(row string) string {
	if l.config.Transactions == "" {
		return `NULL::int`
	}
	return `(SELECT entries FROM (` + l.config.Transactions + `) t WHERE t.id = ` + row + `.transaction_id)`
}

func (r *Row) add(e Stored, isHead bool) {
	switch r.Altered = r.Altered || e.Altered; {
	case isHead:
		r.Head = e.Entry
	case e.Altered:
	case isEnding(e.Event):
		r.End = &e.Entry
	case e.Event == "approved":
		r.ApprovedBy = append(r.ApprovedBy, e.Actor)
	case e.Event == "granted": // the host acted on this person's grant
		r.ApprovedBy = append(r.ApprovedBy, "person:"+e.Person)
	case e.Event == "denied":
		r.DeniedBy = e.Actor
	case e.Event == "glass_broken":
		r.GlassBrokenBy = e.Actor
	case e.Event == "allowed":
		r.ByPolicy = true
	}
}

func parseCursor(cursor string) (place []byte, err error) {
	if cursor == "" {
		return nil, nil
	}
	if place, err = hex.DecodeString(cursor); err != nil || len(place) != placeLength {
		return nil, ErrCursor
	}
	return place, nil
}
