package policy

import (
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// A typo in text that is only compared fails silently: a rule matches nothing, or a step is skipped. The readers in
// this file refuse such typos.

// compared reads text that must equal or match what someone else writes.
func (r *reader) compared(n *node) string {
	text := r.line(n)
	if strings.ContainsFunc(text, isInvisible) {
		r.fault(n, "%s contains an invisible character or an unusual space in %+q, so it would match nothing; type it again", quote(n.key), text)
		return ""
	}
	return text
}

// isInvisible reports whether c is invisible or an unusual space. It allows the joiners, which Persian and emoji need.
func isInvisible(c rune) bool {
	return c != ' ' && unicode.IsSpace(c) || unicode.Is(unicode.Cf, c) && !unicode.Is(unicode.Join_Control, c)
}

// single refuses unquoted text that looks like several items run together, or an item and a comment. Semicolons and
// East Asian commas always count as separators.
func (r *reader) single(n *node, separators string) {
	switch {
	case n == nil || n.quoted:
	case strings.Contains(n.text, " //") || strings.Contains(n.text, "# "):
		r.fault(n, "%s reads all of %s; begin a comment with a space and #, or put it in quotes if it is none", quote(n.key), quote(n.text))
	case strings.ContainsAny(n.text, separators+";；，、"):
		r.fault(n, "%s reads %s as one item; list several as [one, two], or put it in quotes if it is one", quote(n.key), quote(n.text))
	}
}

// comparedValue reads a value that a test looks for. An enum's is already checked against its list.
func (r *reader) comparedValue(n *node, s *slot, separators string) string {
	if s.kind != typeString && s.kind != typeText {
		return r.value(n, s)
	}
	noFaults := r.watchFaults()
	if s.kind == typeString && r.compared(n) != "" {
		r.single(n, separators)
	}
	if !noFaults() {
		return ""
	}
	literal := *n
	literal.text = r.literal(n, n.text, wildcard, negation, anchor, alternative, outerSpace)
	return r.value(&literal, s)
}

// pattern refuses the metacharacters of richer pattern languages.
func (r *reader) pattern(n *node) string {
	text := r.compared(n)
	if strings.ContainsAny(text, "?[{") || strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$") {
		r.fault(n, "%s cannot be %s; write a pattern whose only wildcard is *, without ? [ { ^ or $", quote(n.key), quote(text))
		return ""
	}
	return text
}

// listedPattern reads one pattern of a list. It refuses a|b even in quotes, since a regular expression would be quoted
// too.
func (r *reader) listedPattern(n *node) string {
	text := r.pattern(n)
	switch {
	case text == "":
	case strings.Contains(strings.ReplaceAll(text, " | ", " "), "|") && !strings.Contains(text, "*|"):
		r.fault(n, "| does not mean \"or\" in %s; list each pattern, as [one, two]", quote(text))
	case wordDotStar().MatchString(text):
		r.notice(n, `the dot in %s is a plain dot; for any text write * alone, or for a dot and then any text write '\.*'`, quote(text))
		fallthrough
	default:
		r.single(n, " ,")
	}
	return r.literal(n, text, regexpDot, negation, outerSpace)
}

// toolPattern refuses the agents' own notations, such as Edit|Write, mcp__shop__.* and Bash(git push:*).
func (r *reader) toolPattern(n *node) string {
	text := r.pattern(n)
	if strings.ContainsAny(text, " ,|()") || strings.Contains(text, "_.*") || text == ".*" {
		r.fault(n, "`tool` cannot be %s; name one tool, with * for any text, and match a shell command with `command`", quote(text))
	}
	return text
}

func (r *reader) slashCommand(n *node) string {
	text := r.compared(n)
	if strings.ContainsAny(text, " ,|*") {
		r.fault(n, "%s cannot name a slash command; list whole names without arguments, as [cycle, release]", quote(text))
	}
	return text
}

