package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirect applies one redirection of a statement that prints output.
func (r *reader) redirect(rd *syntax.Redirect, output func() word) {
	switch rd.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		r.frame.stdin = new(r.document(rd))
	case syntax.RdrIn:
		file := r.text(rd.Word)
		if r.frame.stdin = r.contents(file); r.frame.stdin == nil && file.Literal && !r.frame.remote && (absolute(file.Text) || r.scope.dir.Literal) {
			r.frame.stdin = new(r.fileContents(file))
		}
	case syntax.DplIn:
		r.substitutionsIn(rd.Word)
	default:
		for _, target := range r.fields(rd.Word) {
			descriptor := rd.Op == syntax.DplOut && strings.Trim(target.Text, "0123456789-") == ""
			if descriptor || target.pipe || among(target.Text, "/dev/null /dev/stdout /dev/stderr /dev/tty") {
				continue
			}
			r.redirection(target, rd.Op == syntax.AppOut || rd.Op == syntax.AppAll || rd.Op == syntax.RdrInOut)
			if rd.N == nil || rd.N.Value == "1" {
				r.save(target, output(), rd.Op == syntax.AppOut)
			}
		}
	}
}

func (r *reader) redirection(file word, appends bool) {
	c, action := r.add(nil), Overwrite
	if appends {
		action = Append
	}
	c.Writes = r.paths(file)
	r.effect(c, action, file)
}

// save records a file's new contents, in case the script goes on to run it.
func (r *reader) save(file, text word, appending bool) {
	name := r.locate(file)
	if old, ok := r.files[name]; ok && appending {
		text = concat(old, text)
	}
	r.spend(len(text.Text) / 64)
	r.files[name] = text
}

// contents gives what reading a file would yield, or nil for a file that the script did not make.
func (r *reader) contents(file word) *word {
	if among(file.Text, "- /dev/stdin /dev/fd/0 /proc/self/fd/0") {
		if stdin := r.frame.stdin; stdin != nil && stdin.file != "" && !stdin.pipe {
			return nil
		}
		return r.frame.stdin
	}
	if file.pipe || strings.HasPrefix(file.Text, "/dev/fd/") {
		text := unknown(file.Text)
		text.listing = file.listing
		return &text
	}
	if text, ok := r.files[r.locate(file)]; ok {
		return &text
	}
	return nil
}

// fileContents returns a word for the unread contents of a file on the disk.
func (r *reader) fileContents(file word) word {
	w := unknown("…")
	if absolute(file.Text) || r.scope.dir.Literal {
		w.file = r.locate(file)
	}
	return w
}

// catOutput gives what cat prints for one file.
func (r *reader) catOutput(file word) word {
	if text := r.contents(file); text != nil {
		return *text
	}
	w := unknown("…")
	if file.Literal && !isOption(file) && !r.frame.remote {
		w = r.fileContents(file)
		w.pipe = true
	}
	return w
}

func (r *reader) document(rd *syntax.Redirect) word {
	if rd.Op == syntax.WordHdoc {
		return concat(r.text(rd.Word), literal("\n"))
	}
	if rd.Hdoc == nil {
		return literal("")
	}
	quoted := strings.ContainsAny(r.source(rd.Word), `'"\`)
	e := expansion{r: r}
	for _, part := range rd.Hdoc.Parts {
		switch lit, ok := part.(*syntax.Lit); {
		case !ok:
			e.parts([]syntax.WordPart{part}, true)
		case quoted:
			e.put(literal(lit.Value))
		default:
			e.put(literal(unquote(lit.Value, "$`\\\n")))
		}
	}
	return concat(e.open...)
}

// name gives the program of a simple command, if it is written as a plain word.
func (r *reader) name(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && r.scope.funcs[call.Args[0].Lit()] == nil {
		return call.Args[0].Lit()
	}
	return ""
}

// output gives what a statement prints, which is known only for plain uses of echo, printf and cat.
func (r *reader) output(s *syntax.Stmt) word {
	name, out := r.name(s), unknown("…")
	if !among(name, "echo printf cat") || substitutes(s) {
		out.listing = r.listing(s)
		return out
	}
	args := r.fields(s.Cmd.(*syntax.CallExpr).Args[1:]...)
	first, rest := shift(args)
	switch {
	case name == "cat" && len(args) == 1 && first.Text != "-":
		out = r.catOutput(first)
	case name == "cat":
		if i := slices.IndexFunc(s.Redirs, isDocument); i >= 0 && len(args) == 0 && !slices.ContainsFunc(s.Redirs[i+1:], isDocument) {
			out = r.document(s.Redirs[i])
		}
	case name == "echo":
		if text := join(args, " "); !strings.HasPrefix(text.Text, "-") && !strings.Contains(text.Text, `\`) {
			out = concat(text, literal("\n"))
			if !out.Literal {
				out.listing = r.filesWord(args).listing
			}
		}
	case first.Text == `%s\n`:
		out = concat(join(rest, "\n"), literal("\n"))
	case first.Text == "%s":
		out = concat(rest...)
	case first.Literal && len(rest) == 0 && !strings.Contains(first.Text, "%"):
		out = unescape(first.Text)
	}
	return out
}

func isDocument(rd *syntax.Redirect) bool {
	return rd.Op == syntax.Hdoc || rd.Op == syntax.DashHdoc || rd.Op == syntax.WordHdoc
}

// substitutes reports whether expanding the words of s runs other commands.
func substitutes(s *syntax.Stmt) (does bool) {
	syntax.Walk(s, func(n syntax.Node) bool {
		if inner, ok := n.(*syntax.Stmt); ok && inner != s {
			does = true
		}
		return !does
	})
	return does
}
