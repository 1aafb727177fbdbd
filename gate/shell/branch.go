package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A project's script often chooses between tasks by its arguments. Inside such a script the reader therefore skips a
// branch that cannot run. In the agent's own command line it reads every branch.

// caseItems gives the items of a case statement that may run.
func (r *reader) caseItems(c *syntax.CaseClause) (items []*syntax.CaseItem) {
	subject, ok := r.knownText(c.Word)
	if !ok {
		return c.Items
	}
	for i, item := range c.Items {
		for _, w := range item.Patterns {
			pattern, ok := r.knownText(w)
			matches, err := path.Match(strings.ReplaceAll(pattern, "/", placeholder), strings.ReplaceAll(subject, "/", placeholder))
			switch {
			case !ok || err != nil || strings.Contains(pattern, "["), matches && item.Op != syntax.Break:
				return c.Items[i:]
			case matches:
				return c.Items[i : i+1]
			}
		}
	}
	return nil
}

// evalCondition evaluates a condition such as [ "$1" = deploy ] or [[ -n $2 ]].
func (r *reader) evalCondition(cond ...*syntax.Stmt) (isTrue, known bool) {
	if len(cond) != 1 {
		return false, false
	}
	var operator string
	var sides []*syntax.Word
	switch c := cond[0].Cmd.(type) {
	case *syntax.CallExpr:
		if n := len(c.Args); n == 4 && c.Args[0].Lit() == "[" {
			operator, sides = c.Args[1].Lit(), c.Args[2:3]
		} else if n == 5 && c.Args[0].Lit() == "[" {
			operator, sides = c.Args[2].Lit(), []*syntax.Word{c.Args[1], c.Args[3]}
		}
	case *syntax.TestClause:
		operator, sides = testParts(c.X)
	}
	var texts []string
	for _, side := range sides {
		if text, ok := r.knownText(side); ok && !strings.ContainsAny(text, "*?[") {
			texts = append(texts, text)
		}
	}
	switch {
	case len(texts) == 1 && len(sides) == 1 && among(operator, "-n -z") && (texts[0] != "" || r.source(sides[0])[0] == '"'):
		return (texts[0] == "") == (operator == "-z") != cond[0].Negated, true
	case len(texts) == 2 && among(operator, "= == !="):
		return (texts[0] == texts[1]) == (operator != "!=") != cond[0].Negated, true
	}
	return false, false
}

func testParts(test syntax.TestExpr) (operator string, sides []*syntax.Word) {
	switch t := test.(type) {
	case *syntax.UnaryTest:
		x, _ := t.X.(*syntax.Word)
		return t.Op.String(), []*syntax.Word{x}
	case *syntax.BinaryTest:
		x, _ := t.X.(*syntax.Word)
		y, _ := t.Y.(*syntax.Word)
		return t.Op.String(), []*syntax.Word{x, y}
	}
	return "", nil
}

// knownText returns a word's text if the word is inside a project's script, is literal, and contains no command
// substitution.
func (r *reader) knownText(w *syntax.Word) (string, bool) {
	if len(r.frame.via) == 0 || w == nil || slices.ContainsFunc([]string{"$(", "`", "<(", ">("}, func(s string) bool { return strings.Contains(r.source(w), s) }) {
		return "", false
	}
	text := r.text(w)
	return text.Text, text.Literal
}
