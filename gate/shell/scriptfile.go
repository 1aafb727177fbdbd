package shell

import (
	"os"
	"path"
	"slices"
	"strings"
)

// Installed software is judged by its name and arguments alone: the reader does not open these.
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
	// The two are equivalent, and the reader does not evaluate array indexes.
	return name, strings.ReplaceAll(text, "${BASH_SOURCE[0]}", "${BASH_SOURCE}"), ok
}

// enteredFolder gives the value of $(cd DIR && pwd), with which scripts find their own folder, if
// w is that and has just been read. Otherwise it returns w.
func (r *reader) enteredFolder(w word) word {
	inner, ok := strings.CutPrefix(w.Text, "$(")
	if !ok || w.guess != placeholder || len(r.found) < 2 || !strings.HasPrefix(strings.TrimSpace(inner), "cd ") {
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
		r.frame.indirect = true
		r.newShell()
		r.nameScript(name)
		r.scope.set("@", args...)
		r.script(text)
	}
	switch written := r.contents(program); {
	case written == nil:
		if name, text, ok := r.storedScript(program); ok && isShellScript(text) {
			r.inScript(r.display(name), func() { start(name, text) })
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
	r.scope.set("0", literal(name))
	r.scope.set("BASH_SOURCE", literal(name))
}

// runFile reads the file that a shell is given, where "-" is its input.
func (r *reader) runFile(file word) {
	defer r.enter()()
	text := r.contents(file)
	if stdin := r.frame.stdin; file.Text == "-" && stdin != nil && stdin.file != "" {
		file, r.frame.stdin = literal(stdin.file), nil
		if _, _, ok := r.storedScript(file); ok {
			text = nil
		}
	}
	if text != nil {
		r.frame.stdin = nil
		r.code(*text)
	} else if name, text, ok := r.storedScript(file); ok {
		r.inScript(r.display(name), func() {
			r.nameScript(name)
			r.script(text)
		})
	}
}

// sourceFile reads a file in the current shell. From a file on the disk the scope keeps the functions and the names of
// the variables, but not their values, which may be secrets that would reach a card.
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
	r.inScript(r.display(name), func() {
		params, self := r.scope.vars["@"], r.scope.vars["BASH_SOURCE"]
		r.scope.set("BASH_SOURCE", literal(name))
		if len(args) > 0 {
			r.scope.set("@", args...)
		}
		r.script(text)
		r.scope.restore("@", params)
		r.scope.restore("BASH_SOURCE", self)
		after = r.scope
	})
	if after == nil {
		return
	}
	r.noteSourced(after.funcs, r.display(name))
	r.conditionally(func() { r.scope.dir, r.scope.vars, r.scope.funcs = after.dir, after.vars, after.funcs })
}

// noteSourced remembers which file defined the functions that the current scope does not have yet.
func (r *reader) noteSourced(funcs map[string][]shellFunction, file string) {
	for name, definitions := range funcs {
		for _, f := range definitions[len(r.scope.funcs[name]):] {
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
