package shell

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxScript = 1 << 20 // bytes in a script
	maxDepth  = 64      // scripts, functions, aliases and wrappers inside one another
	maxTree   = 2000    // levels of syntax; each link of an && chain is one
	maxFrames = 4000    // the parser's stack
	maxWork   = 400_000 // statements, words, variables copied, and each 64 bytes handled
)

var (
	errTooLong = errors.New("it is longer than 1 MiB")
	errTooDeep = errors.New("it is nested too deeply")
	errTooMuch = errors.New("it expands to too many commands")
)

// parse reads bash, or failing that zsh, which is what an agent gets on macOS. Any tree that it
// returns is shallow enough to walk by recursion.
func parse(script string) (*syntax.File, error) {
	if len(script) > maxScript {
		return nil, errTooLong
	}
	file, err := parseAs(syntax.LangBash, script)
	if err != nil && !errors.Is(err, errTooDeep) {
		if zsh, zshErr := parseAs(syntax.LangZsh, script); zshErr == nil {
			return zsh, nil
		}
	}
	return file, err
}

func parseAs(lang syntax.LangVariant, script string) (file *syntax.File, err error) {
	defer func() {
		if recover() != nil {
			file, err = nil, errors.New("the parser failed on it")
		}
	}()
	file, err = syntax.NewParser(syntax.Variant(lang)).Parse(stackGuard{strings.NewReader(script)}, "")
	if err != nil {
		return nil, err
	}
	depth := 0
	syntax.Walk(file, func(n syntax.Node) bool {
		switch {
		case n == nil:
			depth--
		case depth >= maxTree:
			err = errTooDeep
			return false
		default:
			depth++
		}
		return true
	})
	return file, err
}

// A stackGuard fails a read once the caller's stack is too deep. The parser recurses without a limit and a stack overflow
// cannot be recovered, but it calls Read for every kilobyte.
type stackGuard struct{ io.Reader }

func (s stackGuard) Read(p []byte) (int, error) {
	var pc [1]uintptr
	if runtime.Callers(maxFrames, pc[:]) > 0 {
		return 0, errTooDeep
	}
	return s.Reader.Read(p)
}
