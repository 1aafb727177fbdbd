package shell

import (
	"slices"
	"strings"

	"assent/gate/shell/inline"
)

// Code that one of these programs downloads or decodes is opaque.
const (
	fetchers = "curl wget fetch http https xh aria2c nc ncat netcat socat"
	decoders = "base64 base32 basenc xxd openssl gpg uudecode gunzip zcat gzip bzcat xzcat rev tr"
)

// otherLanguage reports the deletes and shell-outs in code of another language.
func (r *reader) otherLanguage(label string, language inline.Language, code word) {
	text := code.Text
	if !code.Literal {
		text = code.guess
		if strings.Trim(text, placeholder+" \n") == "" && r.hasFetched() {
			r.opaque("it runs code that is downloaded or decoded")
			return
		}
	}
	if len(text) > maxScript {
		return
	}
	hidden := false
	r.inScript(label, func() {
		r.frame.stdin = nil
		r.newShell()
		for _, effect := range inline.Effects(language, text, r.value("HOME").known(), r.spend) {
			hidden = hidden || effect.Kind == inline.Hidden
			r.inlineEffect(effect)
		}
	})
	if hidden {
		r.opaque("it runs code that is downloaded or decoded")
	}
}

func (r *reader) hasFetched() bool {
	r.spend(len(r.found) / 16)
	return slices.ContainsFunc(r.found, func(f listedCommand) bool {
		return len(f.Args) > 0 && len(f.Via) == len(r.frame.via) && among(f.Args[0].Text, fetchers+" "+decoders)
	})
}

func (r *reader) inlineEffect(e inline.SideEffect) {
	args := make([]word, len(e.Args))
	for i, text := range e.Args {
		args[i] = fromMarked(text)
	}
	if e.Kind == inline.Chdir {
		r.chdir(args[0])
		return
	}
	r.subshell(func() {
		if e.Dir != "" {
			r.chdir(fromMarked(e.Dir))
		}
		switch e.Kind {
		case inline.Shell:
			r.script(args[0].Text)
		case inline.Program:
			r.run(args)
		case inline.Remove:
			r.run(slices.Concat(literals("rm", "--"), args))
		case inline.Overwrite:
			r.run(slices.Concat(literals("tee", "--"), args))
		case inline.Append:
			r.run(slices.Concat(literals("tee", "-a", "--"), args))
		case inline.RemoveTree:
			r.run(slices.Concat(literals("rm", "-r", "--"), args))
		}
	})
}

// fromMarked converts text in which each NUL byte is an unknown part to a word.
func fromMarked(text string) word {
	w := literal(text)
	if strings.Contains(text, placeholder) {
		w.Word = Word{Text: strings.ReplaceAll(text, placeholder, "${computed}")}
	}
	return w
}
