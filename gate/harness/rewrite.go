package harness

import (
	"cmp"
	"encoding/json"
	"runtime"
	"strconv"
	"time"

	"assent/gate"
	"assent/gate/install"
)

// A rewriting is how one harness lets a hook change the command of its shell tool.
type rewriting struct {
	tool string
	// patience is how long a command may wait in silence, less a margin, before the harness ends it.
	patience time.Duration
	// timeout, if set, is the least time that the new input gives the command.
	timeout time.Duration
	put     func(p *permission, input json.RawMessage)
}

// Claude Code gives a command two minutes, or up to ten if its input says so. With no decision
// in the answer, it applies its own permissions to the new command.
func rewritingClaude() rewriting {
	return rewriting{tool: "Bash", patience: 8 * time.Minute, timeout: 10 * time.Minute,
		put: func(p *permission, input json.RawMessage) { p.UpdatedInput = input }}
}

// Codex leaves a slow command running, for the model to poll. It takes a new input only with
// "allow", and its own prompt and sandbox still apply.
func rewritingCodex() rewriting {
	return rewriting{tool: "Bash", patience: gate.HookTimeout,
		put: func(p *permission, input json.RawMessage) { p.Decision, p.UpdatedInput = "allow", input }}
}

// Gemini CLI ends a command that has printed nothing for five minutes.
func rewritingGemini() rewriting {
	return rewriting{tool: "run_shell_command", patience: 4 * time.Minute,
		put: func(p *permission, input json.RawMessage) { p.ToolInput = input }}
}

// prelude returns nil unless the call is known to run as the hook rewrites it. Cursor's is not, and its shell outlives a call.
func (d dialect) prelude(h Hook, call gate.Call) *gate.Prelude {
	if call.Agent != d.agent || call.Tool != d.rewriting.tool || runtime.GOOS == "windows" {
		return nil
	}
	return &gate.Prelude{Patience: d.rewriting.patience, OtherHook: func() string {
		return install.Machine{Getenv: h.Getenv}.OtherHook(h.Harness, call.Tool, cmp.Or(call.Project, call.Dir))
	}}
}

// rewritten adds to an answer, which may be nil, the call's input with the prelude before its command.
func (d dialect) rewritten(answer *output, call gate.Call) (*output, error) {
	var input map[string]json.RawMessage
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return nil, err
	}
	input["command"], _ = json.Marshal(call.Prelude.Code + call.Script) // a string always encodes
	given, _ := strconv.ParseInt(string(input["timeout"]), 10, 64)
	if least := d.rewriting.timeout.Milliseconds(); given < least && string(input["run_in_background"]) != "true" {
		input["timeout"] = strconv.AppendInt(nil, least, 10)
	}
	text, err := json.Marshal(input)
	answer = cmp.Or(answer, &output{})
	answer.Permission.Event = d.toolEvent
	d.rewriting.put(&answer.Permission, text)
	return answer, err
}
