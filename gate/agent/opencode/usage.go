package opencode

import (
	"cmp"
	"path/filepath"

	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/meter"
	"assent/gate/price"
)

// OpenCode keeps its conversations in a database. So the plugin writes the usage of each conversation, with
// its subagents', to a file that serves the meter as a transcript.

// usageDir agrees with the one in plugin.js.
func usageDir(m install.Machine) string {
	return filepath.Join(cmp.Or(m.Getenv("XDG_DATA_HOME"), filepath.Join(m.Home(), ".local", "share")), name, "assent-usage")
}

// A usageRecord is a line that the plugin writes.
type usageRecord struct {
	Type, ID, Timestamp, Model string
	// No token is in two counts.
	Tokens struct {
		Input             *int64
		Output, Reasoning int64
		Cache             struct{ Read, Write int64 }
	}
}

func parseUsage(text []byte, _ *meter.FileState) meter.Line {
	r, err := agent.Decode[usageRecord](text)
	u := r.Tokens
	switch {
	case err != nil || r.ID == "":
		return meter.Line{Kind: meter.Foreign}
	case r.Type == "prompt":
		return meter.Line{Kind: meter.Prompt, ID: []byte(r.ID)}
	case u.Input == nil:
		return meter.Line{Kind: meter.UnreadableReply}
	}
	tokens := meter.Tokens{
		meter.Input: *u.Input, meter.Output: meter.Count(u.Output) + meter.Count(u.Reasoning),
		meter.CacheRead: u.Cache.Read, meter.CacheWrite: u.Cache.Write,
	}
	return meter.Line{Kind: meter.Reply, ID: []byte(r.ID), Uses: []meter.Charge{meter.NewCharge(r.Model, r.Timestamp, tokens, price.Tier{})}}
}
