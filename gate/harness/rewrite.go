package harness

import (
	"cmp"
	"encoding/json"
	"runtime"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
)

// prelude returns nil unless the call is known to run as the hook rewrites it.
func (h Hook) prelude(r *agent.Rewriting, call gate.Call) *gate.Prelude {
	if r == nil || call.Tool != r.Tool || runtime.GOOS == "windows" {
		return nil
	}
	return &gate.Prelude{MaxWait: r.MaxWait, OtherHook: func() string {
		return r.OtherHook(install.Machine{Getenv: h.Getenv}, call.Tool, cmp.Or(call.Project, call.Dir))
	}}
}

// rewritten returns the call's input with the prelude before its command.
func rewritten(r *agent.Rewriting, call gate.Call) (json.RawMessage, error) {
	var input map[string]json.RawMessage
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return nil, err
	}
	input["command"], _ = json.Marshal(call.Prelude.Code + call.Script) // a string always encodes
	if r.Adjust != nil {
		r.Adjust(input)
	}
	return json.Marshal(input)
}
