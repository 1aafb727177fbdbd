package shell

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A scope is the state of one shell process. Its values are replaced and never modified, so comparing pointers shows
// what a part of the script has changed.
type scope struct {
	dir     *word
	vars    map[string]*variable // "@" is the positional parameters
	funcs   map[string][]shellFunction
	aliases map[string]word
}

type variable struct {
	items    []word // one for a string; an unknown value is a word that is not literal
	exported bool
}

type shellFunction struct {
	body *syntax.Stmt
	src  string
}

func newScope(env Env) *scope {
	dir := unknown("$PWD")
	if env.Dir != "" {
		dir = literal(path.Clean(env.Dir))
	}
	return &scope{dir: &dir, vars: map[string]*variable{}, funcs: map[string][]shellFunction{}, aliases: map[string]word{}}
}

func (s *scope) set(name string, items ...word) {
	old := s.vars[name]
	s.vars[name] = &variable{items: items, exported: old != nil && old.exported}
}

func (s *scope) export(name string, value word) {
	s.vars[name] = &variable{items: []word{value}, exported: true}
}

func (s *scope) forget(name string) {
	w := unknown("$" + name)
	w.splits = name == "@"
	s.set(name, w)
}

func (r *reader) copyScope() *scope {
	s := r.scope
	r.spend((len(s.vars) + len(s.funcs) + len(s.aliases)) / 4)
	return &scope{s.dir, maps.Clone(s.vars), maps.Clone(s.funcs), maps.Clone(s.aliases)}
}

// subshell calls read, and then discards its changes to the scope and the frame.
func (r *reader) subshell(read func()) {
	outer, at := r.scope, r.frame
	r.scope = r.copyScope()
	read()
	r.scope, r.frame = outer, at
}

// conditionally calls read for code that may not run, or may stop early. Whatever that code changes becomes unknown.
func (r *reader) conditionally(read func()) (changed bool) {
	before := r.copyScope()
	read()
	if r.scope.dir != before.dir {
		r.scope.dir, changed = new(unknown("$PWD")), true
	}
	for name, v := range r.scope.vars {
		if before.vars[name] != v {
			r.scope.forget(name)
			changed = true
		}
	}
	return changed
}

// lookup gives a variable's items. One that the script did not set is unknown.
func (r *reader) lookup(name string) []word {
	switch v := r.scope.vars[name]; {
	case v != nil:
		r.noteSecret(name, v)
		return v.items
	case name == "PWD":
		return []word{*r.scope.dir}
	case name == "HOME" && r.env.Home != "" && !r.frame.remote:
		return []word{literal(r.env.Home)}
	}
	w := unknown("$" + name)
	w.splits = name == "@"
	switch value := r.env.Getenv(name); {
	case value != "":
		w.guess, w.assumed = filepath.ToSlash(value), name != "TMPDIR"
	case name == "TMPDIR":
		w.guess = UnsetTemp
	default:
		w.relative = among(name, "$ ! RANDOM BASHPID PPID UID USER")
	}
	return []word{w}
}

func (r *reader) value(name string) word {
	if items := r.lookup(name); len(items) > 0 {
		return items[0]
	}
	return literal("")
}

func (r *reader) chdir(to word) {
	dir := literal(r.locate(to))
	if !to.Literal || !absolute(to.Text) && !r.scope.dir.Literal {
		dir.Word = Word{Text: "$PWD"}
	}
	t := r.target(to)
	dir.assumed, dir.unchecked = t.Pattern || t.Listing != nil, t.Needs != ""
	r.scope.dir = &dir
}

// locate gives the best absolute pattern for a path.
func (r *reader) locate(w word) string {
	p := w.guess
	if !absolute(p) && !strings.HasPrefix(p, placeholder) {
		p = r.scope.dir.guess + "/" + p
	}
	r.spend(len(p) / 64)
	if strings.HasPrefix(p, placeholder) {
		p = "/" + p
	}
	// Cleaning would let ".." cancel an unknown part, which may be any number of folders.
	for strings.Contains(p, placeholder+"/..") {
		r.spend(1 + len(p)/64)
		p = strings.ReplaceAll(p, placeholder+"/..", placeholder)
	}
	return strings.ReplaceAll(path.Clean(p), placeholder, "*")
}

func absolute(p string) bool { return path.IsAbs(p) || filepath.IsAbs(p) }

// environment returns the variables that the script passes to a program, and whether all of them are known. It
// includes those that affect git even if they are not exported, since the agent's shell may have exported them
// already.
func (r *reader) environment() (env []string, known bool) {
	known = true
	r.spend(len(r.scope.vars) / 4)
	for name, v := range r.scope.vars {
		switch {
		case !v.exported && !strings.HasPrefix(name, "GIT_") && !among(name, "HOME PATH XDG_CONFIG_HOME"):
		case len(v.items) == 1 && v.items[0].Literal:
			env = append(env, name+"="+v.items[0].Text)
		default:
			known = false
		}
	}
	slices.Sort(env)
	return env, known
}
