package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/gate/agent"
	"assent/gate/meter"
	"assent/gate/price"
)

// A callRecord is a line of a transcript, as far as it tells of tool calls.
type callRecord struct {
	Type        string
	Timestamp   time.Time
	Cwd         string
	IsSidechain bool // a subagent's
	Message     struct {
		Content []struct {
			Type, ID, Name string
			Input          json.RawMessage
		}
	}
}

// readTranscript takes the folder in which a conversation began for its project.
func readTranscript(ctx context.Context, _ string, in io.Reader, visit func([]agent.PastCall, error)) error {
	project := ""
	return agent.EachLine(ctx, in, func(line []byte) {
		r, err := agent.Decode[callRecord](line)
		if project == "" && !r.IsSidechain {
			project = r.Cwd
		}
		var calls []agent.PastCall
		for _, block := range r.Message.Content {
			if r.Type == "assistant" && block.Type == "tool_use" {
				calls = append(calls, agent.PastCall{ID: block.ID, At: r.Timestamp, Dir: r.Cwd, Project: project, Tool: block.Name, Input: block.Input})
			}
		}
		visit(calls, err)
	})
}

// A usageRecord is a line of a transcript, as far as the meter reads it.
type usageRecord struct {
	Type, Timestamp                       string
	IsMeta, IsSidechain, IsCompactSummary bool
	Origin                                struct{ Kind string }
	Message                               struct {
		ID, Model string
		Content   injectedText
		Usage     struct {
			tokenCounts
			Speed      string
			Geo        string `json:"inference_geo"`
			Iterations []struct {
				tokenCounts
				Type, Model string
			}
		}
	}
}

// tokenCounts is what the API gives for a reply, and for each model call within it.
type tokenCounts struct {
	Input      *int64 `json:"input_tokens"`
	Output     *int64 `json:"output_tokens"`
	CacheWrite int64  `json:"cache_creation_input_tokens"`
	CacheRead  int64  `json:"cache_read_input_tokens"`
	Kept       struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

func (u tokenCounts) tokens() (t meter.Tokens) {
	for kind, n := range [...]*int64{meter.Input: u.Input, meter.Output: u.Output, meter.CacheWrite: &u.CacheWrite, meter.CacheRead: &u.CacheRead, meter.CacheWrite1h: &u.Kept.Hour} {
		if n != nil {
			t[kind] = meter.Count(*n)
		}
	}
	return t
}

// injectedText is set for content that Claude Code writes under the user's name.
type injectedText bool

func (h *injectedText) UnmarshalJSON(content []byte) error {
	*h = injectedText(slices.ContainsFunc([]string{`"<task-notification>`, `"[Request interrupted by user`}, func(opening string) bool {
		return bytes.Contains(content[:min(len(content), 80)], []byte(opening))
	}))
	return nil
}

func parseUsage(text []byte, _ *meter.FileState) meter.Line {
	// Tools' results are most of a transcript. Within a string these quotes would be escaped.
	if bytes.Contains(text, []byte(`"tool_result"`)) && !bytes.Contains(text, []byte(`"assistant"`)) {
		return meter.Line{Kind: meter.Other}
	}
	var r usageRecord
	_ = json.Unmarshal(text, &r) // a field of an unexpected type leaves the others filled in
	switch {
	case r.Type == "":
		return meter.Line{Kind: meter.Foreign}
	case r.Type == "assistant":
		return r.reply(text)
	case r.typed() && !bytes.Contains(text, []byte(`"tool_result"`)):
		return meter.Line{Kind: meter.Prompt, ID: text}
	}
	return meter.Line{Kind: meter.Other}
}

func (r usageRecord) typed() bool {
	return r.Type == "user" && !r.IsMeta && !r.IsSidechain && !r.IsCompactSummary && !bool(r.Message.Content) &&
		(r.Origin.Kind == "" || r.Origin.Kind == "human")
}

func (r usageRecord) reply(text []byte) meter.Line {
	u := r.Message.Usage
	if u.Input == nil && u.Output == nil {
		return meter.Line{Kind: meter.UnreadableReply}
	}
	if r.Message.ID != "" { // some gateways give none, and then each line counts
		text = []byte(r.Message.ID)
	}
	return meter.Line{Kind: meter.Reply, ID: text, Uses: r.uses()}
}

// uses returns what a reply is billed for. Its own counts leave out an advisor's calls and compaction.
func (r usageRecord) uses() []meter.Charge {
	u := r.Message.Usage
	use := func(model string, t meter.Tokens, fast bool) meter.Charge {
		return meter.NewCharge(model, r.Timestamp, t, price.Tier{Fast: fast, USOnly: u.Geo == "us"})
	}
	uses := []meter.Charge{use(r.Message.Model, u.tokens(), u.Speed == "fast")}
	for _, call := range u.Iterations {
		switch call.Type {
		case "advisor_message", "compaction":
			uses = append(uses, use(cmp.Or(call.Model, r.Message.Model), call.tokens(), false))
		case "message": // the reply's counts add up several prompts, none of which need be long
			uses[0].PromptOver = price.PromptClass(call.tokens().AllInput())
		}
	}
	return uses
}

// subagents lists the transcripts of a conversation's subagents, at any depth.
func subagents(c meter.Conversation, _ time.Time) (paths []string, err error) {
	stem, ok := strings.CutSuffix(c.Transcript, ".jsonl")
	if !ok {
		return nil, nil
	}
	err = filepath.WalkDir(filepath.Join(stem, "subagents"), func(path string, _ fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if strings.HasSuffix(path, ".jsonl") {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}
