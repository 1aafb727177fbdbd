package shell

import (
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Installed software is judged by its name and arguments. What it does inside is not the project's doing.
const (
	systemFolders    = "usr bin sbin lib etc opt nix snap Library System Applications"
	installedFolders = "node_modules .venv venv site-packages"
	buildWrappers    = "gradlew mvnw configure"
)

func (r *reader) isInstalled(name string) bool {
	inProject := r.display(name) != name && r.env.Dir != r.env.Home && r.env.Dir != "/"
	parts := strings.Split(strings.TrimPrefix(r.display(name), "/"), "/")
	if among(path.Base(name), buildWrappers) || slices.ContainsFunc(parts, func(p string) bool { return among(p, installedFolders) }) {
		return true
	}
	return !inProject && (strings.HasPrefix(name, r.env.Home+"/.") || among(parts[0], systemFolders)) && !r.inRepository(name)
}

// inRepository reports whether a file is in the repository in which the call starts, wherever that is kept.
func (r *reader) inRepository(name string) bool {
	for dir := r.env.Dir; len(dir) > len("C:/") && dir != r.env.Home; dir = path.Dir(dir) {
		if _, err := os.Lstat(dir + "/.git"); err == nil {
			return strings.HasPrefix(name, dir+"/")
		}
	}
	return false
}

// storedScript gives a script on the disk that the call did not write.
func (r *reader) storedScript(file word) (name, text string, ok bool) {
	if name = r.onDisk(file); name == "" || r.isInstalled(name) {
		return "", "", false
	}
	text, ok = r.load(name)
	// The two mean the same, and the reader does not follow an index.
	return name, strings.ReplaceAll(text, "${BASH_SOURCE[0]}", "${BASH_SOURCE}"), ok
}

// enteredFolder gives the value of $(cd DIR && pwd), with which scripts find their own folder, if
// w is that and has just been read. Otherwise it returns w.
func (r *reader) enteredFolder(w word) word {
	inner, ok := strings.CutPrefix(w.Text, "$(")
	if !ok || w.guess != hole || len(r.found) < 2 || !strings.HasPrefix(strings.TrimSpace(inner), "cd ") {
		return w
	}
	before, last := r.found[len(r.found)-2], r.found[len(r.found)-1]
	if len(before.Args) == 0 || before.Args[0].Text != "cd" || len(last.Args) == 0 || last.Args[0].Text != "pwd" || last.Dir == "" {
		return w
	}
	return literal(last.Dir)
}

// executable reads a program that is named by its path, if that is a shell script.
func (r *reader) executable(program word, args []word) {
	start := func(name, text string) {
		r.at.indirect = true
		r.newShell()
		r.nameScript(name)
		r.sc.set("@", args...)
		r.script(text)
	}
	switch written := r.contents(program); {
	case written == nil:
		if name, text, ok := r.storedScript(program); ok && isShellScript(text) {
			r.within(r.display(name), func() { start(name, text) })
		}
	case written.Literal && isShellScript(written.Text):
		start(program.Text, written.Text)
	case !written.Literal && strings.HasSuffix(program.Text, ".sh"):
		r.code(*written)
	}
}

func isShellScript(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return !strings.HasPrefix(line, "#!") ||
		slices.ContainsFunc(strings.Fields(line), func(f string) bool { return among(path.Base(f), shells) })
}

// nameScript sets the variables by which a script finds its own folder.
func (r *reader) nameScript(name string) {
	r.sc.set("0", literal(name))
	r.sc.set("BASH_SOURCE", literal(name))
}

// runFile reads the file that a shell is given, where "-" is its input.
func (r *reader) runFile(file word) {
	defer r.enter()()
	text := r.contents(file)
	if stdin := r.at.stdin; file.Text == "-" && stdin != nil && stdin.file != "" {
		file, r.at.stdin = literal(stdin.file), nil
		if _, _, ok := r.storedScript(file); ok {
			text = nil
		}
	}
	if text != nil {
		r.at.stdin = nil
		r.code(*text)
	} else if name, text, ok := r.storedScript(file); ok {
		r.within(r.display(name), func() {
			r.nameScript(name)
			r.script(text)
		})
	}
}

// sourceFile reads a file in the current shell. Of a file on the disk the shell keeps the functions, and
// the names of the variables but not their values, which may be secrets that would end up on a card.
func (r *reader) sourceFile(file word, args []word) {
	if file.pipe && r.isSetup(file) {
		return
	}
	name, text, ok := r.storedScript(file)
	if r.contents(file) != nil || !ok {
		r.runFile(file)
		return
	}
	var after *scope
	r.within(r.display(name), func() {
		params, self := r.sc.vars["@"], r.sc.vars["BASH_SOURCE"]
		r.sc.set("BASH_SOURCE", literal(name))
		if len(args) > 0 {
			r.sc.set("@", args...)
		}
		r.script(text)
		r.sc.restore("@", params)
		r.sc.restore("BASH_SOURCE", self)
		after = r.sc
	})
	if after == nil {
		return
	}
	r.noteSourced(after.funcs, r.display(name))
	r.maybe(func() { r.sc.dir, r.sc.vars, r.sc.funcs = after.dir, after.vars, after.funcs })
}

// noteSourced remembers which file defined the functions that the current scope does not have yet.
func (r *reader) noteSourced(funcs map[string][]function, file string) {
	if r.sourced == nil {
		r.sourced = map[*syntax.Stmt]string{}
	}
	for name, definitions := range funcs {
		for _, f := range definitions[len(r.sc.funcs[name]):] {
			if r.sourced[f.body] == "" {
				r.sourced[f.body] = file
			}
		}
	}
}

// restore puts back a variable, or its absence.
func (s *scope) restore(name string, v *variable) {
	if s.vars[name] = v; v == nil {
		delete(s.vars, name)
	}
}
