package main

import (
	"runtime"
	"testing"
)

func TestVersionIsNoCommandsFlag(t *testing.T) {
	m := newMachine(t)
	m.assent("--version").exits(0, "assent (devel) "+runtime.GOOS+"/"+runtime.GOARCH)
	m.assent("ask", "deploy", "--version").exits(2, "unknown flag --version")
	m.assent("--version", "ask", "deploy").exits(2, "unknown flag --version")
}
