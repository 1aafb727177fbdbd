package rule

import (
	"slices"
	"strings"

	"assent/approval/policy/pattern"
	"assent/gate/shell"
)

// matches applies every part of a pattern but its program. If the arguments can be parsed in several ways, any one may
// match, unless exact is set: an exception must not depend on a guess.
func (c *invocation) matches(p pattern.Pattern, exact bool) certainty {
	c.parse()
	found := yes
	for _, v := range p.Variables {
		value, assigned := c.assigned(v.Name)
		found = min(found, certain(assigned), textMatches(v.Value, value, exact))
	}
	for _, f := range p.Flags {
		if f.Negated {
			found = min(found, c.lacksFlag(f, exact))
		} else {
			found = min(found, c.givesFlag(f, exact))
		}
	}
	if found == no {
		return no
	}
	return min(found, wordsMatch(p, c.words, exact))
}

func (c *invocation) lacksFlag(want pattern.Flag, exact bool) certainty {
	if exact {
		return yes - c.givesFlag(want, false)
	}
	return certain(c.givesFlag(want, true) != yes)
}

// givesFlag matches the flag's last use if exact is set, and otherwise any use.
func (c *invocation) givesFlag(want pattern.Flag, exact bool) (found certainty) {
	for _, f := range c.flags {
		this := no
		switch opposite, negative := strings.CutPrefix(f.name, "no-"); {
		case f.is(want.Names) && f.guessed && exact:
			continue
		case f.is(want.Names) && want.Value == "":
			this = c.switchedOn(f, exact)
		case f.is(want.Names) && f.value != nil:
			this = textMatches(want.Value, *f.value, exact)
		case f.is(want.Names), negative && flag{name: opposite}.is(want.Names):
		default:
			continue
		}
		if exact {
			found = this
		}
		found = max(found, this)
	}
	return found
}

// switchedOn is no for --force=false. Some programs also take --force false.
func (c *invocation) switchedOn(f flag, exact bool) certainty {
	const off = pattern.Choice("false|f|0|no|none|off")
	switch {
	case f.value == nil || f.is(c.usage.Valued):
		return yes
	case f.attached && !f.value.Literal:
		return maybe
	case f.attached:
		return certain(!off.Matches(f.value.Text))
	}
	return certain(!exact || f.value.Text != "false")
}

func sameFlag(pat, name string) bool {
	pat = strings.TrimLeft(pat, "-")
	if strings.Contains(pat, "*") {
		return pattern.Choice(pat).Matches(name)
	}
	return pat == name || len(name) > 1 && strings.EqualFold(pat, name)
}

// textMatches takes "delete-$WHAT" for a match of "delete-*", and "$VERB" for a possible match of anything.
func textMatches(want pattern.Choice, w shell.Word, exact bool) certainty {
	if want == "*" || (w.Literal || !exact) && want.Matches(w.Text) {
		return yes
	}
	if w.Literal {
		return no
	}
	known := w.Text[:max(strings.IndexAny(w.Text, "$`*?[{(<~%"), 0)]
	return min(maybe, certain(want.MayBegin(known)))
}

// wordsMatch tries every way to parse the operands at once: reached[i] is how well the operands so far match the
// pattern's first i words.
func wordsMatch(p pattern.Pattern, operands []operand, exact bool) certainty {
	last := len(p.Words)
	reached := make([]certainty, last+1)
	reached[0] = yes
	for _, arg := range operands {
		if p.Closed && (exact || !arg.mayBeValue) {
			reached[last] = no
		}
		for i, want := range slices.Backward(p.Words) {
			if reached[i] == no {
				continue
			}
			// One unknown argument may stand for a word. Two would make `python $A $B` match anything.
			if this := wordMatches(want, arg, exact); this == yes || reached[i] == yes {
				reached[i+1] = max(reached[i+1], min(reached[i], this))
			}
			if !want.Deep && (exact || !arg.mayBeValue) {
				reached[i] = no
			}
		}
	}
	return reached[last]
}

func wordMatches(want pattern.Operand, arg operand, exact bool) certainty {
	found := textMatches(want.Choice, arg.Word, exact)
	switch {
	case exact && arg.mayBeValue && want.Choice != "*":
		return no
	case want.Negated:
		return yes - found
	case found == maybe && (want.Deep || arg.mayBeValue): // far more likely a name or a value than a subcommand
		return no
	}
	return found
}

// stdinMatches tries the whole text, and each line.
func (c *invocation) stdinMatches(want pattern.Choice) certainty {
	if c.Command.Stdin == nil {
		return no
	}
	for line := range strings.Lines(c.Command.Stdin.Text) {
		if want.Matches(strings.TrimSpace(line)) {
			return yes
		}
	}
	return textMatches(want, *c.Command.Stdin, false)
}
