package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
	"assent/internal/secret"
)

func indented(input json.RawMessage) string {
	var text bytes.Buffer
	if json.Indent(&text, input, "", "  ") != nil {
		return string(input)
	}
	return text.String()
}

// maskJSON hides the secrets in a tool's input, or in its field of the given name. It reads each
// string as the tool will, without JSON's escapes, and leaves all else exactly as it is written.
func maskJSON(name, text string) string {
	if !json.Valid([]byte(text)) {
		return shell.MaskText(text)
	}
	var out strings.Builder
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	done, last := 0, ""
	for {
		from := int(decoder.InputOffset())
		token, err := decoder.Token()
		if err != nil {
			return out.String() + text[done:]
		}
		to := int(decoder.InputOffset())
		from = to - len(strings.TrimLeft(text[from:to], " \t\r\n,:"))
		value, isText := token.(string)
		if number, ok := token.(json.Number); ok {
			value = number.String()
		}
		isKey := isText && strings.HasPrefix(strings.TrimLeft(text[to:], " \t\r\n"), ":")
		if isKey {
			name = ""
		}
		if masked := shell.MaskField(name, value); masked != value {
			out.WriteString(text[done:from] + quoted(masked))
			done = to
		}
		switch {
		case isKey && strings.EqualFold(value, "value"): // {"name": "DB_PASSWORD", "value": "x"}
			name = last
		case isKey, strings.HasPrefix(value, "--") && !strings.Contains(value, "="): // ["--password", "x"]
			name = value
		case token != json.Delim('['):
			name, last = "", value
		}
	}
}

func quoted(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// fillIn replaces each {input.NAME} by that field of a tool's input, or by nothing if it is absent.
func fillIn(template string, input json.RawMessage) string {
	before, rest, found := strings.Cut(template, "{input.")
	path, after, closed := strings.Cut(rest, "}")
	if !found || !closed {
		return template
	}
	return before + maskedField(input, path) + fillIn(after, input)
}

func maskedField(value json.RawMessage, path string) string {
	var name string
	for name = range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			return ""
		}
		value = object[name]
	}
	masked := maskJSON(name, string(value))
	var text string
	if json.Unmarshal([]byte(masked), &text) != nil {
		return masked // a number stays exactly as it is written
	}
	return text
}

// keyed returns the binding to send. The host's log keeps it, and a plain hash of a call would let
// a reader of the log test guesses at the password that the card left out.
func (g *Gate) keyed(binding string) string {
	if g.cfg.Login == nil {
		return binding
	}
	return secret.Digest(g.cfg.Login.Secret, binding)
}

// MaskRequest hides the secrets in a script's own request, since its values reach the chat and the
// log. If there are any, in it or in the command that it is for, a request with no binding gets a
// hash made with key: that still tells one password from another, but lets nobody test a guess.
func MaskRequest(r *client.Request, command []string, key string) {
	given := maps.Clone(r.SlotValues)
	for name, value := range given {
		r.SlotValues[name] = shell.MaskField(name, value)
	}
	hasSecret := func(text string) bool { return len(secret.Find(text)) > 0 }
	switch {
	case hasSecret(r.Binding):
		r.Binding = secret.Digest(key, r.Binding)
	case r.Binding != "":
	case !maps.Equal(given, r.SlotValues), hasSecret(strings.Join(command, " ")), slices.ContainsFunc(command, hasSecret):
		r.Binding = secret.Digest(key, fmt.Sprintf("%q %q", given, command))
	}
}
