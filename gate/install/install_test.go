package install_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/gate/agents"
	"assent/gate/install"
	"assent/gate/settings"
)

// A laptop is a home and an /etc in one folder, with a gate that always crashes.
type laptop struct {
	install.Machine
	t      *testing.T
	env    map[string]string
	binary string
}

func newLaptop(t *testing.T) *laptop {
	t.Helper()
	t.Parallel()
	l := &laptop{t: t, binary: filepath.Join(t.TempDir(), "it's a bin", "assent")}
	l.Root = t.TempDir()
	l.env = map[string]string{"HOME": l.Root, "PATH": filepath.Dir(l.binary)}
	l.Getenv = func(name string) string { return l.env[name] }
	l.must(os.Mkdir(filepath.Dir(l.binary), 0o700))
	l.must(os.Symlink("/usr/bin/false", l.binary))
	return l
}

func (l *laptop) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *laptop) path(name string) string { return filepath.Join(l.Root, name) }

func (l *laptop) write(name, text string) {
	l.t.Helper()
	l.must(os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
	l.must(os.WriteFile(l.path(name), []byte(text), 0o600))
}

func (l *laptop) files() map[string]string {
	files := map[string]string{}
	l.must(fs.WalkDir(os.DirFS(l.Root), ".", func(name string, _ fs.DirEntry, err error) error {
		if text, err := os.ReadFile(l.path(name)); err == nil {
			files[name] = string(text)
		}
		return err
	}))
	return files
}

func (l *laptop) agent(name string) install.Installer {
	a, _ := agents.All().Named(name)
	return a.Installer(l.Machine)
}

func (l *laptop) install(harness string) install.Changes {
	l.t.Helper()
	report, err := l.agent(harness).Install(l.binary)
	l.must(err)
	return report
}

func (l *laptop) uninstall(harness string) {
	l.t.Helper()
	_, err := l.agent(harness).Uninstall()
	l.must(err)
}

const theirs = `{
    // Keep this.
    "zeta": [1,2 , 3.0e0], "é": "<\u00e9>",
    "statusLine": {"type": "command", "command": "date; assent gate statusline"},
    "permissions": {"allow": ["Bash(ls:*)"]},
    "mcpServers": {"shop": {"command": "shop"} /* ours */ },
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]} // last
        ],
        "BeforeTool": [{"hooks": [{"type": "command", "command": "lint"}]},],
    }
}
`

func TestInstallRepeatsAndIsUndoneToTheByte(t *testing.T) {
	t.Parallel()
	const config = "# Mine.\nmodel = 'x'\nnote = '''\n[x]\n'''\n\n[mcp_servers.shop]\ncommand = \"shop\" # here\n"
	for name, save := range map[string]func(string) string{
		"no files": nil,
		"plain":    strings.Clone,
		"Windows":  func(s string) string { return settings.ByteOrderMark + strings.ReplaceAll(s, "\n", "\r\n") },
		"tabs":     func(s string) string { return strings.ReplaceAll(s, "    ", "\t") },
		"one line": func(s string) string { return strings.Replace(s, theirs, `{"a":1,"hooks":{"Stop":[]}}`, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLaptop(t)
			if save != nil {
				for _, file := range []string{".claude/settings.json", ".claude.json", ".codex/hooks.json", ".gemini/settings.json"} {
					l.write(file, save(theirs))
				}
				l.write(".codex/config.toml", save(config))
				l.write(".cursor/hooks.json", save("{\n    \"version\": 1, // Mine.\n    \"hooks\": {\"preToolUse\": [{\"command\": \"lint\"}]}\n}\n"))
				l.write(".copilot/mcp-config.json", save(theirs))
			}
			before := l.files()
			for _, harness := range agents.Installable().Names() {
				if first, second := l.install(harness), l.install(harness); len(first.Changed) < 2 || len(second.Changed) > 0 {
					t.Errorf("%s: changed %v, then %v", harness, first.Changed, second.Changed)
				}
				for file, text := range l.files() {
					if strings.Contains(before[file], "\r\n") && strings.Count(text, "\r\n") != strings.Count(text, "\n") {
						t.Errorf("%s has mixed line ends", file)
					}
				}
				l.uninstall(harness)
				if after := l.files(); !maps.Equal(before, after) {
					t.Fatalf("%s left\n%q\nof\n%q", harness, after, before)
				}
			}
		})
	}
}

func TestMovedProgramReplacesTheOldEntries(t *testing.T) {
	l := newLaptop(t)
	for _, harness := range agents.Installable().Names() {
		l.install(harness)
		want := l.files()
		_, err := l.agent(harness).Install("/old place/assent")
		l.must(err)
		if l.install(harness); !maps.Equal(l.files(), want) {
			t.Errorf("%s: got %q", harness, l.files())
		}
	}
}

func TestLinksModesAndEditedSkillsSurvive(t *testing.T) {
	l := newLaptop(t)
	l.write("dotfiles/claude.json", "{}\n")
	l.write(".claude/skills/costly-run/SKILL.md", "mine")
	l.must(os.Chmod(l.path("dotfiles/claude.json"), 0o664))
	l.must(os.Symlink("../dotfiles/claude.json", l.path(".claude/settings.json")))
	before := l.files()
	l.install("claude")
	info, err := os.Stat(l.path("dotfiles/claude.json"))
	l.must(err)
	if info.Mode() != 0o664 || !strings.Contains(l.files()["dotfiles/claude.json"], "mcp__assent__show_qr") {
		t.Errorf("mode %v, files %q", info.Mode(), l.files())
	}
	if l.uninstall("claude"); !maps.Equal(l.files(), before) || !settings.IsLink(l.path(".claude/settings.json")) {
		t.Errorf("left %q", l.files())
	}
}

func TestUnreadableFileLeavesAllAlone(t *testing.T) {
	t.Parallel()
	for _, c := range [][4]string{
		{"claude", ".claude.json", "{\n\"a\": }", "line 2"},
		{"claude", ".claude/settings.json", "\xff\xfe{\x00}\x00", "not UTF-8"},
		{"claude", ".claude/settings.json", `[]`, "top level must be an object"},
		{"claude", ".claude/settings.json", `{"hooks": []}`, "hooks must be an object"},
		{"claude", ".claude/settings.json", `{"permissions": {"allow": "Bash"}}`, "permissions/allow must be a list"},
		{"gemini", ".gemini/settings.json", `{"hooks": {}, "hooks": {}}`, "appears twice"},
		{"gemini", ".gemini/settings.json", `{"mcpServers": {"assent": {"command": "other"}}}`, "already called"},
		{"cursor", ".cursor/hooks.json", `{"hooks": {"preToolUse": {}}}`, "preToolUse must be a list"},
		{"opencode", ".config/opencode/plugins/assent.js", "export const Mine = 1", "not Assent's"},
		{"codex", ".codex/config.toml", "a = 1\nb = ", "line 2"},
		{"codex", ".codex/config.toml", "mcp_servers = {shop = {command = 'shop'}}", "cannot be edited safely"},
	} {
		t.Run(c[3], func(t *testing.T) {
			l := newLaptop(t)
			l.write(c[1], c[2])
			_, err := l.agent(c[0]).Install(l.binary)
			if err == nil || !strings.Contains(err.Error(), c[3]) || !strings.Contains(err.Error(), c[1]) {
				t.Errorf("got %v", err)
			}
			if !maps.Equal(l.files(), map[string]string{c[1]: c[2]}) {
				t.Errorf("left %q", l.files())
			}
		})
	}
}

func TestPathsThatWouldNotLastAreRefused(t *testing.T) {
	l := newLaptop(t)
	for path, want := range map[string]string{"/tmp/go-build1/b001/exe/assent": "go install", "/opt/$X/assent": "no $"} {
		if _, err := l.agent("claude").Install(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestCrashedGateBlocksWithoutOnFailure(t *testing.T) {
	l := newLaptop(t)
	l.install("claude")
	l.install("gemini")
	l.install("cursor")
	for _, c := range []struct {
		file, event string
		timeout     float64
	}{
		{".claude/settings.json", "PreToolUse", 86_400},
		{".claude/settings.json", "UserPromptExpansion", 86_400},
		{".gemini/settings.json", "BeforeTool", 86_400_000},
		{extensionHooks, "BeforeTool", 86_400_000},
		{".cursor/hooks.json", "preToolUse", 86_400},
	} {
		h := install.FirstHandler(settings.Load(l.path(c.file)), c.event)
		sh := exec.Command("sh", "-c", h.Command)
		out, _ := sh.CombinedOutput()
		if sh.ProcessState.ExitCode() != 2 || !strings.HasPrefix(string(out), "The Assent gate failed") || h.Timeout != c.timeout {
			t.Errorf("%+v: %v, %s", h, sh.ProcessState, out)
		}
	}
}

func TestHarnessesOwnFoldersAreHonoured(t *testing.T) {
	l := newLaptop(t)
	l.env["CLAUDE_CONFIG_DIR"], l.env["CODEX_HOME"] = l.path("a"), l.path("b")
	got := slices.Concat(l.install("claude").Changed[:2], l.install("codex").Changed[:2])
	want := []string{l.path("a/settings.json"), l.path("a/.claude.json"), l.path("b/hooks.json"), l.path("b/config.toml")}
	if !slices.Equal(got, want) || !l.agent("claude").Found() || !l.agent("codex").Found() || l.agent("gemini").Found() {
		t.Errorf("changed %v, or found the wrong agents", got)
	}
}

func TestAdministratorsHooksReplaceAPersons(t *testing.T) {
	l := newLaptop(t)
	for _, harness := range agents.Installable().Names() {
		l.install(harness)
		l.Managed = true
		info, err := os.Stat(l.install(harness).Changed[0])
		if l.must(err); info.Mode() != 0o644 {
			t.Errorf("%s: mode %v", harness, info.Mode())
		}
		l.Managed = false
		l.wantFailure(harness, "asked twice")
		l.install(harness)
		l.wantHealthy(harness)
		l.uninstall(harness)
		l.Managed = true
		l.uninstall(harness)
		l.Managed = false
	}
	if left := l.files(); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}
