// Package rule matches the rules that name a command or a tool, a user's and the packs' alike.
package rule

import (
	"context"
	"encoding/json"
	"path"

	"assent/approval/client"
	"assent/approval/policy/pattern"
	"assent/gate/shell"
)

// A Subject is one command of a call, or the call itself if that is not to a shell.
type Subject struct {
	Command shell.Command
	// Earlier has the commands of the call that may run before this one. They may change where it acts.
	Earlier []shell.Command
	Tool    string
	Input   json.RawMessage

	Home, Project string
	Getenv        func(string) string
}

// A Match is a rule that applies to a subject.
type Match struct {
	Rule client.Rule
	// Definite is unset if the rule applies only because some argument could be anything.
	Definite bool
	// Statements has the SQL that the rule matched.
	Statements []string
	// Places says where the subject acts, under slots such as [client.SlotCluster].
	Places client.Slots
}

// A certainty says how well something matches. The minimum of several is their "and", and the maximum their "or".
type certainty int

const (
	no    certainty = iota
	maybe           // it depends on text that is not known in advance
	yes
)

func certain(matches bool) certainty {
	if matches {
		return yes
	}
	return no
}

// Handles reports whether a rule is of a kind that [Matches] applies.
func Handles(r client.Rule) bool {
	return len(r.Command)+len(r.Match)+len(r.MCP) > 0 || r.Tool != ""
}

// Matches applies a rule that has `command`, `match`, `tool` or `mcp`. A rule that asks or denies applies if it may
// match. A rule that allows applies only if it is certain to.
func Matches(ctx context.Context, r client.Rule, s Subject) (Match, bool) {
	c := &invocation{Subject: s, usage: r.Usage}
	m, found := Match{Rule: r}, c.named(r)
	if found == no || c.excepted(r.Allow) {
		return m, false
	}
	if r.Stdin != "" {
		found = min(found, c.stdinMatches(pattern.Choice(r.Stdin)))
	}
	for field, value := range r.Input {
		found = min(found, c.inputMatches(pattern.Choice(field), pattern.Choice(value), r.Allow))
	}
	if found != no && r.SQL != "" {
		var inSQL certainty
		m.Statements, inSQL = findSQL(ctx, c, pattern.Choice(r.SQL))
		found = min(found, inSQL)
	}
	if found != no && r.Where != "" {
		target := resolve(ctx, c, r.Where)
		m.Places, found = target.places, min(found, certain(!target.throwaway))
	}
	m.Definite = found == yes
	return m, m.Definite || found == maybe && !r.Allow
}

// named applies the key by which a rule names a command or a tool.
func (c *invocation) named(r client.Rule) (found certainty) {
	switch {
	case len(r.Command) > 0:
		words := append([]string{path.Base(r.Command[0])}, r.Command[1:]...) // the shell reader gives programs by their base name
		if r.Allow {
			return certain(StartsWith(c.Command.Args, words))
		}
		return mayRun(c.Command.Args, words)
	case len(r.MCP) > 0:
		return c.nameMatches(r.MCP, r.Allow)
	case r.Tool != "":
		return certain(isTool(r.Tool, c.Tool, r.Allow))
	}
	for _, text := range r.Match {
		p, err := pattern.Command(text)
		switch {
		case err != nil: // notation from a newer host
			found = max(found, maybe)
		case len(c.Command.Args) > 0 && p.Program.Matches(c.program()):
			if this := c.matches(p, r.Allow); this == yes || p.Program != "*" { // or else every `program $X` would match
				found = max(found, this)
			}
		}
	}
	return found
}

// excepted applies `unless`. An uncertain match never lets a call through: it cancels a rule that allows, but not one
// that asks or denies.
func (c *invocation) excepted(allows bool) bool {
	for _, text := range c.usage.Unless {
		p, err := pattern.Arguments(text)
		if err != nil { // notation from a newer host
			return allows
		}
		if found := c.matches(p, !allows); found == yes || allows && found == maybe {
			return true
		}
	}
	return false
}

// A target is what a command acts on. The zero value says that nothing is known of it.
type target struct {
	// places names it for the card, under slots such as [client.SlotCluster], and never has a secret.
	places client.Slots
	// throwaway is set only on evidence that it is local and disposable.
	throwaway bool
}

// resolve applies a rule's `where`. It has a case for each of [policy.Places].
func resolve(ctx context.Context, c *invocation, where string) target {
	switch where {
	case "kubernetes":
		return kubernetesTarget(ctx, c)
	case "docker":
		return dockerTarget(ctx, c)
	case "terraform":
		return terraformTarget(ctx, c)
	case "aws":
		return awsTarget(ctx, c)
	case "gcloud":
		return gcloudTarget(ctx, c)
	case "azure":
		return azureTarget(ctx, c)
	case "url":
		return urlTarget(ctx, c)
	case "database":
		return databaseTarget(ctx, c)
	case "path":
		return pathTarget(ctx, c)
	case "machine":
		return machineTarget(c)
	case "remote":
		return target{throwaway: c.Command.Host == ""}
	}
	return target{} // a place from a newer host
}
