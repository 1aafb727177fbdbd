package meter

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"assent/gate/price"
)

type lineKind int

const (
	foreign      lineKind = iota // not a line of Claude Code's
	other                        // says nothing of spending
	prompt                       // typed by a person
	reply                        // with its usage
	strangeReply                 // with no usage that can be read
)

// maxTokens keeps sums far from overflow. No reply comes near it.
const maxTokens = 1 << 40

type line struct {
	kind lineKind
	id   uint64
	uses []Use // of a reply: its own, and then those of the calls that it made on the side
}

// A record is a line as Claude Code writes it.
type record struct {
	Type, Timestamp                       string
	IsMeta, IsSidechain, IsCompactSummary bool
	Origin                                struct{ Kind string }
	Message                               struct {
		ID, Model string
		Content   harnessText
		Usage     struct {
			usage
			Speed      string
			Geo        string `json:"inference_geo"`
			Iterations []struct {
				usage
				Type, Model string
			}
		}
	}
}

// usage is the counts that the API gives for a reply, and for each model call within it.
type usage struct {
	Input      *int64 `json:"input_tokens"`
	Output     *int64 `json:"output_tokens"`
	CacheWrite int64  `json:"cache_creation_input_tokens"`
	CacheRead  int64  `json:"cache_read_input_tokens"`
	Kept       struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

func (u usage) tokens() (t Tokens) {
	for kind, n := range [...]*int64{Input: u.Input, Output: u.Output, CacheWrite: &u.CacheWrite, CacheRead: &u.CacheRead, CacheWrite1h: &u.Kept.Hour} {
		if n != nil {
			t[kind] = min(max(*n, 0), maxTokens)
		}
	}
	return t
}

// harnessText is set for content that Claude Code writes under the user's name.
type harnessText bool

func (h *harnessText) UnmarshalJSON(content []byte) error {
	*h = harnessText(slices.ContainsFunc([]string{`"<task-notification>`, `"[Request interrupted by user`}, func(opening string) bool {
		return bytes.Contains(content[:min(len(content), 80)], []byte(opening))
	}))
	return nil
}

func parse(text []byte) line {
	// Tools' results are most of a transcript. Within a string these quotes would be escaped.
	if bytes.Contains(text, []byte(`"tool_result"`)) && !bytes.Contains(text, []byte(`"assistant"`)) {
		return line{kind: other}
	}
	var r record
	_ = json.Unmarshal(text, &r) // a field of an unexpected type leaves the others filled in
	switch {
	case r.Type == "":
		return line{kind: foreign}
	case r.Type == "assistant":
		return r.reply(text)
	case r.typed() && !bytes.Contains(text, []byte(`"tool_result"`)):
		return line{kind: prompt, id: digest(text)}
	}
	return line{kind: other}
}

func (r record) typed() bool {
	return r.Type == "user" && !r.IsMeta && !r.IsSidechain && !r.IsCompactSummary && !bool(r.Message.Content) &&
		(r.Origin.Kind == "" || r.Origin.Kind == "human")
}

func (r record) reply(text []byte) line {
	u := r.Message.Usage
	if u.Input == nil && u.Output == nil {
		return line{kind: strangeReply}
	}
	if r.Message.ID != "" { // some gateways give none, and then each line counts
		text = []byte(r.Message.ID)
	}
	return line{reply, digest(text), r.uses()}
}

// uses returns what a reply is billed for. Its own counts leave out an advisor's calls and compaction.
func (r record) uses() []Use {
	u, day := r.Message.Usage, r.day()
	use := func(model string, t Tokens, fast bool) Use {
		return Use{model, price.Tier{Fast: fast, LongPrompt: t.AllInput() > price.LongPrompt, USOnly: u.Geo == "us"}, day, t}
	}
	uses := []Use{use(r.Message.Model, u.tokens(), u.Speed == "fast")}
	for _, call := range u.Iterations {
		switch call.Type {
		case "advisor_message", "compaction":
			uses = append(uses, use(cmp.Or(call.Model, r.Message.Model), call.tokens(), false))
		case "message": // the reply's counts add up several prompts, none of which need be long
			uses[0].LongPrompt = call.tokens().AllInput() > price.LongPrompt
		}
	}
	return uses
}

// day takes a line with no time for one of today.
func (r record) day() string {
	written, err := time.Parse(time.RFC3339, r.Timestamp)
	if err != nil {
		written = time.Now()
	}
	return written.UTC().Format(time.DateOnly)
}

func digest(text []byte) uint64 {
	sum := sha256.Sum256(bytes.TrimSpace(text))
	return binary.LittleEndian.Uint64(sum[:])
}

// ErrUnknownFormat means that the meter would count nothing in a transcript, whatever was spent.
var ErrUnknownFormat = errors.New("its format is unknown")

// Check reads one file, and reports whether it holds any usage yet.
func Check(ctx context.Context, path string) (used bool, err error) {
	seen := map[lineKind]int{}
	_, err = bookmark{}.follow(ctx, path, func(text []byte) {
		if len(bytes.TrimSpace(text)) == 0 {
			return
		}
		kind := parse(text).kind
		if kind == other && bytes.Contains(text, []byte(`"output_tokens"`)) {
			kind = strangeReply
		}
		seen[kind]++
	})
	if err == nil && seen[reply] == 0 && (seen[strangeReply] > 0 || seen[foreign] > seen[other]+seen[prompt]) {
		err = ErrUnknownFormat
	}
	return seen[reply] > 0, err
}
