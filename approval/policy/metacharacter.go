package policy

import (
	"regexp"
	"strings"
	"sync"
)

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
