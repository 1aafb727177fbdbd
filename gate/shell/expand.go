package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fields expands words into arguments, reading any commands substituted in them.
func (r *reader) fields(words ...*syntax.Word) []word {
	var out []word
	for _, w := range words {
		split := *w // SplitBraces rewrites its argument, and a function's body is read again
		syntax.SplitBraces(&split)
		for _, parts := range r.braces(split.Parts) {
			e := expansion{r: r, split: true}
			e.parts(parts, false)
			e.end()
			out = append(out, e.fields...)
		}
	}
	return out
}

// text expands a word that stays one string, such as the value in an assignment.
func (r *reader) text(w *syntax.Word) word {
	e := expansion{r: r}
	if w != nil {
		e.parts(w.Parts, false)
	}
	return concat(e.open...)
}

func (r *reader) braces(parts []syntax.WordPart) [][]syntax.WordPart {
	i := slices.IndexFunc(parts, func(p syntax.WordPart) bool { _, ok := p.(*syntax.BraceExp); return ok })
	if i < 0 {
		return [][]syntax.WordPart{parts}
	}
	defer r.enter()()
	brace := parts[i].(*syntax.BraceExp)
	choices := brace.Elems
	if brace.Sequence {
		choices = []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: "*"}}}}
	}
	var out [][]syntax.WordPart
	for _, choice := range choices {
		r.spend(len(parts))
		out = append(out, r.braces(slices.Concat(parts[:i], choice.Parts, parts[i+1:]))...)
	}
	return out
}

// An expansion collects the fields that one word expands to.
type expansion struct {
	r      *reader
	split  bool // whether unquoted text is split and globbed
	open   []word
	fields []word
}

func (e *expansion) put(w word) {
	e.r.spend(1 + max(len(w.Text), len(w.guess))/64)
	e.open = append(e.open, w)
}

func (e *expansion) end() {
	if len(e.open) > 0 {
		e.fields, e.open = append(e.fields, concat(e.open...)), nil
	}
}

func (e *expansion) parts(parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			e.lit(p.Value, quoted, i == 0)
		case *syntax.SglQuoted:
			if p.Dollar {
				e.put(unescape(p.Value))
			} else {
				e.put(literal(p.Value))
			}
		case *syntax.DblQuoted:
			if len(p.Parts) == 0 {
				e.put(literal(""))
			}
			e.parts(p.Parts, true)
		case *syntax.ParamExp:
			for j, item := range e.r.param(p) {
				e.item(item, j, quoted)
			}
		case *syntax.CmdSubst:
			e.item(e.r.substitute(p), 0, quoted)
		default:
			e.r.substitutionsIn(p)
			w := unknown(e.r.source(p))
			if process, ok := p.(*syntax.ProcSubst); ok {
				if w.pipe = true; len(process.Stmts) == 1 {
					w.listing = e.r.listing(process.Stmts[0])
				}
			}
			e.put(w)
		}
	}
}

