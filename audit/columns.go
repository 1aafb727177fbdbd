package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// searchColumns names the fields of [columns] in audit_entries, in the same order.
const searchColumns = `at, event, transaction_id, place, deadline, redaction`

// columns are the indexed parts of an entry's row. They depend only on the entry's text, so a
// verifier can compute them again.
type columns struct {
	at          time.Time
	event       string
	transaction pgtype.Text
	// place is set on a head, and deadline on the head of a transaction.
	place    []byte
	deadline pgtype.Timestamptz
	// redaction is the id of a redacted entry, on that entry and on those that it blanked.
	redaction pgtype.Text
}

func columnsOf(e Entry) columns {
	c := columns{at: e.Time, event: e.Event, transaction: nullable(e.Transaction)}
	if isHead(e) {
		c.place = placeOf(e)
	}
	if isHead(e) && e.Transaction != "" {
		c.deadline = deadlineOf(e)
	}
	if e.Blanked != nil {
		c.redaction = nullable(e.Blanked.By)
	} else if e.Event == redactedEvent {
		c.redaction = nullable(e.ID)
	}
	return c
}

// check names the first column that differs from what the entry says.
func (c columns) check(e Entry) error {
	want := columnsOf(e)
	same := []bool{
		c.at.Equal(want.at), c.event == want.event, c.transaction == want.transaction,
		bytes.Equal(c.place, want.place) && (c.place == nil) == (want.place == nil), sameInstant(c.deadline, want.deadline), c.redaction == want.redaction,
	}
	if i := slices.Index(same, false); i >= 0 {
		return fmt.Errorf("its search column %q differs from its text", strings.Split(searchColumns, ", ")[i])
	}
	return nil
}

func sameInstant(a, b pgtype.Timestamptz) bool {
	return a.Valid == b.Valid && a.InfinityModifier == b.InfinityModifier && a.Time.Equal(b.Time)
}

// isHead reports whether e starts a row of the list: it creates a transaction, or belongs to none.
func isHead(e Entry) bool { return e.Event == "created" || e.Transaction == "" }

func isEnding(event string) bool {
	return event == "confirmed" || event == "declined" || event == "expired" || event == "failed"
}

// placeLength is the length of a time and a tie-breaker, 8 bytes each.
const placeLength = 16

// placeOf returns a head's sort key in the list. Places sort as times do, so that one key serves for
// order, dates, cursors and joins.
func placeOf(e Entry) []byte {
	tie := hashedID(e)
	return append(placeAt(e.Time), tie[:8]...)
}

// hashedID is the same before and after an entry is blanked.
func hashedID(e Entry) (hash [16]byte) {
	sum := sha256.Sum256([]byte(e.ID))
	if copy(hash[:], sum[:]); e.Blanked != nil {
		kept, _ := hex.DecodeString(e.ID)
		copy(hash[:], kept)
	}
	return hash
}

// placeAt sorts before every place at t, and after every earlier one.
func placeAt(t time.Time) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(max(t.UnixMicro(), 0)))
}

func deadlineOf(e Entry) pgtype.Timestamptz {
	if e.ExpiresAt.IsZero() {
		return pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
	}
	return pgtype.Timestamptz{Time: e.ExpiresAt.Truncate(time.Microsecond), Valid: true}
}

func nullable(s string) pgtype.Text {
	return pgtype.Text{String: storable(s), Valid: s != ""}
}

// storable replaces what Postgres refuses in text: NUL, and invalid bytes just as JSON replaces them.
func storable(s string) string {
	return strings.Map(func(r rune) rune {
		if r == 0 {
			return '\uFFFD'
		}
		return r
	}, s)
}
