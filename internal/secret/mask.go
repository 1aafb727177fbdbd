package secret

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Stars is what a secret is shown as.
const Stars = "***"

// A Range is the byte range of a secret in a text.
type Range struct {
	From, To int
	// InURL marks the password between a URL's user and its host.
	InURL bool
}

// knownFormats matches secrets of well-known formats. The secret is whichever group matched. No group can contain a quote or
// a shell operator.
var knownFormats = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[sr]k_(?:live|test)_|whsec_|npm_|pypi-|hf_|AIza)([\w-]{20,})`,
		`\b(?:AKIA|ASIA)([A-Z0-9]{16})\b`,
		`\beyJ([\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`,
		`\d{8,10}:(AA[\w-]{30,})`,
		`hooks\.slack\.com/services/\w+/\w+/(\w{20,})`,
		`\w:([\w.!%^*+=-]+)@(?:tcp|unix)\(`, // a MySQL address as Go programs take it
		`PRIVATE KEY-----(?:\s|\\n)+((?:[A-Za-z0-9+/]{60,}(?:\r?\n[ \t]*|\\n))+[A-Za-z0-9+/=]+)(?:\s|\\n)+-----END`,
	}, "|"))
})

func findFormats(text string) (spans []Range) {
	for _, match := range knownFormats().FindAllStringSubmatchIndex(text, -1) {
		if before := text[:match[0]]; strings.HasSuffix(before, "$") || strings.HasSuffix(before, "${") {
			continue // it is the name of a variable
		}
		for g := 2; g < len(match); g += 2 {
			if match[g] >= 0 {
				spans = append(spans, Range{From: match[g], To: match[g+1]})
			}
		}
	}
	return spans
}

// MaskShapes hides only the secrets that have a well-known format.
func MaskShapes(text string) string { return Replace(text, findFormats(text), Stars) }

// Find returns the secrets in a text, in order, recognised by their format, their name or their position in a command.
// It does not know the text's language, so it skips whatever looks like code or a path.
func Find(text string) []Range {
	spans := append(scan(text), findFormats(text)...)
	slices.SortStableFunc(spans, func(a, b Range) int { return cmp.Compare(a.From, b.From) })
	var apart []Range
	for _, s := range spans {
		if n := len(apart) - 1; n >= 0 && s.From < apart[n].To {
			apart[n].To = max(apart[n].To, s.To)
		} else {
			apart = append(apart, s)
		}
	}
	return apart
}

// Replace puts the same text in place of each span. The spans must be in order and apart.
func Replace(text string, spans []Range, with string) string {
	var b strings.Builder
	done := 0
	for _, s := range spans {
		b.WriteString(text[done:s.From] + with)
		done = s.To
	}
	return b.String() + text[done:]
}

// Mask hides all that Find finds. It is for text that nothing will run, such as a remote's URL.
func Mask(text string) string { return Replace(text, Find(text), Stars) }

// IsField reports whether the whole value of a named field, such as a key in JSON, is a secret. A field called just
// "token" or "secret" often names a secret instead, so a short plain word there is not one.
func IsField(name, value string) bool {
	plainName := len(value) < 20 && strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz-_") == ""
	if plainName && among(strings.ToLower(name), "token secret") {
		return false
	}
	return (isName(name) || mayBeName(name) && looksRandom(value)) && !isNotSecret(value) && !looksLikeCode(value) && !isReference(value)
}

// Digest returns a keyed hash of a text that contains a secret. Without key, nobody can use it to test guesses at that
// secret.
func Digest(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("assent binding\x00" + text))
	return fmt.Sprintf("hmac-sha256:%x", mac.Sum(nil))
}