func (e *expansion) lit(text string, quoted, first bool) {
	if quoted {
		e.put(literal(unquote(text, "$`\"\\\n")))
		return
	}
	if name, rest, ok := strings.Cut(text, "=~/"); first && ok && syntax.ValidName(name) {
		e.put(literal(name + "="))
		text = "~/" + rest
	}
	if first && strings.HasPrefix(text, "~") {
		user := text[:strings.IndexAny(text+"/", "/:")]
		home := unknown(user)
		if user == "~" {
			home = e.r.value("HOME")
		}
		e.put(home)
		text = text[len(user):]
	}
	for {
		plain, escaped, ok := strings.Cut(text, `\`)
		if !ok || escaped == "" {
			e.unquoted(text)
			return
		}
		e.unquoted(plain)
		e.put(literal(escaped[:1]))
		text = escaped[1:]
	}
}

// unquoted adds unquoted text. If that contains a glob, the word is not literal.
func (e *expansion) unquoted(text string) {
	w := literal(text)
	_, class, _ := strings.Cut(text, "[")
	w.Literal = !e.split || !strings.ContainsAny(text, "*?") && !strings.Contains(class, "]")
	e.put(w)
}

// item adds the nth value of a variable or a substitution.
func (e *expansion) item(w word, n int, quoted bool) {
	if n > 0 && e.split {
		e.end()
	} else if n > 0 {
		e.put(literal(" "))
	}
	if quoted || !e.split {
		e.put(w)
		return
	}
	if w.Literal && e.r.scope.vars["IFS"] != nil {
		w = unknown(w.Text)
	}
	if !w.Literal {
		w.splits = true
		e.put(w)
		return
	}
	for text := w.Text; text != ""; {
		e.r.spend(1)
		field, blank := text, strings.IndexAny(text, " \t\n")
		if blank >= 0 {
			field = text[:blank]
		}
		if field != "" {
			e.unquoted(field)
		}
		if blank < 0 {
			break
		}
		e.end()
		text = text[blank+1:]
	}
}

func (r *reader) param(p *syntax.ParamExp) []word {
	source := r.source(p)
	name := strings.Trim(strings.TrimPrefix(source, "$"), "{}")
	name, all := strings.CutSuffix(name, "[@]")
	if p.Param != nil && name == p.Param.Value {
		return r.plainParam(name, all, source)
	}
	r.substitutionsIn(p)
	w := unknown(source)
	if p.Repl != nil && p.Param != nil {
		w = guessRenamed(r.plainParam(p.Param.Value, false, source), w)
	}
	if p.Exp == nil || p.Param == nil || p.Excl || p.Index != nil {
		return []word{w}
	}
	value := r.plainParam(p.Param.Value, false, source)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if len(value) == 1 && value[0].known() != "" {
			return value
		}
		if len(value) == 1 && value[0].Literal && p.Exp.Op == syntax.DefaultUnsetOrNull {
			if text, ok := r.knownText(p.Exp.Word); ok {
				return literals(text)
			}
		}
		w.guess = r.fallback(join(value, " "), p.Exp)
		w.assumed = p.Param.Value != "TMPDIR" && !strings.HasPrefix(w.guess, OwnTemp)
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		w = guessRenamed(value, w)
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		r.scope.forget(p.Param.Value)
	}
	return []word{w}
}

// fallback guesses the value of ${name:-default}, which scripts often use to name a settings folder.
func (r *reader) fallback(value word, exp *syntax.Expansion) string {
	if value.guess != placeholder && value.guess != UnsetTemp || exp.Word == nil || exp.Op != syntax.DefaultUnsetOrNull {
		return value.guess
	}
	defer r.enter()()
	n := len(r.found)
	guess := r.text(exp.Word).guess
	r.found = r.found[:n] // its commands have been read once already
	return guess
}

func (r *reader) plainParam(name string, all bool, source string) []word {
	n, err := strconv.Atoi(name)
	params := r.lookup("@")
	r.spend(min(max(n, 0), len(params)) / 64)
	switch {
	case name == "@" || name == "*":
		return params
	case all:
		return r.lookup(name)
	case err != nil || n < 1:
		w := r.value(name)
		if !w.Literal && w.Text == "$"+name {
			w.Text = source
		}
		return []word{w}
	case slices.ContainsFunc(params[:min(n, len(params))], func(w word) bool { return w.splits }):
		return []word{unknown(source)}
	case n > len(params):
		return literals("")
	default:
		return params[n-1 : n]
	}
}

// substitute reads $(...). Its value is known for pwd, for cat with a here-document, and for the programs in
// substitutionValue.
func (r *reader) substitute(c *syntax.CmdSubst) word {
	r.subshell(func() { r.stmts(c.Stmts) })
	if len(c.Stmts) == 1 {
		if r.source(c.Stmts[0]) == "pwd" {
			return *r.scope.dir
		}
		if out := r.output(c.Stmts[0]); out.Literal && len(c.Stmts[0].Redirs) > 0 {
			return literal(strings.TrimRight(out.Text, "\n"))
		}
		return r.substitutionValue(c.Stmts[0], unknown(r.source(c)))
	}
	return unknown(r.source(c))
}

// substitutionsIn reads the commands substituted anywhere within n.
func (r *reader) substitutionsIn(n syntax.Node) {
	syntax.Walk(n, func(n syntax.Node) bool {
		r.spend(1)
		s, ok := n.(*syntax.Stmt)
		if ok {
			r.subshell(func() { r.stmt(s) })
		}
		return !ok
	})
}

// unquote removes each backslash that stands before one of the given bytes.
func unquote(s, before string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && strings.IndexByte(before, s[i+1]) >= 0 {
			if i++; s[i] == '\n' {
				continue
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// unescape decodes $'...'. Escapes that Go does not share make the word unknown.
func unescape(s string) word {
	var b strings.Builder
	for rest := strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`, `\e`, "\x1b").Replace(s); rest != ""; {
		c, wide, after, err := strconv.UnquoteChar(rest, 0)
		switch {
		case err != nil || c == 0:
			return unknown("$'" + s + "'")
		case wide:
			b.WriteRune(c)
		default:
			b.WriteByte(byte(c))
		}
		rest = after
	}
	return literal(b.String())
}
