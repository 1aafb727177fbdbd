package copilot

import (
	"bytes"
	"path/filepath"

	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/meter"
	"assent/gate/price"
)

// transcript returns the file of a conversation and all its subagents, which payloads do not name.
func transcript(m install.Machine, session string) string {
	if !filepath.IsLocal(session) {
		return ""
	}
	return filepath.Join(userDir(m), "session-state", session, "events.jsonl")
}

// A sessionEvent is a line of a transcript, as far as the meter reads it.
type sessionEvent struct {
	Type, ID, Timestamp string
	Data                struct{ Usage, CompactionTokensUsed modelUsage }
}

type modelUsage struct {
	Model string
	// InputTokens includes both kinds of cached token, and OutputTokens includes reasoning.
	InputTokens                                     *int64
	CacheReadTokens, CacheWriteTokens, OutputTokens int64
}

// parseUsage counts the record that each call of a model leaves, and compactions, which leave none.
// The totals at a session's end repeat those.
func parseUsage(text []byte, _ *meter.FileState) meter.Line {
	if bytes.HasPrefix(text, []byte(`{"type":"tool.`)) || bytes.HasPrefix(text, []byte(`{"type":"hook.`)) { // most of a transcript
		return meter.Line{Kind: meter.Other}
	}
	e, err := agent.Decode[sessionEvent](text)
	u := e.Data.Usage
	switch {
	case err != nil || e.Type == "":
		return meter.Line{Kind: meter.Foreign}
	case e.Type == "session.compaction_complete" && e.Data.CompactionTokensUsed.InputTokens != nil:
		u = e.Data.CompactionTokensUsed
	case e.Type == "assistant.message", e.Type == "session.usage_record" && u.InputTokens == nil:
		return meter.Line{Kind: meter.UnreadableReply}
	case e.Type != "session.usage_record":
		return meter.Line{Kind: meter.Other}
	}
	read, written := meter.Count(u.CacheReadTokens), meter.Count(u.CacheWriteTokens)
	tokens := meter.Tokens{
		meter.Input: meter.Count(*u.InputTokens) - read - written, meter.Output: u.OutputTokens, meter.CacheRead: read, meter.CacheWrite: written,
	}
	if e.ID != "" {
		text = []byte(e.ID)
	}
	return meter.Line{Kind: meter.Reply, ID: text, Uses: []meter.Charge{meter.NewCharge(u.Model, e.Timestamp, tokens, price.Tier{})}}
}
