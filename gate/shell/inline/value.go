package inline

import (
	"slices"
	"strings"
)

// A value is either a list, or the set of strings that an expression may equal. A loop variable has several.
type value struct {
	texts []string
	list  bool
}

func text(s string) value { return value{texts: []string{s}} }

func (v value) isKnown() bool {
	return len(v.texts) > 0 && !strings.Contains(strings.Join(v.texts, ""), unknown)
}

// one returns the string that v must equal, or unknown.
func (v value) one() string {
	if len(v.texts) != 1 || v.list {
		return unknown
	}
	return v.texts[0]
}

// words gives v as arguments of a program.
func (v value) words() []string {
	if v.list {
		return v.texts
	}
	return []string{v.one()}
}

type arguments struct {
	values []value
	named  map[string]value // keyword arguments, and the fields of an object among them
	tokens []token
}

func (a arguments) isTrue(name string) bool { return a.named[name].one() == "true" }

// arguments reads the list that starts at i, with or without brackets.
func (r *reader) arguments(i int) arguments {
	args := arguments{named: map[string]value{}}
	start, bracketed := min(i, len(r.tokens)), among(r.at(i), "( [")
	if bracketed && (r.at(i) == "(" || r.at(i-1) == "" || r.tokens[i-1].kind != name) {
		i++
	} else {
		bracketed = false
	}
	for inObject := false; i < len(r.tokens); {
		var v value
		switch key := r.tokens[i]; {
		case r.at(i) == "," || r.at(i) == "\n" && bracketed:
			i++
		case r.at(i) == "{" || r.at(i) == "}" && inObject:
			inObject, i = r.at(i) == "{", i+1
		case r.endsExpression(i):
			args.tokens = r.tokens[start:i]
			return args
		case key.kind != symbol && among(r.at(i+1), "= : =>"):
			v, i = r.expression(i + 2)
			if args.named[key.text] = v; among(key.text, "path args cmd command") {
				args.values = append(args.values, v)
			}
		default:
			v, i = r.expression(i)
			args.values = append(args.values, v)
		}
	}
	args.tokens = r.tokens[start:]
	return args
}

func (r *reader) endsExpression(i int) bool {
	return i >= len(r.tokens) || r.at(i) == "\n" || among(r.at(i), ", ; : ) ] } or and if unless for do end | &")
}

// expression evaluates the tokens from i on, and gives the index of the one that ends them.
func (r *reader) expression(i int) (v value, end int) {
	r.depth++
	defer func() { r.depth-- }()
	r.spend(1 + r.depth/16)
	v, i = r.operand(i)
	for !r.endsExpression(i) {
		var next value
		switch operator := r.at(i); {
		case operator == "+" || operator == "." && r.language&(Perl|PHP) != 0:
			next, i = r.operand(i + 1)
			v = r.concatenate(v, "", next)
		case operator == "/":
			next, i = r.operand(i + 1)
			v = r.joinPaths([]value{v, next})
		case r.tokens[i].kind == quoted:
			next, i = r.operand(i)
			v = r.concatenate(v, "", next)
		default:
			_, i = r.operand(i)
			v = text(unknown)
		}
	}
	return v, i
}

func (r *reader) concatenate(a value, separator string, b value) (v value) {
	if a.list || b.list {
		r.spend(len(a.texts) + len(b.texts))
		return value{texts: slices.Concat(a.words(), b.words()), list: true}
	}
	for _, x := range a.texts {
		for _, y := range b.texts {
			r.spend(1 + (len(x)+len(y))/64)
			v.texts = append(v.texts, x+separator+y)
		}
	}
	return v
}

func (r *reader) joinPaths(parts []value) value {
	v := text(".")
	for i, part := range parts {
		if i == 0 || r.language == Python && strings.HasPrefix(part.one(), "/") {
			v = part
		} else {
			v = r.concatenate(v, "/", part)
		}
	}
	return v
}

// operand evaluates a string, a list, a name or a call, with the members and calls that follow it.
func (r *reader) operand(i int) (v value, end int) {
	r.spend(1)
	switch {
	case r.endsExpression(i):
		return text(unknown), i
	case r.tokens[i].kind == quoted:
		v, i = text(r.tokens[i].text), i+1
	case r.at(i) == "[" || r.at(i) == "(":
		v, i = r.bracketed(i)
	case r.at(i) == "{":
		return text(unknown), r.after(i)
	default:
		v, i = r.member(text(unknown), i)
	}
	for {
		switch {
		case (r.at(i) == "::" || r.at(i) == "." && r.language&(Perl|PHP) == 0) && i+1 < len(r.tokens):
			v, i = r.member(v, i+1)
		case r.at(i) == "[" || r.at(i) == "{" && r.language == Perl:
			end := r.after(i)
			if v = text(unknown); end == i+3 && r.tokens[i+1].text == "HOME" {
				v = text(r.home)
			}
			i = end
		default:
			return v, i
		}
	}
}

func (r *reader) bracketed(i int) (v value, end int) {
	inner := *r
	end = r.after(i)
	inner.tokens = r.tokens[i:end]
	items := inner.arguments(0).values
	if r.at(i) == "(" && len(items) == 1 {
		return items[0], end
	}
	v.list = true
	for _, item := range items {
		v.texts = append(v.texts, item.words()...)
	}
	return v, end
}

// after gives the index that follows the bracket which closes the one at i.
func (r *reader) after(i int) int {
	start := i
	for depth := 0; i < len(r.tokens); {
		switch r.at(i) {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if i++; depth == 0 {
			break
		}
	}
	r.spend((i - start) / 16)
	return i
}

// member evaluates the name at i, which may be called, and may be a member of the value before it.
func (r *reader) member(of value, i int) (v value, end int) {
	called, receiver := r.at(i), r.receiver(i)
	if r.at(i+1) != "(" {
		switch known, ok := r.variables[called]; {
		case ok && receiver == "" && len(known.texts) > 0:
			return known, i + 1
		case among(called, "true True"):
			return text("true"), i + 1
		case called == "HOME" && receiver == "env", called == "home" && receiver == "Dir":
			return text(r.home), i + 1
		}
		return text(unknown), i + 1
	}
	args := r.arguments(i + 1).values
	return r.result(of, receiver, called, args), r.after(i + 1)
}

// result gives what one of the usual functions on paths and command lines returns.
func (r *reader) result(of value, receiver, called string, args []value) value {
	if len(args) == 0 && of.isKnown() {
		args = []value{of}
	}
	switch {
	case among(called, "home homedir"), among(called, "getenv get") && len(args) > 0 && args[0].one() == "HOME":
		return text(r.home)
	case among(called, "cwd getcwd"):
		return text(".")
	case len(args) == 0:
	case among(called, "expanduser expand_path") && len(args) == 1:
		if rest, ok := strings.CutPrefix(args[0].one(), "~"); ok && (rest == "" || rest[0] == '/') {
			return text(r.home + rest)
		}
		return args[0]
	case among(called, "Path PosixPath Pathname str abspath absolute resolve realpath"), called == "new" && receiver == "Pathname",
		called == "join" && among(receiver, "path File"):
		return r.joinPaths(args)
	case called == "split" && len(args) == 1 && (receiver == "shlex" || of.one() == args[0].one()) && !strings.ContainsAny(args[0].one(), `"'`):
		return value{texts: strings.Fields(args[0].one()), list: true}
	}
	return text(unknown)
}