func (r *reader) command(n *node) []string {
	words := nonEmptyList(r, n, r.commandWord)
	if len(words) > 0 && strings.Contains(path.Base(words[0]), " ") && n.children[0].quoted {
		r.fault(n, "%s would be the program's name; give each word its own item, as [git, push]", quote(words[0]))
	}
	return words
}

func (r *reader) commandWord(n *node) string {
	word := r.compared(n)
	switch {
	case strings.HasSuffix(word, "*"):
		r.fault(n, "`command` has no wildcards, and matches whatever follows its words; take the * out of %s, or use `match`", quote(word))
	case strings.IndexAny(word, "–—") == 0:
		r.fault(n, "%s starts with a long dash; type - or --", quote(word))
	case !n.quoted:
		r.single(n, " |")
	default:
		return r.literal(n, word, alternative, outerSpace)
	}
	return word
}

func (r *reader) pathPattern(n *node) string {
	text := r.literal(n, r.compared(n), outerSpace)
	switch {
	case text == "":
	case !doublestar.ValidatePattern(text):
		r.fault(n, "%s cannot be %s; write a path pattern such as **/node_modules, with its brackets closed", quote(n.key), quote(text))
	case strings.ContainsAny(text[:1], "$%!") || strings.HasPrefix(text, "../"):
		r.fault(n, "%s cannot begin with a variable, ! or ..; start %s at the project, /, ~/ or **/", quote(n.key), quote(text))
	case backslashSeparates(text):
		r.fault(n, "a backslash in %s does not separate folders; write /", quote(n.key))
	case !strings.Contains(text, "{"):
		r.single(n, ",|")
	}
	return text
}

// backslashSeparates reports whether a backslash stands anywhere but before a metacharacter that needs one.
func backslashSeparates(pattern string) bool {
	for _, after := range strings.Split(pattern, `\`)[1:] {
		if strings.IndexAny(after, "[]{}?") != 0 {
			return true
		}
	}
	return false
}

// A metacharacter is special in other notations, such as regular expressions, but would be plain text here. A backslash before
// it confirms that it is meant literally. Quotes do not, since YAML often needs them anyway.
type metacharacter struct {
	find func() *regexp.Regexp // a match includes the backslash, if there is one
	fix  string
	sign string
}

var (
	wildcard    = metacharacter{onFirstUse(`\\?\*`), "* is no wildcard in %s; use `matches`", "*"}
	negation    = metacharacter{onFirstUse(`^\\?!`), `! does not mean "not" in %s; list what should match`, "!"}
	anchor      = metacharacter{onFirstUse(`^\\?\^`), "%s is not read as a regular expression; write the value itself", "^"}
	alternative = metacharacter{onFirstUse(`[^ |]\|`), `| does not mean "or" in %s; give each choice its own item or rule`, "|"}
	regexpDot   = metacharacter{onFirstUse(`(^|[^\pL\pN*])\.[*+]`), "the dot in %s is a plain dot; for any text write * alone", "."}
	outerSpace  = metacharacter{onFirstUse(`^\\? |\\? $`), "%s begins or ends with a space; take it out", " "}
)

// wordDotStar finds prod.*, which may well be meant either way. After a digit it is a version.
var wordDotStar = onFirstUse(`\pL\.\*`)

// onFirstUse compiles a pattern lazily, so that it does not slow the hook's start-up.
func onFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// literal refuses unescaped metacharacters in text, and unescapes the others.
func (r *reader) literal(n *node, text string, marks ...metacharacter) string {
	for _, m := range marks {
		bare := false
		text = m.find().ReplaceAllStringFunc(text, func(found string) string {
			plain, excused := strings.CutPrefix(found, `\`)
			bare = bare || !excused
			return plain
		})
		if bare {
			r.fault(n, m.fix+`, or if you mean that very character, write '\%s' in single quotes`, quote(n.text), m.sign)
		}
	}
	return text
}
