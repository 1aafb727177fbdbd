package audit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"
)

func isBlanked(text []byte) bool { return bytes.HasPrefix(text, []byte(`{"blanked":`)) }

// leafOf returns the hash under which an entry was sealed. For a blanked one that is only what its text claims.
func leafOf(text []byte) tlog.Hash {
	var e Entry
	if isBlanked(text) && json.Unmarshal(text, &e) == nil && e.Blanked != nil {
		return toHash(e.Blanked.Leaf)
	}
	return tlog.RecordHash(text)
}

// blanks reads a log in order, and matches each blanked entry with the later one that records its redaction.
type blanks struct {
	total int64
	// waiting is by the id of a redaction that has yet to be read, or that does not cover what names it.
	waiting map[string]blankRun
}

// A blankRun is the entries that name one redaction.
type blankRun struct {
	first Entry
	count int
	// several is set if they are not all of one transaction.
	several bool
}

func (b *blanks) add(text []byte) {
	var e Entry
	concerned := isBlanked(text) || len(b.waiting) > 0 && bytes.Contains(text, []byte(`"event":"`+redactedEvent+`"`))
	if !concerned || json.Unmarshal(text, &e) != nil {
		return
	}
	if e.Blanked != nil {
		b.addBlanked(e)
		return
	}
	run := b.waiting[e.ID]
	if e.Event == redactedEvent && run.count <= e.Entries && (e.Transaction == "" || !run.several && run.first.Transaction == e.Transaction) {
		delete(b.waiting, e.ID)
	}
}

func (b *blanks) addBlanked(e Entry) {
	if b.total++; b.waiting == nil {
		b.waiting = map[string]blankRun{}
	}
	run, begun := b.waiting[e.Blanked.By]
	if !begun {
		run.first = Entry{Event: e.Event, Time: e.Time, Transaction: e.Transaction}
	}
	run.count, run.several = run.count+1, run.several || e.Transaction != run.first.Transaction
	b.waiting[e.Blanked.By] = run
}

// unaccounted returns a [Fault] for the oldest blanked entry that no redaction covers.
func (b *blanks) unaccounted() error {
	if len(b.waiting) == 0 {
		return nil
	}
	e := slices.MinFunc(slices.Collect(maps.Values(b.waiting)), func(x, y blankRun) int { return x.first.Time.Compare(y.first.Time) }).first
	return faultf("the %.32q entry of %s was blanked, and no redaction in the log covers that", e.Event, e.Time.Format(time.RFC3339Nano))
}
