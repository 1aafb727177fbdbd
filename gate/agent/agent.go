// Package agent defines how a coding agent is described, and has the parts that descriptions share.
// Each agent is a package below this one, and package agents lists them.
package agent

import (
	"encoding/json"
	"time"

	"assent/gate"
	"assent/gate/install"
)

// An Agent is all that Assent knows about one coding agent.
type Agent struct {
	// Name is what the command line calls it.
	Name string
	gate.Profile
	Protocol Protocol
	// ProjectVariable, if set, is the variable in which it passes on the folder that it was started in.
	ProjectVariable string
	// MCPClient, if set, is how its name starts when it introduces itself to an MCP server.
	MCPClient string
	// Installer is nil if the gate cannot be installed in it.
	Installer func(install.Machine) install.Installer
	// Transcripts is nil if its past conversations cannot be read.
	Transcripts *Transcripts
}

// A Protocol is how an agent talks to its hooks.
type Protocol struct {
	// Read returns a payload's event, and the call to judge if there is one. It records errors in the payload.
	Read func(payload Object, getenv func(string) string) (event string, call *gate.Call)
	// Answer returns the value to print as JSON, or nil to print nothing. newInput, if not nil, must replace
	// the tool's input. A call that merely passed must not skip the agent's own permission prompt.
	Answer func(event string, v gate.Verdict, newInput json.RawMessage) any
	// Rewriting is nil if a hook cannot change a command before it runs.
	Rewriting *Rewriting
	// Timeout is how long a hook is sure to be left running, if its command does not say. Zero means [gate.HookTimeout].
	Timeout time.Duration
	// HidesErrors is set if nobody sees what a hook writes to stderr. An error is then answered as a refusal.
	HidesErrors bool
	// Borrowing is nil if the agent runs only its own hooks.
	Borrowing *Borrowing
}

// A Borrowing is how an agent runs another agent's hooks too, so that one call can reach the gate twice.
type Borrowing struct {
	// From names the other agent.
	From string
	// Sent recognises the borrower's payloads among the other agent's.
	Sent func(payload Object, getenv func(string) string) bool
	// CallID is the same in both payloads of one call, and differs for a repeat of that call. It is "" if there is none.
	CallID func(payload Object) string
	// Answer replaces the protocol's, in the other agent's hooks.
	Answer func(event string, v gate.Verdict, newInput json.RawMessage) any
}

// A Rewriting is how an agent lets a hook change the command of its shell tool.
type Rewriting struct {
	Tool string
	// MaxWait is how long a command may wait in silence, less a margin, before the agent ends it.
	MaxWait time.Duration
	// Adjust, if set, makes further changes to the new input.
	Adjust func(input map[string]json.RawMessage)
	// OtherHook returns a file with another hook for the tool, which could undo the change, or "".
	// It is nil if the agent hands each hook the input as the one before left it.
	OtherHook func(m install.Machine, tool, projectDir string) string
}
