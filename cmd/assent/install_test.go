package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInstallSaysWhatIsLeftToDo(t *testing.T) {
	m := newMachine(t)
	m.set("PATH=" + m.dir)
	gate := func(args ...string) *process {
		return m.assent(append(append([]string{"gate"}, args...), "--root", m.dir)...)
	}
	gate("install").exits(2, "found no Claude Code")
	gate("install", "cursor").exits(2, "claude")
	m.must(os.Mkdir(filepath.Join(m.dir, ".codex"), 0o700))
	gate("install").exits(0, "Codex: installed", "/hooks and trust", "login URL").stdout.lacks("Gemini")
	gate("install").exits(0, "Codex: nothing to change")
	m.write(".claude.json", "{oops")
	gate("install", "claude", "gemini").exits(2, ".claude.json: it is not JSON", "Gemini CLI: installed")
	gate("uninstall", "codex").exits(0, "Codex: uninstalled")
	gate("install", "codex", "--managed").exits(0, filepath.Join(m.dir, "etc/codex/hooks.json"))
}
