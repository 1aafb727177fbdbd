package install

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// A layout is where one harness keeps its settings.
type layout struct {
	name, title string
	// dir is the person's folder. hooks, servers and skill are the person's files.
	dir, hooks, servers, skill string
	// extension is the folder of the gate's extension, which only Gemini CLI has.
	extension string
	// managed is the administrator's file of hooks.
	managed string
	// events are those that can run something.
	events []string
	// noShell is set where a hook cannot count on a POSIX shell.
	noShell bool
}

func (m Machine) layout(harness string) (layout, error) {
	home := cmp.Or(m.Getenv("HOME"), m.Getenv("USERPROFILE"))
	l := layout{name: harness, noShell: runtime.GOOS == "windows"}
	switch harness {
	case "claude":
		l.title, l.events = "Claude Code", []string{"PreToolUse", "UserPromptExpansion"}
		l.dir = cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
		l.hooks = filepath.Join(l.dir, "settings.json")
		l.servers = filepath.Join(cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
		l.managed = filepath.Join(m.systemDir("claude-code", "ClaudeCode"), "managed-settings.d", "50-assent.json")
	case "codex":
		l.title, l.events = "Codex", []string{"PreToolUse", "UserPromptSubmit"}
		l.dir = cmp.Or(m.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
		l.hooks, l.servers = filepath.Join(l.dir, "hooks.json"), filepath.Join(l.dir, "config.toml")
		l.managed = filepath.Join(m.Root, "/etc/codex/hooks.json")
	case "gemini":
		l.title, l.events = "Gemini CLI", []string{"BeforeTool", "BeforeAgent"}
		l.dir = filepath.Join(cmp.Or(m.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
		l.hooks = filepath.Join(l.dir, "settings.json")
		l.servers, l.extension = l.hooks, filepath.Join(l.dir, "extensions", "assent")
		l.managed = filepath.Join(m.systemDir("gemini-cli", "GeminiCli"), "settings.json")
	default:
		return l, fmt.Errorf("unknown harness %q: use claude, codex or gemini", harness)
	}
	l.skill = filepath.Join(l.dir, "skills", "costly-run", "SKILL.md")
	return l, nil
}

// Dir returns the person's folder for a harness, which may not exist.
func (m Machine) Dir(harness string) (string, error) {
	l, err := m.layout(harness)
	return l.dir, err
}

func (m Machine) systemDir(linux, mac string) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(m.Root, "/Library/Application Support", mac)
	}
	return filepath.Join(m.Root, "/etc", linux)
}

// Found lists the harnesses that have settings here, or a program on PATH.
func (m Machine) Found() (harnesses []string) {
	for _, name := range []string{"claude", "codex", "gemini"} {
		if l, _ := m.layout(name); exists(l.dir) || exists(l.managed) || m.canRun(name) {
			harnesses = append(harnesses, name)
		}
	}
	return harnesses
}

func (m Machine) canRun(program string) bool { return m.lookPath(program) != "" }

// lookPath returns "" for a program that cannot be run.
func (m Machine) lookPath(program string) string {
	places := []string{program}
	if !filepath.IsAbs(program) {
		places = nil
		for _, dir := range filepath.SplitList(m.Getenv("PATH")) {
			places = append(places, filepath.Join(dir, program))
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
