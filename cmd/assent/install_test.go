package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInstallSaysWhatIsLeftToDo(t *testing.T) {
	m := newMachine(t)
	m.set("PATH="+m.dir, "ASSENT_ROOT="+m.dir)
	m.assent("gate", "install").exits(2, "found no Claude Code")
	m.assent("gate", "install", "notepad").exits(2, "claude")
	m.must(os.Mkdir(filepath.Join(m.dir, ".codex"), 0o700))
	m.assent("gate", "install").exits(0, "Codex: installed", "/hooks and trust", "login URL").stdout.lacks("Gemini")
	m.assent("gate", "install").exits(0, "Codex: nothing to change")
	m.write(".claude.json", "{oops")
	m.assent("gate", "install", "claude", "gemini").exits(2, ".claude.json: it is not JSON", "Gemini CLI: installed")
	m.assent("gate", "uninstall", "codex").exits(0, "Codex: uninstalled")
	m.assent("gate", "install", "codex", "--managed").exits(0, filepath.Join(m.dir, "etc/codex/hooks.json"))
}

func TestInstallAndDoctorFailWhereTheGateWouldNotHold(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	m.must(os.Chmod(m.write("claude", "#!/bin/sh\necho '2.1.294 (Claude Code)'\n"), 0o700))
	m.assent("gate", "install").exits(2, "the settings are written, but Claude Code 2.1.294 ignores onFailure", "claude update")
	m.assent("doctor").exits(1, "FAIL  claude", "claude update")
	m.write("claude", "#!/bin/sh\necho '2.1.295 (Claude Code)'\n")
	m.assent("gate", "install").exits(0, "Claude Code: nothing to change")

	m.write(".claude/settings.json", `{"disableAllHooks": true}`)
	m.assent("gate", "install").exits(2, "disableAllHooks")
}
