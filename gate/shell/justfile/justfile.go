// Package justfile works out which commands just would run, without running any.
package justfile

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// unknown marks text that is only known at run time.
const unknown = "\x00"

// An Invocation is one run of just. Its paths are absolute.
type Invocation struct {
	// File is the justfile, Dir is where recipes run, and From is where just was started.
	File, Dir, From string
	// Args are assignments, and then recipes with their arguments. A NUL byte in one stands for unknown text.
	Args []string
	// InEnvironment reports whether the environment has a variable, and gives its value if that is known.
	InEnvironment func(name string) (value string, known, set bool)
	Load          func(name string) (string, bool)
	// Spend is called with the cost of each step. It may panic to stop the reading.
	Spend func(steps int)
}

// A RecipeLine is one line of a recipe, or all of one that is a script.
type RecipeLine struct {
	Recipe, Script, Dir string
	// Interpreter is the program that a script names, with its arguments. It is nil for the shell.
	Interpreter []string
	// Args are the positional parameters. A NUL byte in one stands for unknown text.
	Args []string
	// Env has the NAME=value that the justfile exports, and a bare NAME where the value is unknown.
	Env []string
}

type runner struct {
	Invocation
	ran      map[string]bool
	depth    int
	commands []RecipeLine
}

// Commands lists what the call would run, in order.
func Commands(c Invocation) []RecipeLine {
	r := &runner{Invocation: c, ran: map[string]bool{}}
	root := r.module(c.File, c.Dir)
	args := c.Args
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		root.values[name] = value
	}
	if len(args) == 0 {
		args = []string{""}
	}
	for len(args) > 0 {
		m, rec, rest := r.find(root, args)
		if rec == nil {
			return nil // just checks the whole command line before it starts
		}
		n := len(rest)
		if !slices.ContainsFunc(rec.parameters, func(p parameter) bool { return p.variadic }) {
			n = min(n, len(rec.parameters))
		}
		r.run(m, rec, rest[:n])
		args = rest[n:]
	}
	return r.commands
}

// find takes a recipe's name from the start of args, following modules. The name "" is the default recipe.
func (r *runner) find(m *module, args []string) (*module, *recipe, []string) {
	defer r.descend()()
	if len(args) == 0 || args[0] == "" {
		return m, m.first, args[min(1, len(args)):]
	}
	args = slices.Concat(strings.Split(args[0], "::"), args[1:])
	if file, ok := m.modules[args[0]]; ok {
		return r.find(r.module(file, path.Dir(file)), args[1:])
	}
	if target, ok := m.aliases[args[0]]; ok {
		return r.find(m, slices.Concat([]string{target}, args[1:]))
	}
	return m, m.recipes[args[0]], args[1:]
}

func (r *runner) run(m *module, rec *recipe, args []string) {
	key := strings.Join(append([]string{m.file, rec.name}, args...), "\n")
	if r.ran[key] {
		return
	}
	defer r.descend()()
	r.ran[key] = true
	s := evaluator{runner: r, module: m, parameters: map[string]string{}}
	positional := slices.Clone(args)
	for i, p := range rec.parameters {
		switch {
		case i >= len(args) && p.fallback != nil:
			s.parameters[p.name] = s.evaluate(p.fallback)
			positional = append(positional, s.parameters[p.name])
		case i >= len(args):
			s.parameters[p.name] = ""
		case p.variadic:
			s.parameters[p.name] = strings.Join(args[i:], " ")
		default:
			s.parameters[p.name] = args[i]
		}
	}
	s.runAll(rec.before)
	s.body(rec, positional)
	s.runAll(rec.after)
}

func (s evaluator) runAll(dependencies []dependency) {
	for _, d := range dependencies {
		var args []string
		for rest := d.args; len(rest) > 0; {
			args = append(args, s.expression(&rest))
		}
		if m, rec, _ := s.find(s.module, []string{d.name}); rec != nil {
			s.run(m, rec, args)
		}
	}
}

func (s evaluator) body(rec *recipe, args []string) {
	c := RecipeLine{Recipe: rec.name, Dir: s.directory(rec), Env: s.environment(rec), Args: args}
	var lines []string
	for _, line := range rec.body {
		lines = append(lines, s.interpolate(line))
	}
	interpreter, isScript := rec.attributes["script"]
	if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") {
		interpreter, isScript = strings.Fields(lines[0][2:]), true
	}
	if isScript {
		c.Script, c.Interpreter = strings.Join(lines, "\n"), interpreter
		s.commands = append(s.commands, c)
		return
	}
	for line := range strings.Lines(strings.ReplaceAll(strings.Join(lines, "\n"), "\\\n", "")) {
		c.Script = strings.TrimLeft(strings.TrimSpace(line), "@-")
		s.commands = append(s.commands, c)
	}
}

func (s evaluator) directory(rec *recipe) string {
	if _, ok := rec.attributes["no-cd"]; ok {
		return s.From
	}
	dir := s.dir
	for _, to := range append([]string{s.settings["working-directory"]}, rec.attributes["working-directory"]...) {
		if dir = path.Join(dir, to); path.IsAbs(to) {
			dir = to
		}
	}
	return dir
}

func (s evaluator) environment(rec *recipe) (env []string) {
	names := slices.Clone(s.exports)
	all := s.settings["export"] == "true"
	if all {
		names = slices.Sorted(maps.Keys(s.expressions))
	}
	for _, p := range rec.parameters {
		if p.exported || all {
			names = append(names, p.name)
		}
	}
	for _, name := range names {
		if value := s.variable(name); !strings.Contains(value, unknown) {
			name += "=" + value
		}
		env = append(env, name)
	}
	return env
}

// descend counts one more level of recipes, files or expressions inside one another.
func (r *runner) descend() (ascend func()) {
	r.depth++
	r.Spend(1 + r.depth/16) // the cost grows with depth, which stops a recursive definition
	return func() { r.depth-- }
}
