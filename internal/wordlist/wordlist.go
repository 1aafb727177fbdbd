// Package wordlist searches lists that are written as one string of words with white space between
// them. Unlike a map, such a list is a constant, so it adds nothing to the hook's start-up time.
package wordlist

import "strings"

// Among reports whether word is one of the words of list.
func Among(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
