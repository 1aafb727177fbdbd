package gate

import (
	"context"
	"slices"

	"assent/approval/policy"
	"assent/gate/rule"
)

// hintRule asks about a tool that its own server marks as destructive.
const hintRule = "tools/destructive-hint"

// A ProxiedTool is what the MCP proxy knows of a tool, and a hook does not.
type ProxiedTool struct {
	// Server is the server's name for rules, and Name the server's own name for the tool.
	Server, Name string
	// Address tells apart servers with the same name. It may contain secrets, and is only ever hashed.
	Address string
	// Destructive is the server's destructiveHint.
	Destructive bool
}

// FullName returns the name by which rules and cards know the tool.
func (t ProxiedTool) FullName() string { return "mcp__" + t.Server + "__" + t.Name }

// Passes reports whether no rule asks about a call or denies it. It never waits for people, and
// counts no spending. If it is false, [Gate.Decide] has the verdict.
func (g *Gate) Passes(ctx context.Context, call Call) bool {
	j, err := g.judge(ctx, call, g.knownRules)
	return err == nil && len(j.hits) == 0
}

// withHint adds the hint's rule to the packs' matches, as the last rule of its pack.
func withHint(matches []rule.Match, j *judgement, op *operation) []rule.Match {
	pack, isTheTool := packOf(hintRule), op.index < 0
	if j.call.Proxied == nil || !j.call.Proxied.Destructive || !isTheTool || op.writesAllowed || j.host.Packs[pack] == "" ||
		slices.ContainsFunc(matches, func(m rule.Match) bool { return packOf(m.Rule.ID) == pack }) {
		return matches
	}
	hint, _ := policy.PackRule(hintRule)
	return append(matches, rule.Match{Rule: hint, Definite: true})
}

func (h hit) isHint() bool { return h.source == packSource && h.Rule.ID == hintRule }
