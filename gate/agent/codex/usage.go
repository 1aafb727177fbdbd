package codex

import (
	"bytes"
	"cmp"
	"encoding/json"

	"assent/gate/meter"
	"assent/gate/price"
)

// A usageRecord is a line of a transcript, as far as the meter reads it.
type usageRecord struct {
	Type, Timestamp string
	Payload         struct {
		Type, ID, Model string
		Session         string `json:"session_id"`
		Thread          string `json:"thread_id"`
		Response        string `json:"response_id"`
		Usage           tokenCounts
		Settings        struct {
			ServiceTier string `json:"service_tier"`
		} `json:"thread_settings"`
	}
}

// tokenCounts is the usage of one response. Input includes both kinds of cached token, and Output includes reasoning.
type tokenCounts struct {
	Input      *int64 `json:"input_tokens"`
	CacheRead  int64  `json:"cached_input_tokens"`
	CacheWrite int64  `json:"cache_write_input_tokens"`
	Output     int64  `json:"output_tokens"`
}

const (
	threadRecord   = "session_meta"
	turnRecord     = "turn_context"
	settingsEvent  = "thread_settings_applied"
	responseRecord = "token_usage_record"
)

// parseUsage counts the record that each response gets. It passes over the token_count events, which say
// the same but have no id, and which Codex repeats and copies into other threads' files.
func parseUsage(text []byte, file *meter.FileState) meter.Line {
	// Messages and tools' results are most of a transcript, and are not worth decoding.
	switch head := text[:min(len(text), 512)]; {
	case mentions(head, threadRecord, turnRecord, settingsEvent, responseRecord):
	case mentions(head, "assistant"):
		return meter.Line{Kind: meter.UnreadableReply}
	case mentions(head, "response_item", "event_msg"):
		return meter.Line{Kind: meter.Other}
	}
	var r usageRecord
	_ = json.Unmarshal(text, &r) // a field of an unexpected type leaves the others filled in
	switch p := r.Payload; {
	case r.Type == "":
		return meter.Line{Kind: meter.Foreign}
	case r.Type == threadRecord && file.Thread == "": // a later one is a copy of the parent's
		file.Thread, file.Subagent = p.ID, cmp.Or(p.Session, p.ID) != p.ID
	case r.Type == turnRecord:
		file.Model = p.Model
	case p.Type == settingsEvent:
		tier := p.Settings.ServiceTier
		file.Tier = price.Tier{Fast: tier == "priority" || tier == "fast", Ultrafast: tier == "ultrafast", Flex: tier == "flex"}
	case r.Type == responseRecord:
		return r.reply(text, file)
	}
	return meter.Line{Kind: meter.Other}
}

// mentions looks for whole JSON strings. Within a string the quotes would be escaped.
func mentions(text []byte, values ...string) bool {
	for _, value := range values {
		if bytes.Contains(text, []byte(`"`+value+`"`)) {
			return true
		}
	}
	return false
}

func (r usageRecord) reply(text []byte, file *meter.FileState) meter.Line {
	p, u := r.Payload, r.Payload.Usage
	switch {
	case p.Thread != "" && file.Thread != "" && p.Thread != file.Thread: // copied from the thread that this one forked from
		return meter.Line{Kind: meter.Other}
	case u.Input == nil:
		return meter.Line{Kind: meter.UnreadableReply}
	}
	read, written := meter.Count(u.CacheRead), meter.Count(u.CacheWrite)
	tokens := meter.Tokens{meter.Input: meter.Count(*u.Input) - read - written, meter.CacheRead: read, meter.CacheWrite: written, meter.Output: u.Output}
	if p.Response != "" { // some gateways give none, and then each line counts
		text = []byte(p.Response)
	}
	return meter.Line{Kind: meter.Reply, ID: text, Uses: []meter.Charge{meter.NewCharge(cmp.Or(p.Model, file.Model), r.Timestamp, tokens, file.Tier)}}
}
