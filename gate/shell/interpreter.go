package shell

import (
	"path"
	"slices"
	"strings"

	"assent/gate/shell/inline"
)

// An interpreter is how a program for another language is given its code.
type interpreter struct {
	names    string
	language inline.Language
	code     string // options whose value is code; the first is the usual one
	valued   string // other options that take a value
	noop     string // options with which it runs nothing
}

var interpreters = []interpreter{
	{"python pypy py", inline.Python, "c", "m W X", "V h version help"},
	{"node nodejs tsx ts-node", inline.JavaScript, "e p eval print", "r C require import loader conditions env-file input-type", "v h c version help check"},
	{"bun", inline.JavaScript, "e p eval print", "r preload cwd", "v h version help"},
	{"ruby jruby", inline.Ruby, "e", "r I C E", "c h version help"},
	{"perl", inline.Perl, "e E", "I M m", "c v h"},
	{"php", inline.PHP, "r", "d c S t", "l v h S version help"},
}

func interpreterNamed(name string) (interpreter, bool) {
	name = unversioned(strings.TrimSuffix(name, ".exe"))
	i := slices.IndexFunc(interpreters, func(in interpreter) bool { return among(name, in.names) })
	if i < 0 {
		return interpreter{}, false
	}
	return interpreters[i], true
}

// interpreter reads the inline code given to Python, Node and the like, or else the program that they run.
func (r *reader) interpreter(name string, args []word) bool {
	if name == "deno" {
		r.deno(args)
		return true
	}
	in, ok := interpreterNamed(name)
	if !ok || r.inlineCode(name, args) {
		return ok
	}
	opts, operands := in.options(args)
	file, rest := shift(operands)
	if file.Text == "" {
		file = literal("-")
	}
	r.frame.indirect = true
	switch code := r.contents(file); {
	case opts.has(in.noop):
	case in.language == inline.Python && opts.has("m"):
		r.run(slices.Concat([]word{programOfModule(opts.values("m")[0])}, operands))
	case code != nil && code.file == "":
		r.otherLanguage(name+" "+file.Text, in.language, *code)
	case file.Text != "-":
		if program, ok := programOfFile(file); ok && program != name {
			r.run(slices.Concat(literals(program), rest))
		}
	}
	return true
}

func (r *reader) deno(args []word) {
	verb, rest := shift(operands(args))
	first, rest := shift(operands(rest))
	spec, isPackage := strings.CutPrefix(first.known(), "npm:")
	switch code := r.contents(first); {
	case verb.Text == "eval":
		r.otherLanguage("deno eval", inline.JavaScript, first)
	case verb.Text == "run" && isPackage:
		r.frame.indirect = true
		r.run(slices.Concat([]word{programOfPackage(literal(spec))}, rest))
	case verb.Text == "run" && code != nil:
		r.otherLanguage("deno run", inline.JavaScript, *code)
	}
}

// options parses the interpreter's own options. They end at the script's name, and for Python at -c or -m.
func (in interpreter) options(args []word) (opts options, rest []word) {
	for len(args) > 0 && isOption(args[0]) && (in.language != inline.Python || !opts.has("c m")) {
		switch text := args[0].Text; {
		case text == "--":
			return opts, args[1:]
		case text == "-pe" && in.language == inline.JavaScript:
			args = slices.Concat(literals("-e"), args[1:])
		case strings.HasPrefix(text, "-i") && (in.language == inline.Perl || in.language == inline.Ruby): // the rest is a suffix
			args = args[1:]
		default:
			opts, args = opts.take(args, in.code+" "+in.valued)
		}
	}
	return opts, args
}

// inlineCode reads the code in an option such as -c, and reports whether there is any.
func (r *reader) inlineCode(name string, args []word) bool {
	in, _ := interpreterNamed(name)
	opts, _ := in.options(args)
	code := opts.values(in.code)
	if len(code) > 0 && !opts.has(in.noop) {
		r.otherLanguage(name+" -"+in.code[:1], in.language, join(code, "\n"))
	}
	return len(code) > 0
}

// programOfModule gives the program that `python -m` is another name for.
func programOfModule(module word) word {
	name := strings.TrimSuffix(strings.TrimSuffix(module.known(), ".__main__"), ".cli")
	if program, ok := valueIn(packagePrograms+" azure=az", name); ok {
		name = program
	}
	if name == "" {
		name = "module"
	}
	return literal(name)
}

// programOfFile names a script as a program, so that `python manage.py` is `./manage.py` and `php artisan` is `./artisan`.
func programOfFile(file word) (string, bool) {
	name, ok := file.program()
	if i := strings.LastIndex(file.Text, "node_modules/"); ok && i >= 0 && !strings.Contains(file.Text, "/.bin/") {
		parts := strings.Split(file.Text[i+len("node_modules/"):], "/")
		if name = parts[0]; strings.HasPrefix(name, "@") && len(parts) > 1 {
			name = path.Join(name, parts[1])
		}
		name = programOfPackage(literal(name)).Text
	}
	return name, ok && name != ""
}
