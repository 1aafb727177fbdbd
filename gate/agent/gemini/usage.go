package gemini

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"assent/gate/agent"
	"assent/gate/meter"
	"assent/gate/price"
)

// A usageRecord is a line of a transcript, as far as the meter reads it.
type usageRecord struct {
	Type, ID, Timestamp, Model string
	// Input includes Cached. Thoughts are billed as output, and Tool as input, on top of those counts.
	Tokens struct {
		Input                          *int64
		Cached, Tool, Output, Thoughts int64
	}
}

// parseUsage counts the lines that are replies. Those that patch, replace or rewind earlier messages
// change what the model will see, and not what was paid for.
func parseUsage(text []byte, file *meter.FileState) meter.Line {
	// Tools' results are most of a transcript. Within a string these quotes would be escaped.
	if bytes.Contains(text, []byte(`"functionResponse"`)) && !bytes.Contains(text, []byte(`"tokens"`)) {
		return meter.Line{Kind: meter.Other}
	}
	r, err := agent.Decode[usageRecord](text)
	switch {
	case err != nil:
		return meter.Line{Kind: meter.Foreign}
	case r.Type != "gemini":
		return meter.Line{Kind: meter.Other}
	}
	file.Model = cmp.Or(r.Model, file.Model) // an empty reply names none
	u := r.Tokens
	if u.Input == nil {
		return meter.Line{Kind: meter.UnreadableReply}
	}
	cached := meter.Count(u.Cached)
	tokens := meter.Tokens{
		meter.Input:     max(meter.Count(*u.Input)-cached, 0) + meter.Count(u.Tool),
		meter.CacheRead: cached,
		meter.Output:    meter.Count(u.Output) + meter.Count(u.Thoughts),
	}
	if r.ID != "" {
		text = []byte(r.ID)
	}
	return meter.Line{Kind: meter.Reply, ID: text, Uses: []meter.Charge{meter.NewCharge(file.Model, r.Timestamp, tokens, price.Tier{})}}
}

// subagents lists the transcripts of a conversation's subagents, which at any depth share one folder.
func subagents(c meter.Conversation, _ time.Time) (paths []string, err error) {
	dir := filepath.Join(filepath.Dir(c.Transcript), c.Session)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".jsonl") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}
