package shell

import (
	"path"
	"slices"
	"strings"
)

// placeholder stands for unknown text in a guess. No real argument can contain a NUL byte.
const placeholder = "\x00"

// A word is a [Word] with what the reader has inferred about it.
type word struct {
	Word
	guess  string // the text, with globs as written and a placeholder for each unknown part
	splits bool   // it may turn into several arguments
	pipe   bool   // it names the output of a command, as <(...) does
	file   string // the file on the disk whose contents it stands for

	listing   *Listing // the files whose names it stands for
	assumed   bool     // the guess rests on this process's environment, or has "*" for an unknown part
	relative  bool     // it does not begin with a slash, even if its start is unknown
	unchecked bool     // it is the working folder only if a cd succeeded
}

func literal(text string) word { return word{Word: Word{text, true}, guess: text} }

func unknown(source string) word { return word{Word: Word{Text: source}, guess: placeholder} }

func (w word) known() string {
	if w.Literal {
		return w.Text
	}
	return ""
}

// cut splits NAME=value at the first equals sign, provided that the name is known.
func (w word) cut() (name string, value word, ok bool) {
	name, _, ok = strings.Cut(w.guess, "=")
	if !ok || !strings.HasPrefix(w.Text, name+"=") {
		return "", word{}, false
	}
	return name, w.from(len(name) + 1), true
}

// from drops the first n bytes, which must be known text.
func (w word) from(n int) word {
	w.Text, w.guess = w.Text[min(n, len(w.Text)):], w.guess[min(n, len(w.guess)):]
	return w
}

// program gives the base name of the program that w names, if that much is known.
func (w word) program() (name string, ok bool) {
	name = w.Text[strings.LastIndexAny(w.Text, `/\`)+1:]
	if !w.Literal && (path.Base(w.guess) != name || strings.ContainsAny(name, "*?[("+placeholder)) {
		return "", false
	}
	// Windows and macOS find a program whatever its case.
	lower := strings.TrimSuffix(strings.ToLower(name), ".exe")
	if among(lower, "git rm gh find bash sh cmd pwsh powershell wsl assent") {
		name = lower
	}
	return name, true
}

func join(words []word, separator string) word {
	all := word{Word: Word{Literal: true}}
	texts, guesses := make([]string, len(words)), make([]string, len(words))
	for i, w := range words {
		texts[i], guesses[i] = w.Text, w.guess
		all.Literal = all.Literal && w.Literal
		all.splits = all.splits || w.splits
		all.pipe = all.pipe || w.pipe
		all.assumed = all.assumed || w.assumed || w.listing != nil
	}
	all.Text, all.guess = strings.Join(texts, separator), strings.Join(guesses, separator)
	if i := slices.IndexFunc(words, func(w word) bool { return w.guess != "" }); i >= 0 {
		all.relative = words[i].relative
		if all.guess == words[i].guess {
			all.listing, all.assumed = words[i].listing, words[i].assumed
		}
	}
	return all
}

func concat(words ...word) word { return join(words, "") }

func toWords(words []word) []Word {
	var out []Word
	for _, w := range words {
		out = append(out, w.Word)
	}
	return out
}

func fromWords(args []Word) []word {
	words := make([]word, len(args))
	for i, arg := range args {
		words[i] = word{Word: arg, guess: arg.Text}
	}
	return words
}

func literals(texts ...string) []word {
	words := make([]word, len(texts))
	for i, text := range texts {
		words[i] = literal(text)
	}
	return words
}

// shift takes off the first word, which is empty if there is none.
func shift(words []word) (first word, rest []word) {
	if len(words) == 0 {
		return literal(""), nil
	}
	return words[0], words[1:]
}

func tail(words []word) []word {
	_, rest := shift(words)
	return rest
}
