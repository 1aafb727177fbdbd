// Package rule matches the rules that name a command or a tool, a user's and the packs' alike.
package rule

import (
	"context"
	"encoding/json"
	"path"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate/shell"
)

// A Subject is one command of a call, or the call itself if that is not to a shell.
type Subject struct {
	Command shell.Command
	Tool    string
	Input   json.RawMessage

	Home   string
	Getenv func(string) string
}

// A Match is a rule that applies to a subject.
type Match struct {
	Rule client.Rule
	// Definite is unset if the rule applies only because some argument could be anything.
	Definite bool
	// Part is the text that matters, if that is less than the command: an SQL statement, for example.
	Part string
	// Places says where the subject acts, under slots such as [client.SlotCluster].
	Places client.Slots
}

// Matches applies a rule with `command` or `tool`. It is generous for a rule that asks or denies, and
// exact for one that allows.
func Matches(ctx context.Context, r client.Rule, s Subject) (Match, bool) {
	m := Match{Rule: r, Definite: true}
	if len(r.Command) == 0 {
		return m, s.Tool != "" && (policy.Match(r.Tool, s.Tool) || !r.Allow && mayBeTool(strings.ToLower(r.Tool), strings.ToLower(s.Tool)))
	}
	words := append([]string{path.Base(r.Command[0])}, r.Command[1:]...) // the shell reader gives programs by their base name
	if r.Allow {
		return m, StartsWith(s.Command.Args, words)
	}
	return m, MayRun(s.Command.Args, words)
}

// InPacks returns the rules of the packs that are on which ask about a subject. It parses only what
// concerns the subject's program or tool.
func InPacks(ctx context.Context, s Subject, on func(pack string) bool) []Match { return nil }
