package meter

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

// A Format is how one agent's transcripts record usage.
type Format struct {
	// Parse reads one line, which may be damaged or cut short.
	Parse func(text []byte) Line
	// Subagents lists the other files of the conversation that a transcript records.
	Subagents func(transcript string) ([]string, error)
}

// A Line is what one line of a transcript says about spending.
type Line struct {
	Kind LineKind
	// ID is the same for every repeat of a reply or a prompt.
	ID []byte
	// Uses has a reply's own usage first, and then that of any model calls that it made on the side.
	Uses []Charge
}

// A LineKind classifies a line.
type LineKind int

// The kinds of line.
const (
	Foreign         LineKind = iota // not in the agent's format
	Other                           // says nothing about spending
	Prompt                          // typed by a person
	Reply                           // with its usage
	UnreadableReply                 // with no usage that can be read
)

func digest(text []byte) uint64 {
	sum := sha256.Sum256(bytes.TrimSpace(text))
	return binary.LittleEndian.Uint64(sum[:])
}

// ErrUnknownFormat means that the meter would count nothing in a transcript, whatever was spent.
var ErrUnknownFormat = errors.New("its format is unknown")

// Check reads one file, and reports whether it contains any usage yet.
func (f *Format) Check(ctx context.Context, path string) (used bool, err error) {
	seen := map[LineKind]int{}
	_, err = bookmark{}.follow(ctx, path, func(text []byte) {
		if len(bytes.TrimSpace(text)) == 0 {
			return
		}
		kind := f.Parse(text).Kind
		if kind == Other && bytes.Contains(text, []byte(`"output_tokens"`)) {
			kind = UnreadableReply
		}
		seen[kind]++
	})
	if err == nil && seen[Reply] == 0 && (seen[UnreadableReply] > 0 || seen[Foreign] > seen[Other]+seen[Prompt]) {
		err = ErrUnknownFormat
	}
	return seen[Reply] > 0, err
}
