package audit

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"
)

// Text is split into words here and not in Postgres, whose letters and case depend on its locale.

const (
	// maxWordBytes is how much of a word is indexed.
	maxWordBytes = 48
	// maxQueryWords is how many words of a search count.
	maxQueryWords = 100
)

// wordsOf returns the words that a search finds an entry by, sorted.
func wordsOf(e Entry) []string {
	texts := []string{e.Question, e.Note, e.CorrelationID}
	if e.Event == "created" {
		texts = append(texts, e.Transaction)
	}
	for _, value := range e.Values {
		texts = append(texts, value)
	}
	var words []string
	for _, text := range texts {
		for _, term := range terms(text) {
			words = appendTails(words, term)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// terms splits text at spaces, folds its case, and drops the punctuation around each part.
func terms(text string) []string {
	var all []string
	for field := range strings.FieldsSeq(strings.Map(fold, norm.NFC.String(text))) {
		if term := strings.TrimFunc(field, func(r rune) bool { return !inWord(r) }); term != "" {
			all = append(all, term)
		}
	}
	return all
}

func fold(r rune) rune {
	switch {
	case r == utf8.RuneError, unicode.IsControl(r):
		return ' '
	case r == 'ё', r == 'Ё':
		return 'е'
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// appendTails adds the rest of term from the start of each word in it: "release/1.4", "1.4" and "4". A search
// for any of those is then a search for a prefix, and does not find "release/4.1".
func appendTails(words []string, term string) []string {
	between := true
	for i, r := range term {
		unspaced := r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		if inWord(r) && between || unspaced {
			words = append(words, clip(term[i:]))
		}
		between = !inWord(r) || unspaced
	}
	return words
}

func clip(word string) string {
	if len(word) <= maxWordBytes {
		return word
	}
	return strings.ToValidUTF8(word[:maxWordBytes], "")
}

// Terms returns the words of a search that count, as they are compared.
func Terms(text string) []string {
	all := terms(text)
	return all[:min(len(all), maxQueryWords)]
}

// textQuery returns a tsquery for words that begin with each term. With no term it matches nothing.
func textQuery(terms []string) string {
	var words []string
	for _, term := range terms {
		if len(term) <= maxWordBytes {
			words = append(words, term)
		} else {
			words = appendTails(words, term) // so that the end of a long path counts too
		}
	}
	words = words[:min(len(words), maxQueryWords)]
	quote := strings.NewReplacer(`\`, `\\`, `'`, `''`)
	for i, word := range words {
		words[i] = "'" + quote.Replace(word) + "':*"
		if number, ok := storedNumber(word); ok {
			words[i] = "(" + words[i] + " | '" + number + "')"
		}
	}
	return strings.Join(words, " & ")
}

// storedNumber turns a number as people write it, such as 6,250.00 or 120,50, into the form that values have.
func storedNumber(word string) (string, bool) {
	if strings.Trim(word, "0123456789.,") != "" {
		return "", false
	}
	if last := strings.LastIndexAny(word, ".,"); last >= 0 && word[last] == ',' && len(word)-last-1 != 3 { // a decimal comma
		word = strings.ReplaceAll(word[:last], ".", "") + "." + word[last+1:]
	}
	number, err := decimal.NewFromString(strings.ReplaceAll(word, ",", ""))
	return number.String(), err == nil
}
