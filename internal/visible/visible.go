// Package visible escapes hidden characters, so that a person sees everything that a text contains.
package visible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	joiner     = '\u200D'
	textStyle  = '\uFE0E'
	emojiStyle = '\uFE0F'
	keycap     = '\u20E3'
	blankCell  = '\u2800' // a Braille pattern with no dots, which passes for a space
)

// String returns s with each control, invisible, blank or direction-changing character written as
// an escape such as \r or \u202E, and each byte that is not UTF-8 as \xFF. Spaces, tabs and line
// feeds stay, and so do the joiners and style marks inside an emoji. Applying it again changes nothing.
func String(s string) string {
	var b strings.Builder
	var last rune // the character before, if it was shown as itself
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		next, _ := utf8.DecodeRuneInString(s[size:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02X`, s[0])
			last = 0
		case hidden(r) && !inEmoji(last, r, next):
			b.WriteString(escape(r))
			last = 0
		default:
			b.WriteRune(r)
			last = r
		}
		s = s[size:]
	}
	return b.String()
}

func hidden(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	if !unicode.IsPrint(r) {
		return !newEmoji(r)
	}
	return r == blankCell || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// inEmoji reports whether r is part of how the picture before it is drawn.
func inEmoji(last, r, next rune) bool {
	switch r {
	case textStyle, emojiStyle:
		return picture(last) || next == keycap && strings.ContainsRune("0123456789#*", last)
	case joiner:
		return (picture(last) || last == emojiStyle) && picture(next)
	}
	return false
}

func picture(r rune) bool {
	if r == utf8.RuneError || r == blankCell {
		return false
	}
	return unicode.Is(unicode.So, r) || newEmoji(r) || strings.ContainsRune("‼⁉ℹ↔⤴⤵◻◼◽◾〰〽", r)
}

// newEmoji covers the blocks to which Unicode adds emoji, faster than Go's tables learn of them.
func newEmoji(r rune) bool { return 0x1F300 <= r && r <= 0x1FAFF }

func escape(r rune) string {
	switch {
	case r == '\r':
		return `\r`
	case r > 0xFFFF:
		return fmt.Sprintf(`\U%08X`, r)
	default:
		return fmt.Sprintf(`\u%04X`, r)
	}
}

// JSON is [String] for JSON text. It uses only JSON's own escapes, so the result decodes to the same value.
func JSON(text []byte) []byte {
	shown := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if !hidden(r) {
			shown = utf8.AppendRune(shown, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			shown = fmt.Appendf(shown, `\u%04x`, unit)
		}
	}
	return shown
}
