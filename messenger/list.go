package messenger

import "slices"

const (
	maxListed     = 10
	buttonsPerRow = 3
)

// moreRoom is kept for the line that counts what a list leaves out.
var moreRoom = Limits{Size: 100, Spans: 4}

// A listItem is an entry of a list, with the button that acts on it.
type listItem struct {
	text   text
	button Button
}

// numbered lists as many entries as fit, and counts the rest with the phrase more.
func numbered(list text, entries []listItem, more string, limits Limits) Message {
	var buttons []Button
	for i, e := range entries[:min(len(entries), maxListed)] {
		longer := paragraphs(list, fill("{}. {}", number(i+1), e.text))
		if !longer.fits(limits.less(moreRoom)) {
			break
		}
		list, buttons = longer, append(buttons, e.button)
	}
	if left := len(entries) - len(buttons); left > 0 {
		list = paragraphs(list, fill(more, number(left)))
	}
	return Message{Text: list, Buttons: slices.Collect(slices.Chunk(buttons, buttonsPerRow))}
}
