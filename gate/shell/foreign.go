package shell

import (
	"slices"
	"strings"

	"assent/gate/shell/inline"
)

// Code is opaque if it comes out of one of these.
const (
	fetchers = "curl wget fetch http https xh aria2c nc ncat netcat socat"
	decoders = "base64 base32 basenc xxd openssl gpg uudecode gunzip zcat gzip bzcat xzcat rev tr"
)

// foreignCode reports the deletes and shell-outs in code of another language.
func (r *reader) foreignCode(label string, language inline.Language, code word) {
	text := code.Text
	if !code.Literal {
		text = code.guess
		if strings.Trim(text, hole+" \n") == "" && r.hasFetched() {
			r.opaque("it runs code that is downloaded or decoded")
			return
		}
	}
	if len(text) > maxScript {
		return
	}
	hidden := false
	r.within(label, func() {
		r.at.stdin = nil
		r.newShell()
		for _, effect := range inline.Effects(language, text, r.value("HOME").known(), r.spend) {
			hidden = hidden || effect.Kind == inline.Hidden
			r.foreignEffect(effect)
		}
	})
	if hidden {
		r.opaque("it runs code that is downloaded or decoded")
	}
}

func (r *reader) hasFetched() bool {
	r.spend(len(r.found) / 16)
	return slices.ContainsFunc(r.found, func(f found) bool {
		return len(f.Args) > 0 && len(f.Via) == len(r.at.via) && among(f.Args[0].Text, fetchers+" "+decoders)
	})
}

func (r *reader) foreignEffect(e inline.Effect) {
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

// fromMarked makes a word of text in which a NUL byte stands for an unknown part.
func fromMarked(text string) word {
	w := literal(text)
	if strings.Contains(text, hole) {
		w.Word = Word{Text: strings.ReplaceAll(text, hole, "${computed}")}
	}
	return w
}
