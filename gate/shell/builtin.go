package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"assent/internal/secret"
)

// call reads a simple command.
func (r *reader) call(c *syntax.CallExpr) {
	r.alias(c)
	args := r.fields(c.Args...)
	outer := map[string]*variable{}
	for _, a := range c.Assigns {
		if a.Name == nil {
			continue
		}
		if _, seen := outer[a.Name.Value]; !seen && len(args) > 0 {
			outer[a.Name.Value] = r.scope.vars[a.Name.Value]
		}
		r.assign(a, len(args) > 0)
	}
	if len(args) > 0 {
		r.dispatch(args)
	}
	for name, v := range outer {
		r.scope.restore(name, v)
	}
}

// dispatch reads a call both as every function of that name and as a program, since a definition may not have run or
// may have been unset.
func (r *reader) dispatch(args []word) {
	name := args[0].known()
	if funcs := r.scope.funcs[name]; len(funcs) > 0 {
		defer r.enter()()
		r.frame.indirect = true
		if i := slices.Index(r.frame.calls, name); i < 0 || !slices.Contains(r.frame.calls[i+1:], name) {
			for _, f := range funcs {
				if file := r.sourced[f.body]; file != "" && len(r.frame.via) == 0 {
					r.inScript(file, func() { r.invoke(name, f, args[1:]) })
				} else {
					r.invoke(name, f, args[1:])
				}
			}
		}
	}
	r.run(args)
}

// alias reads a command that starts with an alias. Whether the shell expands aliases is unknown,
// so the caller reads the command as written too.
func (r *reader) alias(c *syntax.CallExpr) {
	if len(c.Args) == 0 {
		return
	}
	name := c.Args[0].Lit()
	text, ok := r.scope.aliases[name]
	if !ok || slices.Contains(r.frame.calls, "alias "+name) {
		return
	}
	defer r.enter()()
	r.frame.indirect = true
	r.frame.calls = append(slices.Clip(r.frame.calls), "alias "+name)
	words := []word{text}
	for _, arg := range c.Args[1:] {
		words = append(words, literal(r.source(arg)))
	}
	r.conditionally(func() { r.code(join(words, " ")) })
}

func (r *reader) assign(a *syntax.Assign, export bool) {
	name := a.Name.Value
	switch {
	case a.Index != nil:
		r.substitutionsIn(a)
		r.scope.forget(name)
	case a.Array != nil:
		var items []word
		if a.Append {
			items = slices.Clone(r.lookup(name))
			r.spend(len(items))
		}
		for _, elem := range a.Array.Elems {
			if elem.Index != nil || elem.Value == nil {
				r.substitutionsIn(elem)
				items = append(items, unknown("$"+name))
			} else {
				items = append(items, r.fields(elem.Value)...)
			}
		}
		r.scope.set(name, items...)
	case a.Naked:
		if export {
			r.scope.set(name, r.lookup(name)...)
		}
	default:
		value := r.enteredFolder(r.text(a.Value))
		if a.Append {
			value = concat(r.value(name), value)
			r.spend(len(value.guess) / 64)
		}
		if len(r.frame.via) > 0 && secret.IsField(name, value.known()) { // keep the secret off any card that shows this variable in use
			value = unknown("")
		}
		if tool := whichTarget(value); tool != "" {
			value.guess = placeholder + "/" + tool
		}
		if !value.Literal {
			value.Text, value.splits = "$"+name, false
		}
		r.scope.set(name, value)
	}
	if export {
		r.scope.vars[name].exported = true
	}
}

func (r *reader) declare(c *syntax.DeclClause) {
	var flags string
	for _, a := range c.Args {
		if a.Name == nil {
			if w := r.text(a.Value); strings.HasPrefix(w.Text, "-") {
				flags += w.Text
			} else if name, value, ok := w.cut(); ok {
				r.scope.export(name, value)
			} else {
				r.scope.export("", unknown(w.Text)) // the name is unknown, so the whole environment is
			}
			continue
		}
		r.assign(a, c.Variant.Value == "export" || strings.Contains(flags, "x"))
		if strings.ContainsAny(flags, "nilu") { // a reference, or a value that the shell rewrites
			r.scope.forget(a.Name.Value)
		}
	}
}

// builtin applies a command that changes the shell itself.
func (r *reader) builtin(name string, args []word) bool {
	switch name {
	case "cd", "pushd", "popd":
		r.cd(name, args)
	case "eval":
		r.code(join(operands(args), " "))
	case "source", ".":
		r.sourceFile(shift(operands(args)))
	case "trap":
		if args = operands(args); len(args) > 1 && args[0].Text != "-" {
			r.trap(args[0])
		}
	case "alias":
		for _, arg := range args {
			if name, text, ok := arg.cut(); ok {
				r.scope.aliases[name] = text
			}
		}
	case "read", "unset", "mapfile", "readarray", "getopts":
		for _, arg := range args {
			if syntax.ValidName(arg.Text) {
				r.scope.forget(arg.Text)
			}
		}
	case "printf":
		if len(args) > 1 && args[0].Text == "-v" {
			r.scope.forget(args[1].Text)
		}
	case "set":
		if _, params := parseLeading(args, "o"); len(params) > 0 {
			r.scope.set("@", params...)
		}
	case "shift":
		if first, rest := shift(r.lookup("@")); len(args) == 0 && !first.splits {
			r.scope.set("@", rest...)
		} else {
			r.scope.forget("@")
		}
	default:
		return false
	}
	return true
}

func (r *reader) cd(name string, args []word) {
	switch args = operands(args); {
	case name == "cd" && len(args) == 0:
		r.chdir(r.value("HOME"))
	case name == "popd" || len(args) != 1 || args[0].Text == "-" || r.scope.vars["CDPATH"] != nil:
		r.chdir(unknown("$OLDPWD"))
	default:
		r.chdir(args[0])
	}
}

// trap reads a trap's action, which may run at any time.
func (r *reader) trap(action word) {
	r.background(func() {
		r.frame.indirect = true
		r.code(action)
	})
}
