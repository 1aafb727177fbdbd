package policy

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

//go:embed starter.yaml
var starter string

// Starter returns a commented policy for one person, who has no account yet and approves their own
// agent's actions through the client `cli`. It parses, with no notices, if person is a valid id.
func Starter(person string) []byte {
	return []byte(strings.ReplaceAll(starter, "$PERSON", yamlText(person)))
}

// yamlText writes text so that Parse reads it back unchanged, wherever it stands.
func yamlText(text string) string {
	first, _ := utf8.DecodeRuneInString(text)
	if validName(text) && unicode.In(first, unicode.Letter, unicode.Digit) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
