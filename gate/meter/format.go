package meter

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"time"

	"assent/gate/price"
)

// A Format is how one agent's transcripts record usage.
type Format struct {
	// Parse reads one line, which may be damaged or cut short. It notes in file what later lines need.
	Parse func(text []byte, file *FileState) Line
	// Related, if set, lists the conversation's files besides c.Transcript, such as its subagents'. The meter
	// remembers every file, so Related may leave out those that existed before since.
	Related func(c Conversation, since time.Time) ([]string, error)
}

// A Conversation is what a hook is told of one. Its calls have one Session, but may name different transcripts.
type Conversation struct{ Session, Transcript string }

// A FileState is what the lines of one file have established so far. It is saved between reads.
type FileState struct {
	// Subagent is set if the file is not the main agent's. It starts out set for a file that Related found.
	Subagent bool `json:"subagent,omitempty"`
	// Thread is the agent's id for the author of the file, which tells its own replies from copied ones.
	Thread string `json:"thread,omitempty"`
	// Model and Tier are the settings in force, for replies that do not name theirs.
	Model string `json:"model,omitempty"`
	price.Tier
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
	Prompt                          // typed by a person; not needed from an agent that reports prompts to its hooks
	Reply                           // with its usage
	UnreadableReply                 // with no usage that can be read in this line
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
	_, err = bookmark{}.follow(ctx, path, func(text []byte, file *FileState) {
		if len(bytes.TrimSpace(text)) == 0 {
			return
		}
		kind := f.Parse(text, file).Kind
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
