package makefile

import (
	"path"
	"strings"

	"assent/internal/secret"
)

// unknown marks text that is only known at run time. It is followed by the equivalent shell expansion.
const unknown = "\x00"

func isKnown(text string) bool { return !strings.Contains(text, unknown) }

func unknownValue(name string) string {
	if strings.Trim(strings.ToUpper(name), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") != "" || name == "" {
		name = "computed"
	}
	return unknown + "${" + name + "}"
}

type variable struct {
	value  string
	simple bool // the value is expanded already
	fixed  bool // it is from the command line, so that only "override" changes it
}

func (e *evaluator) set(name string, v variable) {
	if !e.vars[name].fixed || v.fixed {
		e.Spend(len(v.value) / 64)
		e.vars[name] = v
	}
}

// assignment applies a line if it is one.
func (e *evaluator) assignment(line string, fixed bool) bool {
	equals := indexOutside(line, "=")
	if equals < 0 {
		return false
	}
	left := strings.TrimRight(line[:equals], ":+?!")
	operator, value := line[len(left):equals], strings.TrimLeft(line[equals+1:], " \t")
	words := strings.Fields(e.expand(left))
	if len(words) == 0 || indexOutside(left, ":") >= 0 {
		return false
	}
	name := words[len(words)-1]
	for _, modifier := range words[:len(words)-1] {
		if fixed = fixed || modifier == "override"; modifier == "export" {
			e.exports = append(e.exports, name)
		}
	}
	old, defined := e.vars[name]
	_, _, inherited := e.InEnvironment(name)
	v := variable{value: value, fixed: fixed}
	switch {
	case operator == "?" && (defined || inherited):
		return true
	case operator == "!":
		v.value, v.simple = e.expand("$(shell "+value+")"), true
	case operator == "+" && old.simple:
		v.value, v.simple = strings.TrimPrefix(old.value+" "+e.expand(value), " "), true
	case operator == "+":
		v.value = strings.TrimPrefix(old.value+" "+value, " ")
	case strings.HasPrefix(operator, ":"):
		v.value, v.simple = e.expand(value), true
	}
	e.set(name, v)
	return true
}

func (e *evaluator) value(name string) string {
	v, defined := e.vars[name]
	switch {
	case defined && secret.IsField(name, v.value):
		return unknownValue(name)
	case defined && v.simple:
		return v.value
	case defined:
		return e.expand(v.value)
	case name == "@D" || name == "<D":
		return path.Dir(e.value(name[:1]))
	case name == "@F" || name == "<F":
		return path.Base(e.value(name[:1]))
	}
	value, known, set := e.InEnvironment(name)
	if set && !known || !set && e.incomplete || !isKnown(name) {
		return unknownValue(name)
	}
	return value
}

func (e *evaluator) expand(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	defer e.descend()()
	e.Spend(len(text) / 64)
	var out strings.Builder
	for {
		before, after, ok := strings.Cut(text, "$")
		out.WriteString(before)
		if !ok || after == "" {
			return out.String()
		}
		value, length := "$", 1
		switch after[0] {
		case '$':
		case '(', '{':
			end := closing(after)
			value, length = e.reference(after[1:end]), min(end+1, len(after))
		default:
			value = e.value(after[:1])
		}
		e.Spend(1 + len(value)/64)
		out.WriteString(value)
		text = after[length:]
	}
}

// closing finds the bracket that matches the one at the start of text, or else the end.
func closing(text string) int {
	opener, closer, depth := text[0], byte(')'), 0
	if opener == '{' {
		closer = '}'
	}
	for i := range len(text) {
		switch text[i] {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// reference expands what stands between $( and ).
func (e *evaluator) reference(text string) string {
	if i := indexOutside(text, " \t"); i > 0 && !strings.ContainsAny(text[:i], ":$") {
		return e.function(text[:i], strings.TrimLeft(text[i:], " \t"))
	}
	name, replacement, _ := strings.Cut(e.expand(text), ":")
	from, to, ok := strings.Cut(replacement, "=")
	if !ok {
		return e.value(name)
	}
	if !strings.Contains(from, "%") {
		from, to = "%"+from, "%"+to
	}
	return e.textFunction("patsubst", []string{from, to, e.value(name)})
}

// arguments splits text at commas, into at most n parts.
func arguments(text string, n int) (args []string) {
	for len(args) < n-1 {
		i := indexOutside(text, ",")
		if i < 0 {
			break
		}
		args, text = append(args, text[:i]), text[i+1:]
	}
	return append(args, text)
}
