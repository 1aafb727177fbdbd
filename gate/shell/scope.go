package shell

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A scope is what one shell process knows. Its values are never changed, only replaced, so
// comparing pointers shows what a stretch of script has touched.
type scope struct {
	dir     *word
	vars    map[string]*variable // "@" holds the positional parameters
	funcs   map[string][]function
	aliases map[string]word
}

type variable struct {
	items    []word // one for a string; an unknown value is a word that is not literal
	exported bool
}

type function struct {
	body *syntax.Stmt
	src  string
}

func newScope(env Env) *scope {
	dir := unknown("$PWD")
	if env.Dir != "" {
		dir = literal(path.Clean(env.Dir))
	}
	return &scope{dir: &dir, vars: map[string]*variable{}, funcs: map[string][]function{}, aliases: map[string]word{}}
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
	s := r.sc
	r.spend((len(s.vars) + len(s.funcs) + len(s.aliases)) / 4)
	return &scope{s.dir, maps.Clone(s.vars), maps.Clone(s.funcs), maps.Clone(s.aliases)}
}

// subshell reads something whose changes do not outlast it.
func (r *reader) subshell(read func()) {
	outer, at := r.sc, r.at
	r.sc = r.copyScope()
	read()
	r.sc, r.at = outer, at
}

// maybe reads something that might not run, or not to its end. What it changes becomes unknown.
func (r *reader) maybe(read func()) (changed bool) {
	before := r.copyScope()
	read()
	if r.sc.dir != before.dir {
		r.sc.dir, changed = new(unknown("$PWD")), true
	}
	for name, v := range r.sc.vars {
		if before.vars[name] != v {
			r.sc.forget(name)
			changed = true
		}
	}
	return changed
}

// lookup gives a variable's items. One that the script did not set is unknown.
func (r *reader) lookup(name string) []word {
	switch v := r.sc.vars[name]; {
	case v != nil:
		r.noteSecret(name, v)
		return v.items
	case name == "PWD":
		return []word{*r.sc.dir}
	case name == "HOME" && r.env.Home != "" && !r.at.remote:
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
	if !to.Literal || !absolute(to.Text) && !r.sc.dir.Literal {
		dir.Word = Word{Text: "$PWD"}
	}
	t := r.target(to)
	dir.assumed, dir.unchecked = t.Pattern || t.Listing != nil, t.Needs != ""
	r.sc.dir = &dir
}

// locate gives the best absolute pattern for a path.
func (r *reader) locate(w word) string {
	p := w.guess
	if !absolute(p) && !strings.HasPrefix(p, hole) {
		p = r.sc.dir.guess + "/" + p
	}
	r.spend(len(p) / 64)
	if strings.HasPrefix(p, hole) {
		p = "/" + p
	}
	// Cleaning would let ".." cancel an unknown part, which may be any number of folders.
	for strings.Contains(p, hole+"/..") {
		r.spend(1 + len(p)/64)
		p = strings.ReplaceAll(p, hole+"/..", hole)
	}
	return strings.ReplaceAll(path.Clean(p), hole, "*")
}

func absolute(p string) bool { return path.IsAbs(p) || filepath.IsAbs(p) }

// environment lists what the script passes to a program, and whether that is all known. Names that
// matter to git count without export, since the agent's shell may have exported them already.
func (r *reader) environment() (env []string, known bool) {
	known = true
	r.spend(len(r.sc.vars) / 4)
	for name, v := range r.sc.vars {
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
