package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"assent/internal/secret"
)

const (
	// standIn takes the place of a secret while the reader works out where that would end up.
	standIn = "\uE000secret"
	// maxRereads bounds the search for the spans that are code. Any that it does not reach stay visible.
	maxRereads = 128
)

// Mask hides the secrets in a script, and none of its code: the script is read with and without
// them, and whatever turns out to be a command, a program, a folder or a changed file stays.
func Mask(script string) string { return mask(script, true) }

// MaskText is Mask for a text that may be a script, such as a file's content, and may not. So a token
// of a well-known shape is hidden even where a shell would take it for a file, as after > in XML.
func MaskText(text string) string { return mask(secret.MaskShapes(text), false) }

// MaskField is MaskText for a value with a name, which may say that all of it is a secret.
func MaskField(name, value string) string {
	if secret.IsField(name, value) {
		return secret.Stars
	}
	return MaskText(value)
}

type assignment struct{ name, value string }

// noteSecret remembers a variable that is being expanded, if its value is a secret.
func (r *reader) noteSecret(name string, v *variable) {
	const shortest = 6 // anything shorter would be found by chance in other words
	if len(v.items) != 1 || !v.items[0].Literal || len(v.items[0].Text) < shortest {
		return
	}
	r.spend(len(r.secrets) / 16)
	if a := (assignment{name, v.items[0].Text}); secret.IsField(name, a.value) && !slices.Contains(r.secrets, a) {
		r.secrets = append(r.secrets, a)
	}
}

// Unexpand puts a variable's name back wherever a text has its secret value. That value may come from
// a file that the call only sources, and once expanded it has nothing around it that marks it as secret.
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
	m := masker{text: text, isScript: isScript, commands: readAlone(text)}
	return secret.Replace(text, m.harmless(spans), secret.Stars)
}

// readAlone reads a script by its text alone.
func readAlone(script string) []Command {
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

// harmless returns the spans that can be hidden, halving the list until it has singled out the others.
func (m *masker) harmless(spans []secret.Span) []secret.Span {
	switch m.rereads++; {
	case m.rereads > maxRereads:
		return nil
	case m.readsAlikeWithout(spans):
		return spans
	case len(spans) == 1:
		return nil
	}
	return slices.Concat(m.harmless(spans[:len(spans)/2]), m.harmless(spans[len(spans)/2:]))
}

func (m *masker) readsAlikeWithout(spans []secret.Span) bool {
	// A URL's password is never a path, but its URL may look like one.
	hides := func(s string) bool { return strings.Contains(s, standIn) && !strings.Contains(s, standIn+"@") }
	hidesWord := func(w Word) bool { return hides(w.Text) }
	hidesRef := func(w Word) bool { return hidesWord(w) && !strings.Contains(w.Text, "=") }
	return slices.EqualFunc(m.commands, readAlone(secret.Replace(m.text, spans, standIn)), func(was, is Command) bool {
		switch {
		case len(was.Args) != len(is.Args), was.Deletes != is.Deletes, (was.Push == nil) != (is.Push == nil):
			return false
		case len(is.Args) > 0 && (is.Args[0].Text == standIn || m.isScript && hidesWord(is.Args[0])):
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
