package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"assent/gate/shell/justfile"
)

// justNoop has the options with which just runs no recipe.
const justNoop = "n l s e h V dry-run list show summary dump evaluate variables edit init fmt choose help version groups completions changelog man usage"

func (r *reader) just(args []word) {
	args = slices.Clone(args)
	for i := 0; i+2 < len(args); i++ {
		if args[i].Text == "--set" {
			args = slices.Replace(args, i, i+3, concat(literal("--set="), args[i+1], literal("="), args[i+2]))
		}
	}
	opts, rest := parseLeading(args, "f d E justfile working-directory shell shell-arg color dotenv-path dotenv-filename")
	if opts.has(justNoop) {
		return
	}
	call := justfile.Invocation{Load: r.load, InEnvironment: r.inEnvironment, Spend: r.spend, From: r.onDisk(literal("."))}
	for _, arg := range slices.Concat(opts.values("set"), rest) {
		call.Args = append(call.Args, arg.guess)
		if !arg.Literal && !strings.Contains(arg.guess, placeholder) {
			call.Args[len(call.Args)-1] = placeholder
		}
	}
	if files := opts.values("f justfile"); len(files) > 0 {
		call.File = r.onDisk(files[0])
	} else {
		call.File = r.nearest("justfile", "Justfile", ".justfile", "JUSTFILE")
	}
	if call.File == "" {
		return
	}
	call.Dir = path.Dir(call.File)
	for _, dir := range opts.values("d working-directory") {
		call.Dir = r.onDisk(dir)
	}
	first, _ := shift(slices.DeleteFunc(slices.Clone(rest), func(w word) bool { return strings.Contains(w.Text, "=") }))
	r.inScript(strings.TrimSpace("just "+first.Text), func() {
		r.newShell()
		for _, c := range justfile.Commands(call) {
			r.recipeLine(c.Env, func() { r.justCommand(c, first.Text) })
		}
	})
}

func (r *reader) justCommand(c justfile.RecipeLine, asked string) {
	if c.Recipe != asked {
		r.frame.via = append(slices.Clip(r.frame.via), "just "+c.Recipe)
	}
	r.chdir(fromMarked(cmp.Or(c.Dir, placeholder)))
	var params []word
	for _, arg := range c.Args {
		params = append(params, fromMarked(arg))
	}
	r.scope.set("@", params...)
	if len(c.Interpreter) == 0 {
		r.script(c.Script)
		return
	}
	r.frame.stdin = new(literal(c.Script))
	r.run(slices.Concat(literals(c.Interpreter...), literals("/dev/stdin"), params))
}
