package shell

import (
	"slices"
	"strings"
)

// ReadPowerShell is Read for PowerShell. It knows commands, strings and blocks, but no values:
// a variable is always unknown, and a push is plain only in a script without blocks.
func ReadPowerShell(script string, env Env) []Command {
	return read(env, func(r *reader) { r.windows(literal(script), powerShell) })
}

func (r *reader) windows(script word, d windowsDialect) {
	defer r.enter()()
	if len(script.Text) > maxScript {
		panic(limitError{errTooLong})
	}
	r.spend(len(script.Text) / 64)
	if !script.Literal {
		r.opaque("it runs text that is only known once it has started")
		return
	}
	r.frame.indirect = r.frame.indirect || strings.ContainsAny(script.Text, "{(") || strings.Contains(strings.ToLower(script.Text), "$env:")
	l := lexer{r: r, windowsDialect: d, text: script.Text}
	l.statements(0)
}

func (r *reader) powerShellProgram(args []word) {
	for len(args) > 0 {
		arg, rest := shift(args)
		switch {
		case abbreviates(arg, "command") && len(rest) > 0 && rest[0].Text == "-":
			args = nil
		case abbreviates(arg, "command"):
			r.windows(join(rest, " "), powerShell)
			return
		case abbreviates(arg, "encodedcommand"), strings.EqualFold(arg.Text, "-ec"):
			r.opaque("its PowerShell script is encoded")
			return
		case abbreviates(arg, "file"), strings.HasSuffix(strings.ToLower(arg.Text), ".ps1"):
			return
		case abbreviates(arg, "executionpolicy workingdirectory windowstyle outputformat inputformat ep wd"):
			args = tail(rest)
			r.frame.indirect = true
		case isOption(arg):
			args = rest
		default:
			r.windows(join(args, " "), powerShell)
			return
		}
	}
	if stdin := r.contents(literal("-")); stdin != nil {
		r.frame.stdin = nil
		r.windows(*stdin, powerShell)
	}
}

func (r *reader) cmdProgram(args []word) {
	if i := slices.IndexFunc(args, func(w word) bool { return among(strings.ToLower(w.Text), "/c /k //c") }); i >= 0 {
		r.frame.indirect = true
		r.windows(join(args[i+1:], " "), cmdExe)
	}
}

// abbreviates reports whether w is a PowerShell parameter that starts one of the names.
func abbreviates(w word, names string) bool {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(w.Text, "-")), ":")
	return isOption(w) && name != "" && option{name: name, long: true}.is(names)
}

// cmdlet reads one command of PowerShell or cmd.
func (r *reader) cmdlet(argv []word) {
	args := argv[1:]
	var paths []word
	for _, arg := range args {
		if !isOption(arg) && (len(arg.Text) != 2 || arg.Text[0] != '/') {
			arg.Text, arg.guess = strings.ReplaceAll(arg.Text, `\`, "/"), strings.ReplaceAll(arg.guess, `\`, "/")
			paths = append(paths, arg)
		}
	}
	switch name := strings.ToLower(argv[0].known()); {
	case among(name, "remove-item ri rm rmdir rd del erase"):
		c := r.add(argv)
		c.Writes = r.paths(paths...)
		r.removeItem(c, args)
		if slices.ContainsFunc(args, recurses) && !slices.ContainsFunc(args, func(w word) bool { return strings.EqualFold(w.Text, "-whatif") }) {
			c.deletes(paths)
		}
	case among(name, "set-location sl cd chdir push-location pushd pop-location popd"):
		r.add(slices.Concat(literals("cd"), args))
		if len(paths) != 1 || r.frame.indirect {
			paths = []word{unknown("$PWD")}
		}
		r.chdir(paths[0])
	case among(name, "invoke-expression iex"):
		r.add(argv)
		if len(paths) == 0 {
			args = []word{unknown("$input")}
		}
		r.windows(join(operands(args), " "), powerShell)
	case among(name, "start-process saps start call"):
		r.add(argv)
		r.windows(join(paths, " "), cmdExe)
	case among(name, "set-content add-content clear-content out-file new-item move-item copy-item rename-item tee-object sc ac clc ni mi cpi copy move ren"):
		c := r.add(argv)
		c.Writes = r.paths(paths...)
		r.writeItem(c, name, args)
	default:
		r.run(argv)
	}
}

func recurses(w word) bool {
	return abbreviates(w, "recurse recursive") || among(strings.ToLower(w.Text), "/s -rf -fr /s/q /q/s")
}
