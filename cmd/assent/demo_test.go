package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestTheDemoRemovesItsDataWhenItsTerminalCloses(t *testing.T) {
	m := newMachine(t)
	temporary, err := os.MkdirTemp("", "demo") //nolint:usetesting // under root, Postgres's own user must be able to enter it
	m.must(err)
	defer os.RemoveAll(temporary)
	m.must(os.Chmod(temporary, 0o755))
	m.set("TMPDIR=" + temporary)
	demo := m.assent("demo", "--offline", "--listen", "127.0.0.1:0")
	demo.stdout.await(`http://localhost:\d+`)
	data := filepath.Join(temporary, "assent-demo-*")
	before, _ := filepath.Glob(data)
	demo.signal(syscall.SIGHUP).exits(0)
	if after, _ := filepath.Glob(data); len(before) != 1 || len(after) > 0 {
		t.Errorf("it made %v, and left %v", before, after)
	}
}
