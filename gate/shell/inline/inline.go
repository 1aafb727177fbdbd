// Package inline finds plain deletes, writes and shell-outs in short programs, such as the argument of `python -c`.
//
// It reads tokens and builds no syntax tree, so a call counts wherever it appears. An argument is known if it is made
// of strings, variables that were assigned strings, and the usual ways to join paths.
package inline

import "assent/internal/wordlist"

// A Language is one of those that the package reads.
type Language int

// The languages.
const (
	Python Language = 1 << iota
	JavaScript
	Ruby
	Perl
	PHP
)

// A Kind is what a [SideEffect] does with its arguments.
type Kind int

// The kinds of effect.
const (
	Remove     Kind = iota + 1 // files, whose paths are known
	RemoveTree                 // folders, whose paths are known
	Overwrite                  // one file, whose path is known
	Append                     // one file, whose path is known
	open                       // a file and a mode, which decides between Overwrite, Append and no effect
	Shell                      // one script
	Program                    // a program and its arguments
	Chdir                      // one folder
	Hidden                     // it evaluates code that it downloads or decodes
)

// unknown is the placeholder for text that is only known at run time.
const unknown = "\x00"

// A SideEffect is something that code does outside itself. In its strings a NUL byte stands for unknown text.
type SideEffect struct {
	Kind Kind
	Args []string
	// Dir is the folder that a shell-out is told to run in, or "".
	Dir string
}

type reader struct {
	language  Language
	tokens    []token
	home      string
	spend     func(int)
	depth     int
	variables map[string]value
	modules   map[string]string // what an imported name stands for
	effects   []SideEffect
}

// Effects lists what code does, in source order. Home is the user's folder, or "" if that is unknown. Spend is called
// with the cost of each step, and may panic to stop the reading.
func Effects(language Language, code, home string, spend func(steps int)) []SideEffect {
	if home == "" {
		home = unknown
	}
	r := reader{language: language, tokens: tokenize(language, code), home: home, spend: spend, variables: map[string]value{}, modules: map[string]string{}}
	spend(len(r.tokens) / 16)
	for i, t := range r.tokens {
		switch t.kind {
		case command:
			r.effects = append(r.effects, SideEffect{Kind: Shell, Args: []string{t.text}})
		case name:
			r.define(i)
			r.call(i)
		}
	}
	return r.effects
}

// at gives the text of a name or a symbol, and "" for a string or past either end.
func (r *reader) at(i int) string {
	if i < 0 || i >= len(r.tokens) || r.tokens[i].kind > name {
		return ""
	}
	return r.tokens[i].text
}

// define notes an assignment, a loop's variable or an import at the name at i.
func (r *reader) define(i int) {
	switch text := r.at(i); {
	case r.at(i-1) == "as":
		r.modules[text] = r.at(i - 2)
		delete(r.variables, text)
	case r.at(i+1) == "=" && r.at(i+2) == "require":
		r.modules[text] = r.moduleBefore(i + 5)
	case r.at(i+1) == "=" && r.at(i+2) != "~" && !among(r.at(i-1), ". , ("):
		r.variables[text], _ = r.expression(i + 2)
	case among(r.at(i+1), "in of") && among(r.at(i-1), "for const let var"):
		items, _ := r.expression(i + 2)
		r.variables[text] = value{texts: items.texts}
		if !items.list {
			delete(r.variables, text)
		}
	case among(r.at(i+1), "+ . /") && r.at(i+2) == "=":
		delete(r.variables, text)
	}
}

var among = wordlist.Among
