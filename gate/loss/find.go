package loss

import (
	"io/fs"
	"math"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	"assent/gate/shell"
)

// A testResult is the possible results of a part of find's expression. A test that the gate does not model may have either.
type testResult struct{ mayBeTrue, mayBeFalse bool }

var (
	alwaysTrue = testResult{mayBeTrue: true}
	either     = testResult{true, true}
)

func known(b bool) testResult { return testResult{b, !b} }

// A findEntry is one file that find examines.
type findEntry struct {
	path, printed string
	kind          fs.FileMode
	// reached is set if the file may reach the listing's action, and pruned if find is certain not to descend into it.
	reached, pruned bool
}

// A test is part of find's expression. Sure is set if find is certain to evaluate it.
type test func(v *findEntry, sure bool) testResult

// A findExpression is find's expression, compiled.
type findExpression struct {
	words              []shell.Word
	at, action         int
	minDepth, maxDepth int
	prints, depthFirst bool
	unreadable         bool
	test               test
}

// find lists at least the files below one start that reach the listing's action.
func (l *inspector) find(listing *shell.Listing, root shell.Target, start string) (paths []string, ok bool) {
	s := compile(listing)
	printedStart := root.Text
	if root.Pattern {
		printedStart = start
	}
	if listing.Follows {
		start += "/"
	}
	info, err := os.Lstat(start)
	if err != nil {
		return nil, !os.IsPermission(err)
	}
	start, ok = strings.TrimSuffix(start, "/"), !s.unreadable
	consider := func(p, below string, kind fs.FileMode) bool {
		v := findEntry{path: p, printed: strings.TrimSuffix(printedStart, "/") + below, kind: kind}
		depth := strings.Count(below, "/")
		if depth >= s.minDepth {
			if result := s.test(&v, true); v.reached || s.action < 0 && !s.prints && result.mayBeTrue {
				paths = append(paths, p)
			}
		}
		ok = ok && (!listing.Follows || kind&fs.ModeSymlink == 0 || !isFolder(p))
		return depth < s.maxDepth && (!v.pruned || s.depthFirst)
	}
	first := start
	if info.IsDir() {
		first += "/" // so that a link is still followed
	}
	if !consider(first, "", info.Mode().Type()) || !info.IsDir() {
		return paths, ok
	}
	complete := l.walk(first, func(p string, entry fs.DirEntry) bool {
		return consider(p, p[len(start):], entry.Type()) && entry.Name() != "node_modules" // its contents can be reinstalled
	})
	return paths, ok && complete
}

func compile(listing *shell.Listing) *findExpression {
	s := &findExpression{words: listing.Find, action: listing.Action, maxDepth: math.MaxInt}
	s.test = s.alternatives()
	s.unreadable = s.unreadable || s.at < len(s.words)
	return s
}

func (s *findExpression) peek() string {
	if s.at < len(s.words) {
		return s.words[s.at].Text
	}
	return ")"
}

func (s *findExpression) take() (w shell.Word) {
	if s.at++; s.at <= len(s.words) {
		w = s.words[s.at-1]
	}
	return w
}

func (s *findExpression) alternatives() test {
	left := s.sequence()
	if !matchesAny(s.peek(), "-o -or") {
		return left
	}
	s.take()
	right := s.alternatives()
	return func(v *findEntry, sure bool) testResult {
		a := left(v, sure)
		if !a.mayBeFalse {
			return a
		}
		b := right(v, sure && !a.mayBeTrue)
		return testResult{a.mayBeTrue || b.mayBeTrue, b.mayBeFalse}
	}
}

func (s *findExpression) sequence() test {
	var tests []test
	for !matchesAny(s.peek(), ") -o -or") {
		tests = append(tests, s.primary())
	}
	return func(v *findEntry, sure bool) testResult {
		all := alwaysTrue
		for i := 0; i < len(tests) && all.mayBeTrue; i++ {
			t := tests[i](v, sure && !all.mayBeFalse)
			all = testResult{t.mayBeTrue, all.mayBeFalse || t.mayBeFalse}
		}
		return all
	}
}

func constant(t testResult) test { return func(*findEntry, bool) testResult { return t } }

func (s *findExpression) primary() test {
	index := s.at
	w := s.take()
	switch name := w.Text; {
	case name == "!" || name == "-not":
		inner := s.primary()
		return func(v *findEntry, sure bool) testResult {
			t := inner(v, sure)
			return testResult{t.mayBeFalse, t.mayBeTrue}
		}
	case name == "(":
		inner := s.alternatives()
		s.take()
		return inner
	case name == "-prune":
		return func(v *findEntry, sure bool) testResult {
			v.pruned = v.pruned || sure
			return alwaysTrue
		}
	case matchesAny(name, "-delete -print -print0 -exec -execdir -ok -okdir"):
		return s.act(name, index)
	case matchesAny(name, "-name -iname -path -ipath -wholename -iwholename -regex -iregex -nameregex"):
		return nameTest(name, s.take())
	case name == "-type":
		return typeTest(s.take())
	case name == "-empty":
		return func(v *findEntry, _ bool) testResult {
			info, err := os.Lstat(v.path)
			entries, _ := os.ReadDir(v.path)
			if err != nil || info.IsDir() && s.depthFirst { // it may have been emptied by then
				return either
			}
			return known(len(entries) == 0 && (info.IsDir() || info.Size() == 0))
		}
	}
	return s.setting(w)
}

