package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"assent/internal/secret"
)

const (
	// secretMarker replaces a secret while the reader works out how the script would use it.
	secretMarker = "\uE000secret"
	// maxRereads limits the search for spans that are code. A span that the search does not reach stays visible.
	maxRereads = 128
)

// Mask hides the secrets in a script, but never its code. It reads the script with and without each secret, and leaves
// visible any that turns out to be a command, a program, a folder or a changed file.
func Mask(script string) string { return mask(script, true) }

// MaskText is Mask for text that may or may not be a script, such as a file's content. It hides a token of a
// well-known format even where a shell would read it as a file name, as after > in XML.
func MaskText(text string) string { return mask(secret.MaskShapes(text), false) }

// MaskField is MaskText for a named value. If the name marks it as a secret, all of it is hidden.
func MaskField(name, value string) string {
	if secret.IsField(name, value) {
		return secret.Stars
	}
	return MaskText(value)
}

type secretVariable struct{ name, value string }

// noteSecret remembers a variable that is being expanded, if its value is a secret.
func (r *reader) noteSecret(name string, v *variable) {
	const shortest = 6 // anything shorter would be found by chance in other words
	if len(v.items) != 1 || !v.items[0].Literal || len(v.items[0].Text) < shortest {
		return
	}
	r.spend(len(r.secrets) / 16)
	if a := (secretVariable{name, v.items[0].Text}); secret.IsField(name, a.value) && !slices.Contains(r.secrets, a) {
		r.secrets = append(r.secrets, a)
	}
}

// Unexpand replaces each secret value in text with the name of its variable. Such a value may come from a sourced
// file, and once it is expanded nothing else marks it as a secret.
func (c Command) Unexpand(text string) string {
	for _, a := range c.secrets {
		text = strings.ReplaceAll(text, a.value, "$"+a.name)
	}
	return text
}

func mask(text string, isScript bool) string {
	spans := secret.Find(text)
	if len(spans) == 0 {
		return text
	}
	m := masker{text: text, isScript: isScript, commands: readOffline(text)}
	return secret.Replace(text, m.hideable(spans), secret.Stars)
}

// readOffline reads a script without opening any file or running git.
func readOffline(script string) []Command {
	return read(Env{Dir: "/"}, func(r *reader) {
		r.offline = true
		r.script(script)
	})
}

type masker struct {
	text     string
	isScript bool
	commands []Command
	rereads  int
}

// hideable returns the spans that can be hidden without hiding code. It finds the others by bisection.
func (m *masker) hideable(spans []secret.Range) []secret.Range {
	switch m.rereads++; {
	case m.rereads > maxRereads:
		return nil
	case m.readsAlikeWithout(spans):
		return spans
	case len(spans) == 1:
		return nil
	}
	return slices.Concat(m.hideable(spans[:len(spans)/2]), m.hideable(spans[len(spans)/2:]))
}

func (m *masker) readsAlikeWithout(spans []secret.Range) bool {
	// A URL's password is never a path, but its URL may look like one.
	hides := func(s string) bool {
		return strings.Contains(s, secretMarker) && !strings.Contains(s, secretMarker+"@")
	}
	hidesWord := func(w Word) bool { return hides(w.Text) }
	hidesRef := func(w Word) bool { return hidesWord(w) && !strings.Contains(w.Text, "=") }
	return slices.EqualFunc(m.commands, readOffline(secret.Replace(m.text, spans, secretMarker)), func(was, is Command) bool {
		switch {
		case len(was.Args) != len(is.Args), was.Deletes != is.Deletes, (was.Push == nil) != (is.Push == nil):
			return false
		case len(is.Args) > 0 && (is.Args[0].Text == secretMarker || m.isScript && hidesWord(is.Args[0])):
			return false
		case is.Deletes && slices.ContainsFunc(is.Args, hidesWord), is.Push != nil && slices.ContainsFunc(is.Push.Args, hidesRef):
			return false
		}
		return !hides(is.Dir) && !slices.ContainsFunc(is.Writes, hides)
	})
}

// span gives the bytes of src that n covers, always within bounds.
func span(n syntax.Node, src string) (from, to int) {
	to = min(int(n.End().Offset()), len(src))
	return min(int(n.Pos().Offset()), to), to
}
