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
	At          time.Time   `json:"at"`
	Event       string      `json:"event"`
	Transaction pgtype.Text `json:"transaction,omitzero"`

	// Place is set on a head: the first entry of a transaction, or one that belongs to none.
	Place []byte `json:"place,omitempty"`
	// Tags are what filters ask for; Parties are the tags of those who may see the transaction.
	Tags    []string `json:"tags,omitempty"`
	Parties []string `json:"parties,omitempty"`
	Words   []string `json:"words,omitempty"`

	// These are set on a transaction's head.
	Deadline  pgtype.Timestamptz `json:"deadline,omitzero"`
	Requester pgtype.Text        `json:"requester,omitzero"`
	Project   pgtype.Text        `json:"project,omitzero"`
	Cost      pgtype.Text        `json:"cost,omitzero"`
}

func (c *columns) targets() []any {
	return []any{&c.At, &c.Event, &c.Transaction, &c.Place, &c.Tags, &c.Parties, &c.Words, &c.Deadline, &c.Requester, &c.Project, &c.Cost}
}

// checkColumns names the first of the stored columns that does not say what the entry says.
func checkColumns(e Entry, got columns) error {
	want := columnsOf(e)
	same := []bool{
		got.At.Equal(want.At), got.Event == want.Event, got.Transaction == want.Transaction,
		bytes.Equal(got.Place, want.Place) && (got.Place == nil) == (want.Place == nil),
		slices.Equal(got.Tags, want.Tags), slices.Equal(got.Parties, want.Parties), slices.Equal(got.Words, want.Words),
		sameInstant(got.Deadline, want.Deadline),
		got.Requester == want.Requester, got.Project == want.Project, got.Cost == want.Cost,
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
	c := columns{At: e.Time, Event: e.Event, Transaction: nullable(e.Transaction), Words: wordsOf(e)}
	switch {
	case e.Transaction == "":
		c.Place = placeOf(e)
		c.Tags = slices.Concat(tags("outcome", hostRows), tags("action", e.Action), tags("client", e.Client), tags("person", e.Person))
	case e.Event == "created":
		c.Place, c.Deadline = placeOf(e), deadlineOf(e)
		c.Tags, c.Parties = slices.Concat(tags("action", e.Action), tags("client", e.Client)), tags("person", e.Requester)
		c.Requester, c.Project, c.Cost = nullable(e.Requester), nullable(e.Values["project"]), costOf(e)
	case e.Event == "step_started", e.Event == "escalated":
		c.Parties = tags("person", e.Approvers...)
	case e.Event == "approved", e.Event == "denied", e.Event == "granted":
		c.Parties = tags("person", e.Person)
	case e.Event == "refused":
		c.Tags = tags("person", e.Person)
	case isEnding(e.Event):
		c.Tags = tags("outcome", e.Event)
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
