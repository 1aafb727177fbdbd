package shell

import (
	"slices"
	"strings"
)

// run reads one program with its arguments, and whatever that program runs in turn.
func (r *reader) run(argv []word) {
	if len(argv) == 0 {
		return
	}
	name, ok := argv[0].program()
	if !ok {
		if tool := r.toolNamedBy(argv[0]); tool != nil {
			defer r.enter()()
			r.frame.indirect = true
			r.run(slices.Concat(tool, argv[1:]))
			return
		}
		r.add(argv).Opaque = "the program " + truncate(argv[0].Text) + " is only known once it has started"
		return
	}
	defer r.enter()()
	r.frame.indirect = r.frame.indirect || !argv[0].Literal
	args := argv[1:]
	if sub, ok := strings.CutPrefix(name, "git-"); ok && among(sub, "push send-pack http-push subtree submodule") {
		name, args = "git", slices.Concat(literals(sub), args)
	}
	if name == "git" {
		r.git(args)
		return
	}
	c := r.add(slices.Concat(literals(name), args))
	c.Writes = r.paths(written(name, args)...)
	if r.deletion(c, name, args) || r.builtin(name, args) {
		return
	}
	if among(name, "command builtin") {
		if opts, rest := parseLeading(args, ""); !opts.has("v V") {
			r.run(rest)
		}
		return
	}
	r.subshell(func() { r.child(name, argv[0], args) })
}

// child reads what a program starts.
func (r *reader) child(name string, program word, args []word) {
	switch {
	case among(name, shells):
		r.shell(args)
	case among(name, "pwsh powershell"):
		r.powerShellProgram(args)
	case name == "cmd":
		r.cmdProgram(args)
	case name == "tee":
		opts, files := parseAnywhere(args, "")
		for _, file := range files {
			if r.frame.stdin != nil {
				r.save(file, *r.frame.stdin, opts.has("a append"))
			}
		}
	case among(name, "curl wget"):
		for _, file := range written(name, args) {
			r.save(file, unknown(file.Text), false)
		}
	case r.wrapper(name, args), r.launcher(name, args), r.runner(name, args), r.interpreter(name, args):
	case strings.Contains(program.Text, "/"):
		r.executable(program, args)
	}
}

const shells = "sh bash zsh dash ash ksh mksh fish csh tcsh rbash"

// shell reads a new shell's script: its -c argument, a file that this script wrote, or its input.
func (r *reader) shell(args []word) {
	args = slices.Clone(args)
	for i, arg := range args { // +e and +o are parsed as -e and -o are, but +n is no dry run
		if arg.Literal && strings.HasPrefix(arg.Text, "+") {
			args[i] = literal("-" + strings.ReplaceAll(arg.Text[1:], "n", "e"))
		}
	}
	opts, rest := parseLeading(args, "o O rcfile init-file")
	if opts.has("n version help") {
		return
	}
	r.newShell()
	first, params := shift(rest)
	switch {
	case opts.has("c command"):
		r.scope.set("0", literal("sh"))
		if len(params) > 0 {
			r.scope.set("0", params[0])
		}
		r.scope.set("@", tail(params)...)
		r.code(first)
	case opts.has("s") || len(rest) == 0:
		r.scope.set("@", rest...)
		r.runFile(literal("-"))
	case first.splits && len(params) > 0 && hidesOptions(rest[:1]):
		r.opaque("the shell's options are only known once it has started")
	default:
		r.scope.set("@", params...)
		r.runFile(first)
	}
}

// newShell forgets the variables that a child may not inherit.
func (r *reader) newShell() {
	for name, v := range r.scope.vars {
		if !v.exported {
			r.scope.forget(name)
		}
	}
	delete(r.scope.vars, "IFS")
}

// shellCode reads words that a program joins and hands to a shell.
func (r *reader) shellCode(words ...word) {
	r.subshell(func() {
		r.newShell()
		r.code(join(words, " "))
	})
}

// truncate truncates text for use in a message.
func truncate(text string) string {
	const most = 60
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
