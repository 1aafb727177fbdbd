package justfile

import (
	"path"
	"strings"

	"assent/internal/secret"
)

// computed is an unknown value, followed by a shell expansion that stands for it in a command.
const computed = unknown + "${computed}"

// An evaluator evaluates the expressions of one run of a recipe.
type evaluator struct {
	*runner
	*module
	parameters map[string]string
}

// interpolate fills in each {{ expression }} of a recipe's line.
func (s evaluator) interpolate(line string) string {
	var out strings.Builder
	for {
		before, after, ok := strings.Cut(line, "{{")
		out.WriteString(before)
		if !ok {
			return out.String()
		}
		if rest, escaped := strings.CutPrefix(after, "{{"); escaped {
			out.WriteString("{{")
			line = rest
			continue
		}
		var inner string
		inner, line, _ = strings.Cut(after, "}}")
		t, _ := tokens(inner)
		out.WriteString(strings.NewReplacer(unknown+"$", "$", unknown, "${computed}").Replace(s.evaluate(t)))
	}
}

func (s evaluator) evaluate(t []string) string { return s.expression(&t) }

// expression evaluates the expression at the start of t, and removes it.
func (s evaluator) expression(t *[]string) string {
	defer s.descend()()
	if skip(t, "if") {
		return s.conditional(t)
	}
	value := ""
	if len(*t) > 0 && (*t)[0] != "/" {
		value = s.operand(t)
	}
	switch {
	case skip(t, "+"):
		value += s.expression(t)
	case skip(t, "/"):
		value += "/" + s.expression(t)
	}
	s.Spend(len(value) / 64)
	return value
}

func (s evaluator) conditional(t *[]string) string {
	a, operator, b := s.expression(t), take(t), s.expression(t)
	branch := func() string {
		braced := skip(t, "{")
		value := s.expression(t)
		if braced {
			skip(t, "}")
		}
		return value
	}
	yes := branch()
	skip(t, "else")
	no := branch()
	switch {
	case strings.Contains(a+b, unknown) || operator != "==" && operator != "!=":
		return computed
	case (a == b) == (operator == "=="):
		return yes
	}
	return no
}

func (s evaluator) operand(t *[]string) string {
	switch token := take(t); {
	case isString(token):
		return unquote(token)
	case token[0] == '`':
		return unknown + "$(" + unquote(token) + ")"
	case token == "(":
		value := s.expression(t)
		skip(t, ")")
		return value
	case !skip(t, "("):
		return s.variable(token)
	default:
		var args []string
		for len(*t) > 0 && !skip(t, ")") {
			args = append(args, s.expression(t))
			skip(t, ",")
		}
		return s.function(token, args)
	}
}

func (s evaluator) variable(name string) string {
	if value, ok := s.parameters[name]; ok {
		return value
	}
	value, ok := s.values[name]
	if t, defined := s.expressions[name]; !ok && !defined {
		return computed
	} else if !ok {
		value = evaluator{runner: s.runner, module: s.module}.evaluate(t)
		s.values[name] = value
	}
	if secret.IsField(name, value) { // keep the secret off any card that shows this variable in use
		return computed
	}
	return value
}

func (s evaluator) function(name string, args []string) string {
	switch {
	case name == "justfile_directory" || name == "justfile_dir":
		return path.Dir(s.File)
	case name == "justfile":
		return s.File
	case name == "invocation_directory" || name == "invocation_dir":
		return s.From
	case name == "just_executable":
		return "just"
	case name == "home_directory" || name == "home_dir":
		return s.function("env", []string{"HOME"})
	case len(args) == 0:
	case name == "env" || name == "env_var" || name == "env_var_or_default":
		if value, known, set := s.InEnvironment(args[0]); known {
			return value
		} else if !set && len(args) > 1 && s.settings["dotenv-load"] != "true" {
			return args[1]
		}
	case name == "join":
		return path.Join(args...)
	case name == "require" || name == "which":
		return args[0]
	case name == "quote" && !strings.Contains(args[0], unknown):
		return "'" + strings.ReplaceAll(args[0], "'", `'\''`) + "'"
	}
	return computed
}
