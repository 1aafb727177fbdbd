package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Listing describes the file names that one program passes to another, as in find | xargs rm. It may include more
// files than the program would print, but never fewer.
type Listing struct {
	// Roots are the files themselves, unless Find or Git is set.
	Roots []Target
	// Find is find's expression. The names are those that reach the action at index Action, or the printed ones if
	// Action is -1.
	Find   []Word
	Action int
	// Follows is set if find follows links.
	Follows bool
	// Git is the arguments of a git command that lists files, and runs in the one root.
	Git []Word
	// Splits is set if a name that contains white space is split into several.
	Splits bool

	dir string // the folder that the names are relative to, or "" if that does not matter
}

// listingWord returns a word for the names in a listing.
func listingWord(l *Listing) word {
	w := unknown("…")
	w.listing = l
	return w
}

// isRelative reports whether every name is known to be below the working folder.
func (l *Listing) isRelative() bool {
	return l != nil && !slices.ContainsFunc(l.Roots, func(t Target) bool { return t.Computed || absolute(t.Text) || strings.Contains(t.Text, "..") })
}

// filters print some of the lines that they read, and change none.
const filters = "grep egrep fgrep head tail sort uniq tac shuf"

// listing says which files a statement prints the names of, or returns nil.
func (r *reader) listing(s *syntax.Stmt) *Listing {
	if pipe, ok := s.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		if !among(r.name(pipe.Y), filters) || substitutes(pipe.Y) {
			return nil
		}
		opts, rest := parseAnywhere(r.fields(pipe.Y.Cmd.(*syntax.CallExpr).Args[1:]...), "n e k t")
		if opts.has("o c l r R only-matching") && strings.HasSuffix(r.name(pipe.Y), "grep") || len(rest) > 1 {
			return nil
		}
		return r.listing(pipe.X)
	}
	name := r.name(s)
	if !among(name, "find gfind fd fdfind ls git grep rg") || substitutes(s) {
		return nil
	}
	l := r.listingOf(name, r.fields(s.Cmd.(*syntax.CallExpr).Args[1:]...))
	if l != nil {
		l.dir = r.scope.dir.guess
	}
	return l
}

func (r *reader) listingOf(name string, args []word) *Listing {
	switch name {
	case "find", "gfind":
		if slices.ContainsFunc(args, func(w word) bool { return among(w.Text, "-printf -exec -execdir -ls") }) {
			return nil
		}
		return r.findListing(args, -1)
	case "fd", "fdfind":
		return r.fdListing(args)
	case "git":
		if sub, _ := shift(args); among(sub.Text, "ls-files diff") {
			return &Listing{Roots: r.targets(literal(".")), Git: toWords(args)}
		}
	case "ls":
		opts, files := parseAnywhere(args, "")
		switch {
		case len(files) == 0 && opts.has("a A"):
			files = []word{glob(".*"), glob("*")}
		case len(files) == 0:
			files = []word{glob("*")}
		case !opts.has("d") && slices.ContainsFunc(files, func(w word) bool { return !strings.Contains(w.guess, "*.") }):
			return nil // for a folder it prints names without the folder
		}
		if !opts.has("l R") {
			return &Listing{Roots: r.targets(files...)}
		}
	default:
		opts, files := parseAnywhere(args, "e f g t T m A B C include exclude exclude-dir glob type regexp")
		if !opts.has("e f regexp files") {
			files = tail(files)
		}
		if opts.has("l L files files-with-matches files-without-match") {
			return r.findListing(append(files, literals("-type", "f")...), -1)
		}
	}
	return nil
}

func glob(pattern string) word { return word{Word: Word{Text: pattern}, guess: pattern} }

// findParts splits find's arguments into the folders to search and the expression.
func findParts(args []word) (roots, expression []word) {
	for len(args) > 0 && (among(args[0].Text, "-H -L -P -E -x -s --") || strings.HasPrefix(args[0].Text, "-O")) {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(w word) bool { return isOption(w) || among(w.Text, "( !") })
	if n < 0 {
		n = len(args)
	}
	if n == 0 {
		return literals("."), args
	}
	return args[:n], args[n:]
}

// findListing returns the files that reach the action at the given index of find's expression.
func (r *reader) findListing(args []word, action int) *Listing {
	roots, expression := findParts(args)
	follows := slices.ContainsFunc(args, func(w word) bool { return among(w.Text, "-L -H -follow") })
	return &Listing{Roots: r.targets(roots...), Find: append(toWords(expression), Word{"-true", true}), Action: action, Follows: follows}
}

// fdListing translates fd's search to a find expression. It omits what only narrows the search, such as ignore files.
func (r *reader) fdListing(args []word) *Listing {
	opts, rest := parseAnywhere(args, "e t d E S j o extension type max-depth min-depth exclude size threads owner changed-within changed-before search-path")
	if opts.has("base-directory format") {
		return nil
	}
	pattern, find := shift(rest)
	find = slices.Concat(find, opts.values("search-path"), literals("-mindepth", "1"))
	if opts.has("L follow") {
		find = append(find, literal("-follow"))
	}
	switch {
	case opts.has("p full-path F fixed-strings") || pattern.Text == "":
	case opts.has("g glob"):
		find = append(find, literal("-iname"), pattern)
	default:
		find = append(find, literal("-nameregex"), pattern)
	}
	if extensions := opts.values("e extension"); len(extensions) > 0 {
		find = append(find, literals("(", "-false")...)
		for _, extension := range extensions {
			find = append(find, literal("-o"), literal("-iname"), concat(literal("*."), extension))
		}
		find = append(find, literal(")"))
	}
	return r.findListing(find, -1)
}

// items returns a word for the names that a program such as xargs reads from its input.
func (r *reader) items(input *word, splits bool) word {
	switch {
	case input == nil:
	case input.listing != nil:
		l := *input.listing
		l.Splits = splits
		return listingWord(&l)
	case input.Literal && !strings.ContainsAny(input.Text, `'"\`):
		return r.filesWord(literals(strings.FieldsFunc(input.Text, func(c rune) bool { return c == '\n' || splits && (c == ' ' || c == '\t') })...))
	}
	return unknown("…")
}

func (r *reader) filesWord(files []word) word {
	return listingWord(&Listing{Roots: r.targets(files...), dir: r.scope.dir.guess})
}

// readsName gives the variable of `while read name`, or "".
func (r *reader) readsName(cond []*syntax.Stmt) string {
	if len(cond) != 1 || r.name(cond[0]) != "read" || substitutes(cond[0]) {
		return ""
	}
	if _, names := parseLeading(r.fields(cond[0].Cmd.(*syntax.CallExpr).Args[1:]...), "d t"); len(names) == 1 {
		return names[0].Text
	}
	return ""
}
