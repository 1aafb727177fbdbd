package policy

import (
	"regexp"
	"strings"
	"sync"
)

// A mark has a meaning in other notations, and here would only be text. Quotes cannot excuse it,
// since YAML needs them in any case; a backslash before it does.
type mark struct {
	find func() *regexp.Regexp // a match takes in the backslash, if there is one
	fix  string
	sign string
}

var (
	wildcard    = mark{onFirstUse(`\\?\*`), "* is no wildcard in %s; use `matches`", "*"}
	negation    = mark{onFirstUse(`^\\?!`), `! does not mean "not" in %s; list what should match`, "!"}
	anchor      = mark{onFirstUse(`^\\?\^`), "%s is not read as a regular expression; write the value itself", "^"}
	alternative = mark{onFirstUse(`[^ |]\|`), `| does not mean "or" in %s; give each choice its own item or rule`, "|"}
	regexpDot   = mark{onFirstUse(`(^|[^\pL\pN*])\.[*+]`), "the dot in %s is a plain dot; for any text write * alone", "."}
	outerSpace  = mark{onFirstUse(`^\\? |\\? $`), "%s begins or ends with a space; take it out", " "}
)

// wordDotStar finds prod.*, which may well be meant either way. After a digit it is a version.
var wordDotStar = onFirstUse(`\pL\.\*`)

// onFirstUse keeps the compiling of a pattern out of every hook call's start-up.
func onFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// literal refuses the marks in text, and takes the backslash off those that have one.
func (r *reader) literal(n *node, text string, marks ...mark) string {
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
