package inline

import "strings"

// quoteOperator reads Perl's q(...) and similar operators. Ruby's % literals are read under the same names.
func (l *lexer) quoteOperator(operator string) {
	opener, from := l.rest[0], l.rest
	text := l.delimited(operator == "qq" || operator == "qx")
	switch operator {
	case "q", "qq":
		l.emit(quoted, text)
	case "qx":
		l.emit(command, text)
	case "qw":
		l.emit(symbol, "[")
		for word := range strings.FieldsSeq(text) {
			l.emit(quoted, word)
			l.emit(symbol, ",")
		}
		l.emit(symbol, "]")
	case "s", "y", "tr":
		if l.rest != "" && closer(opener) == opener { // the middle delimiter also opens the replacement
			l.rest = from[len(from)-len(l.rest)-1:]
		}
		if l.rest != "" {
			l.delimited(false)
		}
		fallthrough
	default:
		l.emit(symbol, "//")
	}
}

func (l *lexer) percentLiteral() bool {
	for prefix, operator := range map[string]string{"%": "qq", "%Q": "qq", "%q": "q", "%x": "qx", "%w": "qw", "%W": "qw", "%r": "qr"} {
		if rest, ok := strings.CutPrefix(l.rest, prefix); ok && rest != "" && strings.IndexByte("([{<|!/", rest[0]) >= 0 {
			l.rest = rest
			l.quoteOperator(operator)
			return true
		}
	}
	return false
}

func (l *lexer) hereDocument() bool {
	rest := strings.TrimLeft(l.rest[2:min(len(l.rest), 64)], `<~-"'`)
	end := rest[:nameLength(rest)]
	if end == "" || end[0] < 'A' || end[0] > 'Z' {
		return false
	}
	_, l.rest, _ = strings.Cut(l.rest, end)
	if l.starts(`"`) || l.starts("'") {
		l.take(1)
	}
	l.documents = append(l.documents, hereDocument{len(l.tokens), end})
	l.emit(quoted, "")
	return true
}

func (l *lexer) readDocuments() {
	for _, d := range l.documents {
		var text strings.Builder
		for l.rest != "" {
			var line string
			if line, l.rest, _ = strings.Cut(l.rest, "\n"); strings.Trim(line, " \t;") == d.end {
				break
			}
			text.WriteString(line + "\n")
		}
		l.tokens[d.token].text = text.String()
	}
	l.documents = nil
}

func closer(opener byte) byte {
	if i := strings.IndexByte("([{<", opener); i >= 0 {
		return ")]}>"[i]
	}
	return opener
}

// delimited takes a string that starts with its delimiter. What it interpolates becomes unknown.
func (l *lexer) delimited(interpolates bool) string {
	opener := l.take(1)
	end := string([]byte{closer(opener[0])})
	if l.is(Python) && l.starts(opener+opener) {
		end += l.take(2)
	}
	var text strings.Builder
	for depth := 0; l.rest != ""; {
		switch {
		case l.starts(end) && depth == 0:
			l.take(len(end))
			return text.String()
		case l.starts(`\`) && len(l.rest) > 1:
			text.WriteString(unescape(l.take(2)))
		case interpolates && l.skipInterpolation():
			text.WriteString(unknown)
		default:
			if l.starts(end) {
				depth--
			} else if l.starts(opener) && len(end) == 1 {
				depth++
			}
			text.WriteString(l.take(1))
		}
	}
	return text.String()
}

func unescape(pair string) string {
	switch pair[1] {
	case 'n':
		return "\n"
	case 't':
		return "\t"
	case '\n':
		return ""
	case 'x', 'u', '0', '1':
		return unknown
	}
	if isNameByte(pair[1]) {
		return pair
	}
	return pair[1:]
}

func (l *lexer) skipInterpolation() bool {
	switch {
	case l.is(Python) && l.starts("{"), l.is(Ruby) && l.starts("#{"), l.is(JavaScript|Perl|PHP) && l.starts("${"), l.is(PHP) && l.starts("{$"):
		_, l.rest, _ = strings.Cut(l.rest, "}")
	case l.is(Perl|PHP) && l.starts("$") && nameLength(l.rest[1:]) > 0:
		l.take(1 + nameLength(l.rest[1:]))
	default:
		return false
	}
	return true
}
