// Package pattern parses the patterns with which rules name commands, such as
// "curl -X|--request=DELETE". docs/reference/rules.md describes the notation.
package pattern

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// maxTerms keeps the matching of one pattern cheap.
const maxTerms = 32

// A Pattern describes a command. All its parts must match.
type Pattern struct {
	Variables []Variable
	// Program is empty in a pattern of arguments alone.
	Program Choice
	// Words describes the first arguments that are neither flags nor their values. More may follow, unless Closed.
	Words  []Operand
	Closed bool
	Flags  []Flag
}

// A Variable is one that the script sets for the command.
type Variable struct {
	Name  string
	Value Choice
}

// An Operand is one argument.
type Operand struct {
	Choice Choice
	// Negated words match any argument but the choice. Deep ones may come after any number of others.
	Negated, Deep bool
}

// A Flag is an option under any of its names, which keep their dashes.
type Flag struct {
	Names []string
	// Value is empty if the flag need only be switched on.
	Value   Choice
	Negated bool
}

// Command parses a pattern that names its program.
func Command(text string) (Pattern, error) { return parse(text, true) }

// Arguments parses a pattern of what follows the program.
func Arguments(text string) (Pattern, error) { return parse(text, false) }

func parse(text string, withProgram bool) (p Pattern, err error) {
	terms := strings.Fields(text)
	if len(terms) == 0 || len(terms) > maxTerms {
		return p, fmt.Errorf("a pattern has 1 to %d words", maxTerms)
	}
	for len(terms) > 0 && isAssignment(terms[0]) {
		name, value, _ := strings.Cut(terms[0], "=")
		p.Variables, terms = append(p.Variables, Variable{name, Choice(value)}), terms[1:]
	}
	if withProgram {
		if len(terms) == 0 || strings.ContainsAny(terms[0][:1], "-!$") || terms[0] == "..." {
			return p, errors.New("it names no program; begin with one")
		}
		if strings.Contains(terms[0], "/") {
			return p, errors.New("a program is matched by its name alone; leave out its folder")
		}
		p.Program, terms = Choice(terms[0]), terms[1:]
		if err := p.Program.Check(); err != nil {
			return p, err
		}
	}
	return p, p.addTerms(terms)
}

func (p *Pattern) addTerms(terms []string) error {
	deep := false
	for _, term := range terms {
		body, negated := strings.CutPrefix(term, "!")
		switch {
		case isFlag(body):
			flag, err := parseFlag(body)
			if err != nil {
				return err
			}
			flag.Negated = negated
			p.Flags = append(p.Flags, flag)
		case p.Closed:
			return errors.New("no word can follow $, which ends the arguments")
		case term == "...":
			deep = true
		case term == "$":
			p.Closed = true
		default:
			if err := checkWord(Choice(body)); err != nil {
				return err
			}
			p.Words, deep = append(p.Words, Operand{Choice(body), negated, deep}), false
		}
	}
	if deep {
		return errors.New("a word must follow ...; whatever comes after the last word matches anyway")
	}
	return nil
}

func checkWord(word Choice) error {
	for one := range word.All() {
		if isFlag(one) {
			return fmt.Errorf("%q mixes words and flags; give each its own pattern", word)
		}
		if strings.IndexAny(one, "–—") == 0 {
			return fmt.Errorf("%q starts with a long dash; type - or --", one)
		}
		if strings.ContainsAny(one, `"'`) {
			return fmt.Errorf("quotes in %s would be matched as text; take them out, and write * for a space", one)
		}
	}
	return word.Check()
}

func parseFlag(term string) (Flag, error) {
	names, value, valued := strings.Cut(term, "=")
	flag := Flag{Names: strings.Split(names, "|"), Value: Choice(value)}
	if slices.ContainsFunc(flag.Names, func(name string) bool { return !isFlag(name) }) {
		return flag, fmt.Errorf("%q mixes flags and words; give each its own pattern", term)
	}
	if strings.Contains(value, "|-") {
		return flag, fmt.Errorf("%q has a flag among its values; put all names first, as -X|--request=DELETE", term)
	}
	if valued {
		return flag, flag.Value.Check()
	}
	return flag, nil
}

func isFlag(term string) bool { return strings.HasPrefix(term, "-") && strings.Trim(term, "-") != "" }

// isAssignment takes only capitals for a variable's name, since dd's of=FILE is an argument.
func isAssignment(term string) bool {
	name, _, found := strings.Cut(term, "=")
	return found && name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// Covers reports whether p is certain to match every command that other does. It may miss a case,
// but never claims one wrongly.
func (p Pattern) Covers(other Pattern) bool {
	if p.Program != "" && !p.Program.Covers(other.Program) || p.Closed && (!other.Closed || len(p.Words) != len(other.Words)) {
		return false
	}
	return allCovered(p.Variables, other.Variables, Variable.covers) && allCovered(p.Flags, other.Flags, Flag.covers) &&
		wordsCover(p.Words, other.Words)
}

func allCovered[T any](wanted, given []T, covers func(T, T) bool) bool {
	return !slices.ContainsFunc(wanted, func(want T) bool {
		return !slices.ContainsFunc(given, func(have T) bool { return covers(want, have) })
	})
}

func (v Variable) covers(other Variable) bool {
	return v.Name == other.Name && v.Value.Covers(other.Value)
}

func (f Flag) covers(other Flag) bool {
	if f.Negated || other.Negated {
		return f.Negated == other.Negated && f.Value == other.Value && slices.Equal(f.Names, other.Names)
	}
	named := !slices.ContainsFunc(other.Names, func(name string) bool { return !slices.Contains(f.Names, name) })
	return named && (f.Value == other.Value || f.Value != "" && other.Value != "" && f.Value.Covers(other.Value))
}

func wordsCover(wanted, given []Operand) bool {
	for _, want := range wanted {
		i := slices.IndexFunc(given, want.covers)
		if i < 0 || !want.Deep && (i > 0 || given[0].Deep) {
			return false
		}
		given = given[i+1:]
	}
	return true
}

func (w Operand) covers(other Operand) bool {
	if w.Negated || other.Negated {
		return w.Negated == other.Negated && other.Choice.Covers(w.Choice)
	}
	return w.Choice.Covers(other.Choice)
}
