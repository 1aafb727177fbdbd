package teams

import (
	"regexp"
	"strings"
	"sync"
)

// A TextRun renders no Markdown, but it still changes text in three ways: it evaluates date functions,
// it collapses white space as HTML does, and it lets a long word run off the card.

var dateFunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\{\{(?:DATE|TIME)\(`) })

// splitFunctions cuts text between the opening braces of each function, so that no piece contains one.
func splitFunctions(text string) (pieces []string) {
	from := 0
	for _, match := range dateFunction().FindAllStringIndex(text, -1) {
		pieces, from = append(pieces, text[from:match[0]+1]), match[0]+1
	}
	return append(pieces, text[from:])
}

// Callers' text never contains these spaces, since the messenger has written them as escapes.
const (
	fixedSpace = "\u00A0"
	tabSpaces  = "\u2003\u2003\u2003\u2003"
	mayWrap    = "\u200B"
)

// longestWord leaves a commit's hash and an account's id whole, for people to copy.
const longestWord = 40

// keepVisible replaces the white space that would collapse, and lets long words wrap.
func keepVisible(text string) string {
	var b strings.Builder
	previous, width := '\n', 0
	for i, r := range text {
		shown := string(r)
		switch {
		case r == '\t':
			shown = tabSpaces
		case r == ' ' && (previous == ' ' || previous == '\n' || i+1 == len(text) || text[i+1] == '\n'):
			shown = fixedSpace
		}
		if width++; shown == " " || shown == "\n" {
			width = 0
		} else if width > longestWord {
			b.WriteString(mayWrap)
			width = 1
		}
		b.WriteString(shown)
		previous = r
	}
	return b.String()
}
