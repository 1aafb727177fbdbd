// Package self writes command lines that run this program again when pasted into a POSIX shell.
package self

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Command returns a line that runs this program with args, from any folder.
func Command(args ...string) string {
	words := append(program(), args...)
	for i, word := range words {
		words[i] = Quote(word)
	}
	return strings.Join(words, " ")
}

func program() []string {
	path, err := os.Executable()
	if err != nil {
		return []string{os.Args[0]}
	}
	if found, err := exec.LookPath(filepath.Base(path)); err == nil && sameFile(found, path) {
		return []string{filepath.Base(path)}
	}
	// What `go run` builds is deleted when it exits, so the line has to build it again.
	if _, source, _, _ := runtime.Caller(0); strings.Contains(path, string(filepath.Separator)+"go-build") && filepath.IsAbs(source) {
		return []string{"go", "-C", filepath.Join(source, "..", "..", ".."), "run", "./cmd/assent"}
	}
	return []string{path}
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// plain lists the characters that need no quotes. A leading = does, since zsh expands it.
const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+:,./=-"

// Quote returns word so that a shell reads it as one word, and expands nothing in it.
func Quote(word string) string {
	if word != "" && word[0] != '=' && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
