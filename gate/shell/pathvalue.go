package shell

import (
	"os"
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// substitutionValue gives the value of $(...) for the programs with which scripts build paths.
func (r *reader) substitutionValue(s *syntax.Stmt, w word) word {
	name := r.name(s)
	switch {
	case name == "mktemp":
		w.guess = OwnTemp + "/" + strconv.Itoa(len(r.found))
	case among(name, "date basename uuidgen hostname whoami uname id"):
		w.relative = true
	case name == "git" && strings.HasPrefix(r.source(s), "git rev-parse --show-toplevel") && r.scope.dir.Literal && r.hasDisk():
		for dir := r.scope.dir.Text; w.guess == placeholder && dir != path.Dir(dir); dir = path.Dir(dir) {
			if _, err := os.Lstat(dir + "/.git"); err == nil {
				w.guess = dir
			}
		}
	default:
		if l := r.listing(s); l != nil {
			l.Splits, w.listing = true, l
		}
	}
	if among(name, "dirname basename") && !substitutes(s) {
		if args := operands(r.fields(s.Cmd.(*syntax.CallExpr).Args[1:]...)); len(args) == 1 && args[0].known() != "" {
			if name == "basename" {
				return literal(path.Base(args[0].Text))
			}
			if dir, _ := path.Split(strings.TrimRight(args[0].Text, "/")); !strings.Contains(dir, "..") && args[0].Text != "/" {
				return literal(path.Clean(dir))
			}
		}
	}
	return w
}

// guessRenamed guesses the value of ${name%suffix} and ${name/old/new}, which loops use to rename files. It assumes that
// the result stays in the same folder.
func guessRenamed(value []word, w word) word {
	if len(value) != 1 {
		return w
	}
	if dir, _ := path.Split(value[0].guess); !strings.HasPrefix(value[0].guess, placeholder) {
		w.guess, w.relative = dir+placeholder, true
	}
	return w
}