func (s *findExpression) act(name string, index int) test {
	result, printing := alwaysTrue, strings.HasPrefix(name, "-print")
	s.prints, s.depthFirst = s.prints || printing, s.depthFirst || name == "-delete"
	if matchesAny(name, "-exec* -ok*") {
		for previous := ""; s.at < len(s.words); {
			word := s.take().Text
			if word == ";" || word == "+" && previous == "{}" {
				break
			}
			previous = word
		}
		result = either
	}
	return func(v *findEntry, _ bool) testResult {
		v.reached = v.reached || index == s.action || printing && s.action < 0
		return result
	}
}

// setting reads an option, or a test that may go either way.
func (s *findExpression) setting(w shell.Word) test {
	switch name := w.Text; {
	case name == "-maxdepth" || name == "-mindepth":
		if n, err := strconv.Atoi(s.take().Text); err == nil && name == "-maxdepth" {
			s.maxDepth = n
		} else if err == nil {
			s.minDepth = n
		}
	case name == "-depth" || name == "-d":
		s.depthFirst = true
	case name == "-false":
		return constant(known(false))
	case matchesAny(name, "-a -and -true -xdev -mount -follow -daystart -noleaf -ignore_readdir_race -ls -quit"):
	case matchesAny(name, "-printf -regextype -fprint -fprint0 -fls"):
		s.take()
	case matchesAny(name, "-readable -writable -executable -nouser -nogroup"):
		return constant(either)
	case matchesAny(name, "*time *min -newer* -anewer -cnewer -size -perm -user -group -uid -gid -links -inum -samefile -lname -ilname -xtype -fstype -used"):
		s.take()
		return constant(either)
	default:
		s.unreadable = true
	}
	return constant(alwaysTrue)
}

// nameTest matches a name or a path. The shell reader writes fd's pattern as -nameregex.
func nameTest(name string, pattern shell.Word) test {
	source := "^(?:" + globRegexp(pattern.Text) + ")$"
	switch name {
	case "-nameregex":
		source = "(?i)" + pattern.Text
	case "-regex", "-iregex":
		// Go agrees with find only on patterns that avoid the syntax that differs between dialects.
		if source = "^(?:" + pattern.Text + ")$"; strings.ContainsAny(pattern.Text, "(|{") {
			return constant(either)
		}
	}
	if strings.HasPrefix(name, "-i") {
		source = "(?i)" + source
	}
	re, err := regexp.Compile("(?s)" + source)
	if err != nil || !pattern.Literal && strings.ContainsAny(pattern.Text, "$`") {
		return constant(either)
	}
	if matchesAny(name, "-name -iname -nameregex") {
		if end := strings.TrimPrefix(pattern.Text, "*"); name == "-name" && end != pattern.Text && !strings.ContainsAny(end, wildcards+`\`) {
			return func(v *findEntry, _ bool) testResult { return known(strings.HasSuffix(v.printed, end)) }
		}
		return func(v *findEntry, _ bool) testResult { return known(re.MatchString(path.Base(v.printed))) }
	}
	return func(v *findEntry, _ bool) testResult { return known(re.MatchString(v.printed)) }
}

// globRegexp translates one of find's patterns, in which "*" matches slashes and leading dots too.
func globRegexp(glob string) string {
	var re strings.Builder
	for i := 0; i < len(glob); i++ {
		switch end := strings.IndexByte(glob[i:], ']'); {
		case glob[i] == '*':
			re.WriteString(".*")
		case glob[i] == '?':
			re.WriteString(".")
		case glob[i] == '[' && end > 1:
			re.WriteString(strings.Replace(glob[i:i+end+1], "[!", "[^", 1))
			i += end
		case glob[i] == '\\' && i+1 < len(glob):
			i++
			fallthrough
		default:
			re.WriteString(regexp.QuoteMeta(glob[i : i+1]))
		}
	}
	return re.String()
}

func typeTest(letters shell.Word) test {
	kind, ok := map[string]fs.FileMode{"f": 0, "d": fs.ModeDir, "l": fs.ModeSymlink}[letters.Text]
	if !ok {
		return constant(either)
	}
	return func(v *findEntry, _ bool) testResult { return known(v.kind == kind) }
}
