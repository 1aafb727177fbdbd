package install_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"assent/gate/install"
	"assent/gate/settings"
)

func (l *laptop) wantHealthy(harness string) {
	l.t.Helper()
	if findings := l.agent(harness).Check(l.path("shop")); !l.agent(harness).Found() || !findings[0].OK {
		l.t.Fatalf("%s: %+v", harness, findings)
	}
}

func (l *laptop) wantFailure(harness, text string) {
	l.t.Helper()
	findings := l.agent(harness).Check(l.path("shop"))
	found := slices.ContainsFunc(findings, func(f install.Diagnosis) bool { return !f.Warning && f.Fix != "" && strings.Contains(f.Text, text) })
	if !found || findings[0].OK {
		l.t.Errorf("%s: no failure with %q in %+v", harness, text, findings)
	}
}

// trust records what Codex does when a person trusts the hooks.
func (l *laptop) trust() {
	config := l.files()[".codex/config.toml"]
	for _, event := range []string{"pre_tool_use", "user_prompt_submit"} {
		config += fmt.Sprintf("\n[hooks.state.%q]\ntrusted_hash = \"sha256:0\"\n", l.path(".codex/hooks.json")+":"+event+":0:0")
	}
	l.write(".codex/config.toml", config)
}

func TestEachSilentFailureIsNamed(t *testing.T) {
	t.Parallel()
	const claude, codex, gemini = ".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"
	const copilot, cursor, opencode = ".copilot/hooks/assent.json", ".cursor/hooks.json", ".config/opencode/plugins/assent.js"
	for i, c := range []struct{ harness, file, old, new, want string }{
		{"claude", claude, `"PreToolUse"`, `"preToolUse"`, "not installed"},
		{"claude", claude, `"UserPromptExpansion"`, `"Stop"`, "0 of the gate's hooks for UserPromptExpansion"},
		{"claude", claude, "86400", "0", "timeout 0"},
		{"claude", claude, "86400", `"86400"`, "timeout must be a number"},
		{"claude", claude, `"onFailure": "block",`, "", "if it crashes"},
		{"claude", claude, `"onFailure"`, `"async": true, "onFailure"`, "waits for"},
		{"claude", claude, `"hooks": [`, `"matcher": "Bash", "hooks": [`, "matcher"},
		{"claude", claude, "a bin", "gone", "cannot be run"},
		{"claude", claude, "{", "{,", "cannot be read"},
		{"claude", claude, "{", "{ // note", "comments"},
		{"claude", claude, "{", `{"cleanupPeriodDays": "30",`, "cleanupPeriodDays must be a number"},
		{"claude", claude, "{", `{"enabledPlugins": {"assent@assent": true},`, "asked twice"},
		{"claude", "shop/.claude/settings.local.json", "", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"claude", "etc/claude-code/managed-settings.json", "", `{"allowManagedHooksOnly": true}`, "allowManagedHooksOnly"},
		{"codex", ".codex/config.toml", "trusted_hash", "other", "trusted"},
		{"codex", ".codex/config.toml", "trusted_hash", "enabled = false\ntrusted_hash", "enabled"},
		{"codex", "shop/.codex/config.toml", "", "features.hooks = false", "features.hooks"},
		{"codex", codex, `"timeout": 86400,`, "", "timeout"},
		{"codex", codex, "--harness codex", "--harness claude", "another harness"},
		{"codex", codex, "{", settings.ByteOrderMark + "{", "byte order mark"},
		{"gemini", gemini, "86400000", "86400", "timeout 86400, not 86400000"},
		{"gemini", gemini, "86400000", "2147483648", "timeout 2147483648"},
		{"gemini", gemini, "{", `{"list": [1,],`, "trailing comma"},
		{"gemini", gemini, "exit 2", "true", "if it crashes"},
		{"gemini", gemini, "{", `{"hooksConfig": {"disabled": ["assent"]},`, "hooksConfig.disabled"},
		{"gemini", "shop/.gemini/settings.json", "", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled"},
		{"gemini", gemini, "{", `{"security": {"allowedExtensions": ["^https://github.com/shop/"]},`, "allowedExtensions"},
		{"gemini", extensionHooks, "{", "{ // note", "does not trust"},
		{"gemini", extensionHooks, `"BeforeTool"`, `"AfterTool"`, "0 of the gate's hooks for BeforeTool"},
		{"gemini", extensionHooks, `"name": "assent"`, `"name": "gate"`, "asked twice"},
		{"gemini", ".gemini/extensions/assent/gemini-extension.json", "{", "{,", "does not trust"},
		{"copilot", copilot, `"timeout": 900`, `"timeout": 30`, "timeout 30, not 900"},
		{"copilot", copilot, " --timeout 900s", " --timeout=1h", "timeout 900, not 3600"},
		{"copilot", copilot, `"timeout"`, `"timeoutSec": 30, "timeout"`, `"timeoutSec" overrides`},
		{"copilot", copilot, `"timeout"`, `"matcher": "bash", "timeout"`, "matcher"},
		{"copilot", copilot, "{", settings.ByteOrderMark + "{", "byte order mark"},
		{"copilot", copilot, "{", `{"disableAllHooks": true,`, "disableAllHooks"},
		{"copilot", "shop/.claude/settings.local.json", "", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"copilot", "shop/.github/copilot/settings.json", "", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"copilot", "shop/.github/hooks/team.json", "", `{"hooks": {"preToolUse": [{"command": "assent gate hook --harness copilot"}]}}`, "asked twice"},
		{"copilot", "etc/github-copilot/managed-settings.json", "", `{"allowManagedHooksOnly": true}`, "allowManagedHooksOnly"},
		{"cursor", cursor, `"failClosed": true`, `"failClosed": false`, "if it crashes"},
		{"cursor", cursor, `"version": 1`, `"version": "1"`, "version 1"},
		{"cursor", cursor, `"preToolUse"`, `"beforeShellExecution"`, "not installed"},
		{"cursor", cursor, `"hooks": {`, `"hooks": {"stop": [{"command": "lint", "timeout": "5"}],`, "timeout must be a number"},
		{"opencode", opencode, "export const", "const", "was edited"},
		{"opencode", opencode, "a bin", "gone", "cannot be run"},
		{"opencode", opencode, "const assentProgram", "let program", "not installed"},
	} {
		t.Run(fmt.Sprint(c.harness, i), func(t *testing.T) {
			l := newLaptop(t)
			if l.agent(c.harness).Found() {
				t.Error("found on an empty machine")
			}
			l.install(c.harness)
			l.trust()
			l.wantHealthy(c.harness)
			l.write(c.file, strings.Replace(l.files()[c.file], c.old, c.new, 1))
			l.wantFailure(c.harness, c.want)
		})
	}
}

func TestOldHarnessFails(t *testing.T) {
	l := newLaptop(t)
	l.env["PATH"] += ":" + l.path("bin")
	for _, c := range []struct{ harness, prints, want string }{
		{"claude", "2.1.294 (Claude Code)", "Claude Code 2.1.294 ignores onFailure"},
		{"claude", "2.1.30 (Claude Code)", "ignores onFailure"},
		{"claude", "2.1.295 (Claude Code)", ""},
		{"claude", "2.10.0 (Claude Code)", ""},
		{"codex", "codex-cli 0.166.0", "Codex 0.166.0 may ignore onFailure"},
		{"codex", "codex-cli 0.177.3", ""},
		{"gemini", "0.37.2", "Gemini CLI 0.37.2 garbles"},
		{"gemini", "0.72.0-nightly.20261201", ""},
	} {
		l.must(os.RemoveAll(l.path(".codex")))
		l.install(c.harness)
		l.trust()
		// Another process writes the script: one that this process had open could be "busy" when it is run.
		script := `#!/bin/sh` + "\n" + `[ "$*" = --version ] && echo '` + c.prints + `'`
		l.must(exec.Command("sh", "-c", `mkdir -p "${1%/*}" && echo "$2" >"$1" && chmod +x "$1"`, "sh", l.path("bin/"+c.harness), script).Run())
		if c.want == "" {
			l.wantHealthy(c.harness)
		} else {
			l.wantFailure(c.harness, c.want)
		}
	}
}

func TestOpenCodesPluginIsCheckedAsOpenCodeLoadsIt(t *testing.T) {
	l := newLaptop(t)
	const plugin = ".config/opencode/plugins/assent.js"
	l.install("opencode")
	l.write(plugin, settings.ByteOrderMark+strings.ReplaceAll(l.files()[plugin], "\n", "\r\n"))
	l.wantHealthy("opencode")
	l.env["OPENCODE_PURE"] = "1"
	l.wantFailure("opencode", "OPENCODE_PURE")

	l.uninstall("opencode")
	l.Managed = true
	l.install("opencode")
	l.write("etc/opencode/opencode.json", `{"plugin": ["other"]}`)
	l.wantFailure("opencode", "not installed")
}

func TestUnknownVersionIsAWarning(t *testing.T) {
	l := newLaptop(t)
	l.install("claude")
	l.wantHealthy("claude")
	if findings := l.agent("claude").Check(""); !slices.ContainsFunc(findings, func(f install.Diagnosis) bool { return strings.Contains(f.Fix, "2.1.295 or later") }) {
		t.Errorf("got %+v", findings)
	}
}

func TestManagedHooksOutliveAProjectsSwitch(t *testing.T) {
	l := newLaptop(t)
	l.Managed = true
	l.install("claude")
	l.write("shop/.claude/settings.json", `{"disableAllHooks": true}`)
	l.wantHealthy("claude")
}

func TestPluginAloneNeedsTheProgramOnPath(t *testing.T) {
	l := newLaptop(t)
	l.write(".claude/settings.json", `{"enabledPlugins": {"assent@assent": true}}`)
	l.wantHealthy("claude")
	l.env["PATH"] = ""
	l.wantFailure("claude", "cannot find the program")
}
