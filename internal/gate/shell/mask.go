package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const masked = "***"

// secrets matches a secret as whichever group took part. No group can hold a space, a quote, a
// slash or a shell operator, so not even a script quoted inside a word can hide code in one.
var secrets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`://[\w.%+~-]*:([\w.%+~=!,:^*@-]+)@`,
		`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[sr]k_(?:live|test)_|whsec_|npm_|pypi-|hf_|AIza)([\w-]{20,})`,
		`\b(?:AKIA|ASIA)([A-Z0-9]{16})\b`,
		`\beyJ([\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`,
		`\d{8,10}:(AA[\w-]{30,})`,
		`(?i:authorization: ?(?:bearer|basic|token) |x-api-key: ?)([\w.+=~-]{8,})`,
	}, "|"))
})

// MaskText hides well-known token shapes and URL passwords.
func MaskText(s string) string {
	return maskWhere(s, func(int, int) bool { return true })
}

// Mask is MaskText for a script. It changes only literal text, and never the name of a program
// or a variable.
func Mask(script string) string {
	file, err := parse(script)
	if err != nil {
		return MaskText(script)
	}
	code := make([]bool, len(script))
	keep := func(n syntax.Node) {
		from, to := span(n, script)
		for i := from; i < to; i++ {
			code[i] = true
		}
	}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				keep(n.Args[0])
			}
		case *syntax.ParamExp:
			if n.Param != nil {
				keep(n.Param)
			}
		}
		return true
	})
	return maskWhere(script, func(from, to int) bool { return !slices.Contains(code[from:to], true) })
}

func maskWhere(s string, allowed func(from, to int) bool) string {
	var b strings.Builder
	done := 0
	for _, match := range secrets().FindAllStringSubmatchIndex(s, -1) {
		for g := 2; g < len(match); g += 2 {
			if from, to := match[g], match[g+1]; from >= 0 && allowed(from, to) {
				b.WriteString(s[done:from] + masked)
				done = to
			}
		}
	}
	return b.String() + s[done:]
}

// span gives the bytes of src that n covers, always within bounds.
func span(n syntax.Node, src string) (from, to int) {
	to = min(int(n.End().Offset()), len(src))
	return min(int(n.Pos().Offset()), to), to
}
