package rule

import (
	"context"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/policy/pattern"
)

// InPacks returns the rule that asks about a subject from each pack that is on: its first definite
// match, or else its first. It parses only rules whose words the subject has.
func InPacks(ctx context.Context, s Subject, on func(pack string) bool) (matches []Match) {
	c := &invocation{Subject: s}
	if c.program() == "" {
		if c.parsed, c.words = true, mcpWords(s.Tool); c.words == nil {
			return nil
		}
	}
	for _, pack := range policy.PackNames() {
		if !on(pack) {
			continue
		}
		if m, ok := c.inPack(ctx, policy.IndexOf(pack)); ok {
			matches = append(matches, m)
		}
	}
	return matches
}

func (c *invocation) inPack(ctx context.Context, index *policy.PackIndex) (first Match, found bool) {
	for _, entry := range index.Rules {
		if !c.mayConcern(entry) {
			continue
		}
		r := entry.Rule()
		r.Usage = index.Shared(c.program()).UsageOf(c.program(), r.Usage)
		if m, ok := Matches(ctx, r, c.Subject); ok && m.Definite {
			return m, true
		} else if ok && !found {
			first, found = m, true
		}
	}
	return first, found
}

// mayConcern is true of every rule that could match, and of few others.
func (c *invocation) mayConcern(entry *policy.PackEntry) bool {
	program := c.program()
	if program == "" {
		return c.nameMatches(entry.MCP, false) != no
	}
	return slices.ContainsFunc(entry.Match, func(text string) bool {
		programs := programsOf(text)
		return programs.Matches(program) && c.mayMatch(text) && (programs != "*" || !isKnown(program))
	})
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

func (c *invocation) mayHaveWord(want pattern.Word) bool {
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

// programsOf finds a pattern's program without parsing the rest.
func programsOf(text string) pattern.Choice {
	first, rest, _ := strings.Cut(text, " ")
	if strings.Contains(first, "=") {
		return programsOf(rest)
	}
	return pattern.Choice(first)
}

// isKnown reports whether any pack names a program, even one that is off. In a pack, the program *
// stands for the others.
func isKnown(program string) bool {
	names := func(text string) bool { return programsOf(text) != "*" && programsOf(text).Matches(program) }
	return slices.ContainsFunc(policy.PackNames(), func(pack string) bool {
		index := policy.IndexOf(pack)
		return index.Describes(program) || slices.ContainsFunc(index.Rules, func(e *policy.PackEntry) bool { return slices.ContainsFunc(e.Match, names) })
	})
}

// takesValue reports whether a pack knows that a program's flag takes a value.
func takesValue(program, name string) bool {
	return slices.ContainsFunc(policy.PackNames(), func(pack string) bool {
		index := policy.IndexOf(pack)
		return index.Describes(program) && slices.Contains(index.Shared(program).UsageOf(program, client.Usage{}).Valued, name)
	})
}
