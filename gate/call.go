package gate

import (
	"context"
	"encoding/json"

	"assent/approval/client"
	"assent/gate/push"
)

// A Call is something that an agent is about to do, in terms that no harness owns.
type Call struct {
	// Agent is the title of a [Profile], or empty for a user's own loop.
	Agent   string
	Session string
	// Prompt identifies what the person last typed, if the harness says so with each call. Otherwise
	// each prompt has to reach the gate as a call of its own, with Typed set.
	Prompt string
	// Dir is the working folder, and Project the folder that the harness was started in, if it says.
	Dir, Project string
	// Transcript is the file in which the harness records the conversation, if any.
	Transcript string

	// Tool is the harness's name for the tool, and Input its arguments: one JSON object.
	// Both are empty for a slash command that a person typed.
	Tool  string
	Input json.RawMessage
	// Script is what the tool hands to a shell, if it does.
	Script     string
	PowerShell bool
	// Writes holds the files that the tool itself changes, absolute or relative to Dir.
	Writes []string

	// Prelude is set if the harness can run code before Script, so that a push is asked about when git gets to it.
	Prelude *Prelude
	// reached is set, in the git shim, to what the script's pushes would send now.
	reached *reachedPush

	// Push is set, in git's own hooks, to the push that git has worked out.
	Push *push.Push
	// Requester is who asks, for a client that may say so.
	Requester string
	// Progress, if set, hears of each pending state. The gate then never refuses only to have a link shown.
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
	// Passed means that no rule holds the call, which is then the harness's own business.
	Passed
	// Approved means that people confirmed this very call, and that their approval is now spent.
	Approved
)

// A Verdict is a decision, with a reason that says what happened and what to do next.
type Verdict struct {
	Decision Decision
	Reason   string
}

// An Ask is one approval that a call needs.
type Ask struct {
	Session string
	Action  string
	// Slots holds what must reach the approver whole. Offered holds what is sent only if the action
	// declares it, such as agent and project.
	Slots, Offered client.Slots
	// Binding stands for the exact call.
	Binding string
	// Typed is set if a person, not an agent, reads the verdict's reason.
	Typed bool

	// hits are what it asks about. pushFinding, such as [client.PushForce], is set if that includes a push.
	hits        []hit
	pushFinding string

	requester string
	progress  func(question string, r client.Result)
	// recheck, if set, must pass between the approval and its use.
	recheck func(context.Context) error
	// marker, if set, names the marker to leave for the pre-push hook.
	marker string
	// patient waits for an earlier hook, whose caller has gone, to let go of its ticket.
	patient bool
}
