package shell

import (
	"slices"
	"strings"

	"assent/gate/shell/makefile"
)

func (r *reader) makeProgram(args []word) {
	opts, rest := parseAnywhere(withoutJobCounts(args), "C f I o W E directory file makefile include-dir old-file assume-old what-if new-file assume-new eval")
	if opts.has("n q t v h just-print dry-run recon question touch version help") {
		return
	}
	for _, dir := range opts.values("C directory") {
		r.chdir(dir)
	}
	call := makefile.Invocation{Dir: r.onDisk(literal(".")), InEnvironment: r.inEnvironment, Spend: r.spend}
	call.Load = func(name string) (string, bool) { return r.load(r.onDisk(literal(name))) }
	for _, file := range opts.values("f file makefile") {
		call.Files = append(call.Files, file.known())
	}
	usual := []string{"GNUmakefile", "makefile", "Makefile"}
	if i := slices.IndexFunc(usual, func(name string) bool { _, ok := call.Load(name); return ok }); i >= 0 && len(call.Files) == 0 {
		call.Files = usual[i : i+1]
	}
	overrides := makeOperands(&call, slices.Concat(r.frame.makeVars, rest))
	if call.Dir == "" || len(call.Files) == 0 {
		return
	}
	r.inScript(strings.Join(append([]string{"make"}, call.Goals...), " "), func() {
		r.newShell()
		r.exports(overrides)
		r.frame.makeVars = overrides
		for _, c := range makefile.Commands(call) {
			r.recipeLine(c.Env, func() {
				if !slices.Contains(call.Goals, c.Target) {
					r.frame.via = append(slices.Clip(r.frame.via), "make "+c.Target)
				}
				r.script(c.Script)
			})
		}
	})
}

// makeOperands sorts operands into goals and assignments, and returns the assignments.
func makeOperands(call *makefile.Invocation, operands []word) (assignments []word) {
	for _, arg := range operands {
		name, value, ok := arg.cut()
		switch {
		case !ok:
			call.Goals = append(call.Goals, arg.Text)
			continue
		case value.Literal:
			call.Assignments = append(call.Assignments, arg.Text)
		default:
			call.Assignments = append(call.Assignments, name)
		}
		assignments = append(assignments, arg)
	}
	return assignments
}

// withoutJobCounts drops the optional value of -j and -l.
func withoutJobCounts(args []word) (rest []word) {
	for i, arg := range args {
		if i == 0 || !among(args[i-1].Text, "-j -l --jobs") || arg.Literal && strings.Trim(arg.Text, "0123456789.") != "" {
			rest = append(rest, arg)
		}
	}
	return rest
}

// inEnvironment returns the value of an environment variable for a program that starts at this point.
func (r *reader) inEnvironment(name string) (value string, known, set bool) {
	if v := r.scope.vars[name]; v != nil && v.exported || name == "HOME" {
		w := r.value(name)
		return w.known(), w.Literal, true
	}
	return "", false, r.env.Getenv(name) != ""
}

// recipeLine calls read in a subshell that exports env. Each item is NAME=value, or NAME if the value is unknown.
func (r *reader) recipeLine(env []string, read func()) {
	r.subshell(func() {
		for _, variable := range env {
			if name, value, known := strings.Cut(variable, "="); known {
				r.scope.export(name, literal(value))
			} else {
				r.scope.export(name, unknown("$"+name))
			}
		}
		read()
	})
}
