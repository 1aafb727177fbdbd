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
			outer[a.Name.Value] = r.sc.vars[a.Name.Value]
		}
		r.assign(a, len(args) > 0)
	}
	if len(args) > 0 {
		r.dispatch(args)
	}
	for name, v := range outer {
		r.sc.restore(name, v)
	}
}

// dispatch reads the functions of that name and also the program, since a definition may not have
// run or may have been undone.
func (r *reader) dispatch(args []word) {
	name := args[0].known()
	if funcs := r.sc.funcs[name]; len(funcs) > 0 {
		defer r.enter()()
		r.at.indirect = true
		if i := slices.Index(r.at.calls, name); i < 0 || !slices.Contains(r.at.calls[i+1:], name) {
			for _, f := range funcs {
				if file := r.sourced[f.body]; file != "" && len(r.at.via) == 0 {
					r.within(file, func() { r.invoke(name, f, args[1:]) })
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
	text, ok := r.sc.aliases[name]
	if !ok || slices.Contains(r.at.calls, "alias "+name) {
		return
	}
	defer r.enter()()
	r.at.indirect = true
	r.at.calls = append(slices.Clip(r.at.calls), "alias "+name)
	words := []word{text}
	for _, arg := range c.Args[1:] {
		words = append(words, literal(r.source(arg)))
	}
	r.maybe(func() { r.code(join(words, " ")) })
}

func (r *reader) assign(a *syntax.Assign, export bool) {
	name := a.Name.Value
	switch {
	case a.Index != nil:
		r.inside(a)
		r.sc.forget(name)
	case a.Array != nil:
		var items []word
		if a.Append {
			items = slices.Clone(r.lookup(name))
			r.spend(len(items))
		}
		for _, elem := range a.Array.Elems {
			if elem.Index != nil || elem.Value == nil {
				r.inside(elem)
				items = append(items, unknown("$"+name))
			} else {
				items = append(items, r.fields(elem.Value)...)
			}
		}
		r.sc.set(name, items...)
	case a.Naked:
		if export {
			r.sc.set(name, r.lookup(name)...)
		}
	default:
		value := r.enteredFolder(r.text(a.Value))
		if a.Append {
			value = concat(r.value(name), value)
			r.spend(len(value.guess) / 64)
		}
		if len(r.at.via) > 0 && secret.IsField(name, value.known()) { // a card may show where it is used
			value = unknown("")
		}
		if tool := lookedUp(value); tool != "" {
			value.guess = hole + "/" + tool
		}
		if !value.Literal {
			value.Text, value.splits = "$"+name, false
		}
		r.sc.set(name, value)
	}
	if export {
		r.sc.vars[name].exported = true
	}
}

func (r *reader) declare(c *syntax.DeclClause) {
	var flags string
	for _, a := range c.Args {
		if a.Name == nil {
			if w := r.text(a.Value); strings.HasPrefix(w.Text, "-") {
				flags += w.Text
			} else if name, value, ok := w.cut(); ok {
				r.sc.export(name, value)
			} else {
				r.sc.export("", unknown(w.Text)) // some variable, which leaves the environment unknown
			}
			continue
		}
		r.assign(a, c.Variant.Value == "export" || strings.Contains(flags, "x"))
		if strings.ContainsAny(flags, "nilu") { // a reference, or a value that the shell rewrites
			r.sc.forget(a.Name.Value)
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
			r.later(args[0])
		}
	case "alias":
		for _, arg := range args {
			if name, text, ok := arg.cut(); ok {
				r.sc.aliases[name] = text
			}
		}
	case "read", "unset", "mapfile", "readarray", "getopts":
		for _, arg := range args {
			if syntax.ValidName(arg.Text) {
				r.sc.forget(arg.Text)
			}
		}
	case "printf":
		if len(args) > 1 && args[0].Text == "-v" {
			r.sc.forget(args[1].Text)
		}
	case "set":
		if _, params := leading(args, "o"); len(params) > 0 {
			r.sc.set("@", params...)
		}
	case "shift":
		if first, rest := shift(r.lookup("@")); len(args) == 0 && !first.splits {
			r.sc.set("@", rest...)
		} else {
			r.sc.forget("@")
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
	case name == "popd" || len(args) != 1 || args[0].Text == "-" || r.sc.vars["CDPATH"] != nil:
		r.chdir(unknown("$OLDPWD"))
	default:
		r.chdir(args[0])
	}
}

// later reads a trap, which may fire at any time.
func (r *reader) later(action word) {
	r.background(func() {
		r.at.indirect = true
		r.code(action)
	})
}
