package gate

import (
	"context"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/rule"
	"assent/gate/shell"
)

// matchesCommand judges a call or one of its commands, apart from the files that it writes. Like
// matchesWrite, it counts a possible match for a rule that asks or denies, and only a certain one for a rule that allows.
func (g *Gate) matchesCommand(ctx context.Context, r client.Rule, j *judgement, op *operation) (rule.Match, bool) {
	m, c := rule.Match{Rule: r, Definite: true}, op.command
	switch {
	case r.Detect == "gate-settings":
		return m, g.administers(c.Args) || !r.Allow && g.readsHostData(j.call, op)
	case r.Detect != "":
		return m, g.detects(r, j.root, c)
	case rule.Handles(r):
		m, ok := rule.Matches(ctx, r, g.subject(j, op))
		return m, ok && (m.Definite || len(c.Via) == 0)
	case len(r.SlashCommands) > 0:
		return m, slices.ContainsFunc(r.SlashCommands, j.call.starts)
	case r.Path != "":
		return m, false
	}
	return m, !r.Allow // a kind of rule from a newer host
}

func (g *Gate) subject(j *judgement, op *operation) rule.Subject {
	return rule.Subject{
		Command: op.command, Earlier: op.earlier, Tool: j.call.Tool, Input: j.call.Input,
		Home: g.cfg.Home, Project: j.root, Getenv: g.cfg.Getenv,
	}
}

// detects applies a detector that looks only at a command's words. The two that can never be certain do not
// look inside the project's scripts.
func (g *Gate) detects(r client.Rule, root string, c shell.Command) bool {
	switch r.Detect {
	case "git-push":
		return c.Push != nil
	case "recursive-delete":
		return c.Deletes && len(c.Via) == 0 && !isExcepted(c, root, r.ExceptPaths)
	case "opaque-command":
		return c.Opaque != "" && len(c.Via) == 0
	}
	return !r.Allow && !strings.Contains(r.Detect, "/") // from a newer host, unless it names a kind of loss
}

// matchesWrite judges one written file. It must not go through the command's arguments, which may be as many as its files.
func (g *Gate) matchesWrite(r client.Rule, root string, d activity) bool {
	if r.Path == "" {
		return r.Detect == "gate-settings" && g.isSetting(d)
	}
	return g.pathMatches(r, root, d.path) || !r.Allow && d.removes() && within(d.path, g.fixedPart(r.Path, root))
}

func (c Call) starts(name string) bool {
	return isSlash(c.Slash, name) || slices.ContainsFunc(c.Mentions, func(skill string) bool { return isSlash(skill, name) })
}

// isSlash finds cycle in a plugin's "tools:cycle" too.
func isSlash(started, name string) bool {
	started, name = strings.ToLower(started), strings.ToLower(strings.TrimPrefix(name, "/"))
	return started == name || strings.HasSuffix(started, ":"+name)
}
