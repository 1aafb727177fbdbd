package messenger

import (
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"assent/internal/visible"
)

// A Style says whose words a [Span] contains. A channel must show [Value] and [Block] apart from the
// host's words, exactly as they are, with nothing in them made into markup or a link.
type Style int

// The styles.
const (
	Plain  Style = iota // the host's words
	Strong              // the host's words, stressed
	Value               // somebody else's words, within a line
	Block               // somebody else's words, on lines of their own
)

// A Span is a run of text in one style. It is never empty.
type Span struct {
	Text  string
	Style Style
	// At is set if the text is a time, which a channel should show in the reader's own zone.
	At time.Time `json:",omitzero"`
}

// Size is the span's length in UTF-16 units, which is how messengers count.
func (s Span) Size() int {
	n := 0
	for _, r := range s.Text {
		n += utf16.RuneLen(r)
	}
	return n
}

// text is a piece of a message.
type text []Span

func span(s string, style Style) text {
	if s == "" {
		return nil
	}
	return text{{Text: visible.String(s), Style: style}}
}

func plain(s string) text  { return span(s, Plain) }
func strong(s string) text { return span(s, Strong) }
func block(s string) text  { return span(s, Block) }

// value keeps s on its line, so that it cannot draw a line of the card.
func value(s string) text { return span(strings.ReplaceAll(s, "\n", `\n`), Value) }

// fill puts each of values in the place of the next "{}" in the host's phrase.
func fill(phrase string, values ...text) text {
	var t text
	for _, v := range values {
		before, after, _ := strings.Cut(phrase, "{}")
		t, phrase = slices.Concat(t, plain(before), v), after
	}
	return append(t, plain(phrase)...)
}

// join puts sep between those pieces that are not empty.
func join(sep string, pieces ...text) text {
	var t text
	for _, p := range pieces {
		if len(t) > 0 && len(p) > 0 {
			t = append(t, Span{Text: sep})
		}
		t = append(t, p...)
	}
	return t
}

func lines(pieces ...text) text      { return join("\n", pieces...) }
func paragraphs(pieces ...text) text { return join("\n\n", pieces...) }

func (t text) String() string {
	var b strings.Builder
	for _, s := range t {
		b.WriteString(s.Text)
	}
	return b.String()
}

// cut returns as much of t as fits, and the rest. It keeps a span whole, or else a line, when that
// leaves under a quarter of the room unused.
func (t text) cut(room Limits) (head, rest text) {
	spare := room.Size / 4
	for i, s := range t {
		size := s.Size()
		switch {
		case i == room.Spans, size > room.Size && room.Size < spare:
			return t[:i:i], t[i:]
		case size > room.Size:
			at := breakAt(s.Text, room.Size, spare)
			if at == 0 {
				return t[:i:i], t[i:]
			}
			return append(t[:i:i], Span{Text: s.Text[:at], Style: s.Style}), append(text{{Text: s.Text[at:], Style: s.Style}}, t[i+1:]...)
		}
		room.Size -= size
	}
	return t, nil
}

func (t text) fits(room Limits) bool {
	left := t.leaves(room)
	return left.Size >= 0 && left.Spans >= 0
}

// leaves returns what is left of room after t.
func (t text) leaves(room Limits) Limits {
	for _, s := range t {
		room = room.less(Limits{Size: s.Size(), Spans: 1})
	}
	return room
}

// breakAt returns the byte at which to break s so that the first half has at most size units.
func breakAt(s string, size, spare int) int {
	lineEnd := 0
	for i, r := range s {
		if size -= utf16.RuneLen(r); size < 0 {
			if lineEnd > 0 {
				return lineEnd
			}
			return i
		}
		if r == '\n' && size < spare {
			lineEnd = i + 1
		}
	}
	return len(s)
}

// clip shortens t to fit. It is for what is said about a request, never for the request itself.
func (t text) clip(room Limits) text {
	head, rest := t.cut(room.less(Limits{Size: 1, Spans: 1}))
	if len(rest) == 0 {
		return t
	}
	return append(head, Span{Text: "…"})
}
