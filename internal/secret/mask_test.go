package secret

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSpansAreInOrderAndContainNoSubstitutionOrLineBreak(t *testing.T) {
	t.Parallel()
	pieces := strings.Split("PASSWORD|token|--password|Authorization|KEY|curl |mysql |echo |-u|-p|x://|a|a1|Bearer |set |sudo -S|é|"+
		"=|=|:|:| | |'|'|\"|\"|\\|$|$(|${|`|@|/|;|&|,|]|)|\n", "|")
	pieces = append(pieces, "|")
	random, found := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		var text string
		for range 1 + random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		done := 0
		for _, s := range Find(text) {
			if s.From < done || s.To <= s.From || s.To > len(text) {
				t.Fatalf("%q has the span %v", text, s)
			}
			if hidden := text[s.From:s.To]; strings.ContainsAny(hidden, "`\n") || strings.Contains(hidden, "$(") {
				t.Fatalf("%q hides %q", text, hidden)
			}
			done, found = s.To, found+1
		}
	}
	if found < 500 {
		t.Errorf("only %d secrets were found, too few to show anything", found)
	}
}
