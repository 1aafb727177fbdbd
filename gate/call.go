package gate

import (
	"context"
	"encoding/json"
	"time"

	"assent/approval/client"
	"assent/gate/push"
)

// A Call is something that an agent is about to do, in a form that is the same for every agent.
type Call struct {
	// Agent is the title of a [Profile], or empty for a user's own loop.
	Agent   string
	Session string
	// Prompt identifies what the person last typed, if the agent says so with each call. Otherwise
	// each prompt has to reach the gate as a call of its own, with Typed set.
	Prompt string
	// Dir is the working folder, and Project the folder that the agent was started in, if it says.
	Dir, Project string
	// Transcript is the file in which the agent records the conversation, if any.
	Transcript string

	// Tool is the agent's name for the tool, and Input its arguments: one JSON object.
	// Both are empty for a slash command that a person typed.
	Tool  string
	Input json.RawMessage
	// Script is what the tool hands to a shell, if it does.
	Script     string
	PowerShell bool
	// Writes lists the files that the tool itself changes, absolute or relative to Dir.
	Writes []string
	// Proxied is set if the call comes through the MCP proxy, not through a hook.
	Proxied *ProxiedTool
	// WaitUntil, if set, is when to stop waiting for people. The call is then refused, but its questions stay open for a repeat.
	// It does not limit the wait for a host that is slow to reply.
	WaitUntil time.Time

	// Prelude is set if the agent can run code before Script, so that a push is asked about when git gets to it.
	Prelude *Prelude
	// reached is set, in the git shim, to what the script's pushes would send now.
	reached *reachedPush

	// Push is set, in git's own hooks, to the push that git has worked out.
	Push *push.Push
	// Requester is who asks, for a client that may say so.
	Requester string
	// RefuseBreakGlass refuses the call if it is confirmed in an emergency.
	RefuseBreakGlass bool
	// onStep is as in an [Ask].
	onStep func(client.Step)
	// Progress, if set, is called with each pending state, and with a confirmation that the call can use.
	// The gate then never refuses only to have a link shown.
	Progress func(question string, r client.Result)

	// Slash names the slash command or skill that is starting, with no slash: "cycle" or "plugin:cycle".
	Slash, Arguments string
	// Mentions names the skills that a prompt starts from within its text, which is then in Arguments.
	Mentions []string
	// Typed is set if a person typed it. They, not the agent, then read the verdict's reason.
	Typed bool
}

// A Decision is the gate's answer. Its zero value refuses.
type Decision int

const (
	// Refused means that the call must not run.
	Refused Decision = iota
	// Passed means that the call needs no approval. The agent's own permissions still apply.
	Passed
	// Approved means that this very call was confirmed, and that the confirmation is now consumed.
	Approved
)

// A Verdict is a decision, with a reason that says what happened and what to do next.
type Verdict struct {
	Decision Decision
	Reason   string
	// ByPolicy is set on an approval that no person gave. It is no reason to skip the agent's own permissions.
	ByPolicy bool
	// LoweredTo is what was approved for [Ask.Lowerable], if that is less than was asked for.
	LoweredTo string
	// Away is the [AwayNotice] of a call that could wait no longer, for a caller that words the reason itself.
	Away string
}

// An Ask is one approval that a call needs.
type Ask struct {
	Session string
	Action  string
	// Slots has the values that must reach the approver in full. Offered has what is sent only if the action
	// declares it, such as agent and project.
	Slots, Offered client.Slots
	// Binding identifies the exact call.
	Binding string
	// Typed is set if a person, not an agent, reads the verdict's reason.
	Typed bool
	// Lowerable, if set, names a slot that approvers may lower. The caller must then obey [Verdict.LoweredTo].
	Lowerable string
	// OnStep, if set, is told of each pending state, possibly from several goroutines.
	OnStep func(client.Step) `json:"-"`

	// hits are what it asks about. pushFinding, such as [client.PushForce], is set if that includes a push.
	hits        []hit
	pushFinding string

	refusesBreakGlass bool

	requester string
	waitUntil time.Time
	progress  func(question string, r client.Result)
	// recheck, if set, must pass between the approval and its use.
	recheck func(context.Context) error
	// marker, if set, names the marker to leave for the pre-push hook.
	marker string
	// awaitsLock makes it wait for an earlier hook, whose caller has gone, to unlock the same pending call.
	awaitsLock bool
}
