package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"assent/gate/agents"
	"assent/gate/install"
)

func TestOtherHooksOfTheShellAreFound(t *testing.T) {
	t.Parallel()
	hooks := func(event, matcher, handler string) string {
		return `{"hooks": {"` + event + `": [{"matcher": "` + matcher + `", "hooks": [` + handler + `]}]}}`
	}
	const other = `{"command": "shorten"}`
	for _, c := range []struct {
		harness, file, text string
		found               bool
	}{
		{"claude", "shop/.claude/settings.local.json", hooks("PreToolUse", "", other), true},
		{"claude", "shop/.claude/settings.json", hooks("PreToolUse", "*", other), true},
		{"claude", "shop/.claude/settings.json", hooks("PreToolUse", "Edit|Write", other), false},
		{"claude", "shop/.claude/settings.json", hooks("PostToolUse", "Bash", other), false},
		{"claude", "shop/.claude/settings.json", hooks("PreToolUse", "Bash", `{"command": "log", "async": true}`), false},
		{"claude", "shop/.claude/settings.json", hooks("PreToolUse", "", `{"command": "assent gate hook --harness claude"}`), false},
		{"claude", "etc/claude-code/managed-settings.json", hooks("PreToolUse", "Bash", other), true},
		{"claude", ".claude/plugins/cache/market/on/1.0/hooks/hooks.json", hooks("PreToolUse", "Bash", other), true},
		{"claude", ".claude/plugins/cache/market/off/1.0/hooks/hooks.json", hooks("PreToolUse", "Bash", other), false},
		{"codex", ".codex/hooks.json", hooks("PreToolUse", "^Bash$", other), true},
		{"codex", ".codex/config.toml", "[[hooks.PreToolUse]]\n", true},
		{"gemini", ".gemini/extensions/short/hooks/hooks.json", hooks("BeforeTool", "Ba.*", other), true},
	} {
		home := t.TempDir()
		for name, text := range map[string]string{c.file: c.text, ".claude/settings.json": `{"enabledPlugins": {"on@market": true, "off@market": false}}`} {
			path := filepath.Join(home, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		m := install.Machine{Root: home, Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }}
		a, _ := agents.All().Named(c.harness)
		if got := a.Protocol.Rewriting.OtherHook(m, "Bash", filepath.Join(home, "shop")); (got == filepath.Join(home, c.file)) != c.found {
			t.Errorf("%s with %s: got %q", c.file, c.text, got)
		}
	}
}
