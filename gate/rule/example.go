package rule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
)

// ToolExample splits an example that is a tool call, such as `mcp__shop__refund {"order": 7}`. An MCP
// tool needs no input. For a shell script ok is unset.
func ToolExample(example string) (tool string, input json.RawMessage, ok bool) {
	tool, rest, _ := strings.Cut(strings.TrimSpace(example), " ")
	if rest == "" && mcpWords(tool) != nil {
		rest = "{}"
	}
	return tool, json.RawMessage(rest), strings.HasPrefix(rest, "{") && json.Valid([]byte(rest))
}

// CheckExamples judges each rule's examples by these rules alone, and runs none of them. The rule
// itself must stop an example under `ask`; if it is one that allows, another must.
func CheckExamples(ctx context.Context, rules []client.Rule, env shell.Env) error {
	var faults []error
	for _, r := range rules {
		for _, example := range r.Examples.Ask {
			switch ids := stoppedBy(ctx, rules, example, env); {
			case len(ids) == 0:
				faults = append(faults, fmt.Errorf("rule %q: the example %q passes, but is listed under `ask`", r.ID, shell.MaskText(example)))
			case !r.Allow && !slices.Contains(ids, r.ID):
				faults = append(faults, fmt.Errorf("rule %q: the example %q is stopped by rule %q instead", r.ID, shell.MaskText(example), ids[0]))
			}
		}
		for _, example := range r.Examples.Pass {
			if ids := stoppedBy(ctx, rules, example, env); len(ids) > 0 {
				faults = append(faults, fmt.Errorf("rule %q: the example %q is stopped by rule %q, but is listed under `pass`", r.ID, shell.MaskText(example), ids[0]))
			}
		}
	}
	return errors.Join(faults...)
}

func stoppedBy(ctx context.Context, rules []client.Rule, example string, env shell.Env) (ids []string) {
	s := Subject{Tool: "Bash", Home: env.Home, Project: env.Dir, Getenv: env.Getenv}
	commands := []shell.Command{{}}
	if tool, input, ok := ToolExample(example); ok {
		s.Tool, s.Input = tool, input
	} else {
		commands = shell.Read(example, env)
	}
	for i, command := range commands {
		s.Command, s.Earlier = command, commands[:i]
		first := slices.IndexFunc(rules, func(r client.Rule) bool {
			m, ok := Matches(ctx, r, s)
			return ok && (m.Definite || len(command.Via) == 0)
		})
		if first >= 0 && !rules[first].Allow {
			ids = append(ids, rules[first].ID)
		}
	}
	return ids
}
