package justfile

import (
	"slices"
	"strings"
)

// tokens returns the tokens of the first logical line. Brackets, strings and a backslash continue a line.
func tokens(text string) (line []string, rest string) {
	depth := 0
	for text != "" {
		n := 1
		switch c := text[0]; {
		case c == '\n' && depth <= 0:
			return line, text[1:]
		case c == ' ' || c == '\t' || c == '\n':
			text = text[1:]
			continue
		case c == '\\':
			text = text[min(2, len(text)):]
			continue
		case c == '#':
			text = text[len(firstLine(text)):]
			continue
		case isString(text) || c == '`':
			n = quotedLength(text)
		case isNameByte(c) && c != '-':
			n = nameLength(text)
		case slices.Contains([]string{":=", "==", "!=", "=~", "&&", "||"}, text[:min(2, len(text))]):
			n = 2
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
		line, text = append(line, text[:n]), text[n:]
	}
	return line, ""
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func isNameByte(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// nameLength measures a name, or a path of names such as db::reset.
func nameLength(text string) (n int) {
	for {
		switch {
		case n < len(text) && isNameByte(text[n]):
			n++
		case strings.HasPrefix(text[n:], "::"):
			n += 2
		default:
			return n
		}
	}
}

func isString(token string) bool {
	return strings.HasPrefix(token, `"`) || strings.HasPrefix(token, "'")
}

func delimiter(text string) string {
	if triple := strings.Repeat(text[:1], 3); strings.HasPrefix(text, triple) {
		return triple
	}
	return text[:1]
}

func quotedLength(text string) int {
	quote := delimiter(text)
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' && quote[0] == '"' {
			i++
		} else if strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	return len(text)
}

// unquote gives the text of a string or of backticks, and any other token as it is.
func unquote(token string) string {
	if !isString(token) && !strings.HasPrefix(token, "`") {
		return token
	}
	quote := delimiter(token)
	text := strings.TrimSuffix(token[len(quote):], quote)
	if quote[0] == '"' {
		text = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`).Replace(text)
	}
	return text
}

// take removes the first token, which is "" if there is none.
func take(t *[]string) (token string) {
	if len(*t) > 0 {
		token, *t = (*t)[0], (*t)[1:]
	}
	return token
}

// skip removes the first token if it is the given one.
func skip(t *[]string, token string) bool {
	return len(*t) > 0 && (*t)[0] == token && take(t) != ""
}

// group removes one token, a call, or everything between a pair of round brackets.
func group(t *[]string) []string {
	all, depth := *t, 0
	if len(all) > 1 && isNameByte(all[0][0]) && all[1] == "(" {
		take(t)
	}
	for len(*t) > 0 {
		if token := take(t); token == "(" {
			depth++
		} else if token == ")" {
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	return all[:len(all)-len(*t)]
}
