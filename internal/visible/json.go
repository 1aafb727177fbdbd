package visible

import (
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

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
