package rule

import (
	"context"
	"slices"
	"strings"
	"sync"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/policy/pattern"
)

// InPacks returns, for each enabled pack, the rule that matches a subject: the first definite match, or else the first
// possible one. It parses only the rules whose words occur in the subject.
func InPacks(ctx context.Context, s Subject, on func(pack string) bool) (matches []Match) {
	c := &invocation{Subject: s}
	if c.program() == "" && mcpWords(s.Tool) == nil {
		return nil
	}
	for _, pack := range policy.PackNames() {
		if !on(pack) {
			continue
		}
		if m, ok := c.inPack(ctx, pack); ok {
			matches = append(matches, m)
		}
	}
	return matches
}

func (c *invocation) inPack(ctx context.Context, pack string) (first Match, found bool) {
	for _, entry := range c.candidates(pack) {
		r := entry.Rule()
		r.Usage = policy.IndexOf(pack).Shared(c.program()).UsageOf(c.program(), r.Usage)
		if m, ok := Matches(ctx, r, c.Subject); ok && m.Definite {
			return m, true
		} else if ok && !found {
			first, found = m, true
		}
	}
	return first, found
}

// candidates returns every rule of a pack that could match, and few others.
func (c *invocation) candidates(pack string) (entries []*policy.PackEntry) {
	index, program := policy.IndexOf(pack), c.program()
	if program == "" {
		return c.toolCandidates(pack)
	}
	if pack == generalPack {
		if isKnown(program) {
			return nil
		}
		program = "*"
	}
	for _, entry := range index.Naming(program) {
		if slices.ContainsFunc(entry.Patterns, c.mayMatch) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// byTool remembers the candidates for a pack and a tool's name, since the MCP proxy sees the same few tools again and again.
var byTool sync.Map

func (c *invocation) toolCandidates(pack string) []*policy.PackEntry {
	key := [2]string{pack, c.Tool}
	if entries, found := byTool.Load(key); found {
		return entries.([]*policy.PackEntry)
	}
	entries := slices.DeleteFunc(policy.IndexOf(pack).ForTools(), func(e *policy.PackEntry) bool { return c.nameMatches(e.Patterns, false) == no })
	byTool.Store(key, entries)
	return entries
}

// mayMatch checks that each word and flag of a pattern is somewhere among the arguments, since it is
// not yet known which flags take values.
func (c *invocation) mayMatch(text string) bool {
	p, _ := pattern.Command(text)
	for _, want := range p.Words {
		if !want.Negated && !c.mayHaveWord(want) {
			return false
		}
	}
	return !slices.ContainsFunc(p.Flags, func(want pattern.Flag) bool { return !want.Negated && !c.mayHaveFlag(want) })
}

func (c *invocation) mayHaveWord(want pattern.Operand) bool {
	for _, arg := range c.Command.Args[1:] {
		if wordMatches(want, operand{Word: arg}, false) != no {
			return true
		}
	}
	return false
}

func (c *invocation) mayHaveFlag(want pattern.Flag) bool {
	for _, arg := range c.Command.Args[1:] {
		given, _, _ := strings.Cut(strings.TrimLeft(arg.Text, "-"), "=")
		if isOption(arg.Text) && slices.ContainsFunc(want.Names, func(name string) bool {
			return sameFlag(name, given) || len(name) == 2 && strings.Contains(given, name[1:])
		}) {
			return true
		}
	}
	return false
}

// generalPack has the rules for programs that no pack names.
const generalPack = "general"

// isKnown reports whether any pack names a program, even one that is off.
func isKnown(program string) bool {
	return policy.IndexOf(generalPack).Describes(program) || slices.ContainsFunc(policy.PackNames(), func(pack string) bool {
		index := policy.IndexOf(pack)
		return len(index.Naming(program)) > 0 || index.Describes(program)
	})
}

// takesValue reports whether a pack knows that a program's flag takes a value.
func takesValue(program, name string) bool {
	return slices.ContainsFunc(policy.PackNames(), func(pack string) bool {
		index := policy.IndexOf(pack)
		return index.Describes(program) && slices.Contains(index.Shared(program).UsageOf(program, client.Usage{}).Valued, name)
	})
}
