package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
)

// searchColumns names the columns of audit_entries that [columns] holds, in its order.
const searchColumns = `at, event, transaction_id, place, tags, parties, words, deadline, requester, project, cost`

// columns is all that a search knows of an entry. It depends on the entry's text alone, so a verifier
// can work it out again: select [searchColumns] into [columns.targets] and call [checkColumns], and
// then call [checkSideTables] once.
type columns struct {
	at          time.Time
	event       string
	transaction pgtype.Text

	// place is set on a head: the first entry of a transaction, or one that belongs to none.
	place []byte
	// tags are what filters ask for; parties are the tags of those who may see the transaction.
	tags, parties []string
	words         []string

	// These are set on a transaction's head.
	deadline                 pgtype.Timestamptz
	requester, project, cost pgtype.Text
}

func (c *columns) values() []any {
	return []any{c.at, c.event, c.transaction, c.place, c.tags, c.parties, c.words, c.deadline, c.requester, c.project, c.cost}
}

func (c *columns) targets() []any {
	return []any{&c.at, &c.event, &c.transaction, &c.place, &c.tags, &c.parties, &c.words, &c.deadline, &c.requester, &c.project, &c.cost}
}

// checkColumns names the first of the stored columns that does not say what the entry says.
func checkColumns(e Entry, got columns) error {
	want := columnsOf(e)
	same := []bool{
		got.at.Equal(want.at), got.event == want.event, got.transaction == want.transaction,
		bytes.Equal(got.place, want.place) && (got.place == nil) == (want.place == nil),
		slices.Equal(got.tags, want.tags), slices.Equal(got.parties, want.parties), slices.Equal(got.words, want.words),
		sameInstant(got.deadline, want.deadline),
		got.requester == want.requester, got.project == want.project, got.cost == want.cost,
	}
	if i := slices.Index(same, false); i >= 0 {
		return fmt.Errorf("its search column %q differs from its text", strings.Split(searchColumns, ", ")[i])
	}
	return nil
}

func sameInstant(a, b pgtype.Timestamptz) bool {
	return a.Valid == b.Valid && a.InfinityModifier == b.InfinityModifier && a.Time.Equal(b.Time)
}

func columnsOf(e Entry) columns {
	c := columns{at: e.Time, event: e.Event, transaction: nullable(e.Transaction), words: wordsOf(e)}
	switch {
	case e.Transaction == "":
		c.place = placeOf(e)
		c.tags = slices.Concat(tags("outcome", hostRows), tags("action", e.Action), tags("client", e.Client), tags("person", e.Person))
	case e.Event == "created":
		c.place, c.deadline = placeOf(e), deadlineOf(e)
		c.tags, c.parties = slices.Concat(tags("action", e.Action), tags("client", e.Client)), tags("person", e.Requester)
		c.requester, c.project, c.cost = nullable(e.Requester), nullable(e.Values["project"]), costOf(e)
	case e.Event == "step_started", e.Event == "escalated":
		c.parties = tags("person", e.Approvers...)
	case e.Event == "approved", e.Event == "denied", e.Event == "granted":
		c.parties = tags("person", e.Person)
	case e.Event == "refused":
		c.tags = tags("person", e.Person)
	case isEnding(e.Event):
		c.tags = tags("outcome", e.Event)
	}
	return c
}

func isEnding(event string) bool {
	return event == "confirmed" || event == "declined" || event == "expired" || event == "failed"
}

// placeLength is that of a time and a tie-breaker, 8 bytes each.
const placeLength = 16

// placeOf gives a head its position in the list. Places sort as times do, so that one key serves for
// order, dates, cursors and joins.
func placeOf(e Entry) []byte {
	tie := sha256.Sum256([]byte(e.ID))
	return append(placeAt(e.Time), tie[:8]...)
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

// costOf ignores what is no amount: a policy may give the name to a slot of any type.
func costOf(e Entry) pgtype.Text {
	const maxDigits = 100
	text := e.Values["cost_usd"]
	if text == "" || len(text) > maxDigits {
		return pgtype.Text{}
	}
	cost, err := decimal.NewFromString(text)
	if err != nil || cost.IsNegative() || cost.Exponent() < -maxDigits || cost.Exponent() > maxDigits {
		return pgtype.Text{}
	}
	return nullable(cost.String())
}

// tags returns a tag for each value that is not empty. One too long for an index becomes its hash.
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
