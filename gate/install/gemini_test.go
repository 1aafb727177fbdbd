package install_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/gate/install"
	"assent/gate/settings"
)

const extensionHooks = ".gemini/extensions/assent/hooks/hooks.json"

func TestGeminiRunsOneHookWhoeverInstalledIt(t *testing.T) {
	l := newLaptop(t)
	wantTwins := func(file string) {
		t.Helper()
		for _, event := range []string{"BeforeTool", "BeforeAgent", "SessionStart"} {
			own, other := install.FirstHandler(settings.Load(l.path(extensionHooks)), event), install.FirstHandler(settings.Load(l.path(file)), event)
			if own.Command == "" || own.Command != other.Command || own.Name != other.Name || own.Env != nil {
				t.Errorf("%s: the extension has %+v, and %s has %+v", event, own, file, other)
			}
		}
	}
	l.install("gemini")
	wantTwins(".gemini/settings.json")
	l.uninstall("gemini")
	if _, err := os.Stat(l.path(".gemini/extensions/assent")); err == nil {
		t.Error("the extension's folder is left, and Gemini CLI warns of an empty one")
	}

	l.Managed = true
	_, err := l.agent("gemini").Install("/usr/bin/false")
	l.must(err)
	l.Managed = false
	l.wantFailure("gemini", "does not trust")
	l.install("gemini")
	wantTwins("etc/gemini-cli/settings.json")
	l.wantHealthy("gemini")
}

func TestExtensionCountsWhereGeminiWouldLoadIt(t *testing.T) {
	l := newLaptop(t)
	l.write(".gemini/settings.json", `{"security": {"allowedExtensions": ["(", "/extensions/assent$"]}}`)
	l.install("gemini")
	l.wantHealthy("gemini")
	override := func(rules ...string) {
		l.write(".gemini/extensions/extension-enablement.json", fmt.Sprintf(`{"assent": {"overrides": ["%s"]}}`, strings.Join(rules, `","`)))
	}
	home, err := filepath.EvalSymlinks(l.Root)
	l.must(err)
	l.must(os.Mkdir(l.path("shop"), 0o700))
	override("!" + home + "/*")
	l.wantFailure("gemini", "disabled for")
	override("!"+home+"/*", home+"/shop/*")
	l.wantHealthy("gemini")
	override("!" + home + "/sho/*")
	l.wantHealthy("gemini")
}

func TestGeminiIsToldToPassOnTheLogin(t *testing.T) {
	l := newLaptop(t)
	maps.Copy(l.env, map[string]string{"ASSENT_CLIENT_ID": "cli", "ASSENT_CLIENT_SECRET": "hunter2"})
	l.write(".gemini/settings.json", `{"mcpServers": {"assent": {"command": "old", "args": ["gate", "mcp"], "env": {"ASSENT_URL": "https://mine.example.com"}}}}`)
	l.install("gemini")
	file := settings.Load(l.path(".gemini/settings.json"))
	for pointer, want := range map[string]string{
		install.ServerPointer + "/env/ASSENT_URL":                "https://mine.example.com",
		install.ServerPointer + "/env/ASSENT_CLIENT_SECRET":      "${ASSENT_CLIENT_SECRET:-}",
		install.ServerPointer + "/env/ASSENT_CLIENT_SECRET_FILE": "${ASSENT_CLIENT_SECRET_FILE:-}",
		"/hooks/BeforeTool/0/hooks/0/env/ASSENT_CLIENT_SECRET":   "${ASSENT_CLIENT_SECRET:-}",
		"/hooks/SessionStart/0/hooks/0/env/ASSENT_CLIENT_SECRET": "${ASSENT_CLIENT_SECRET:-}",
	} {
		if got := settings.Get[string](file, pointer); got != want {
			t.Errorf("%s is %q, want %q", pointer, got, want)
		}
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(l.files())), func(text string) bool { return strings.Contains(text, "hunter2") }) {
		t.Error("the secret was written to a file")
	}
	l.wantHealthy("gemini")

	l.env["ASSENT_CLIENT_SECRET"] = "hunter$2"
	l.wantFailure("gemini", "alters the $")
	l.write(".gemini/settings.json", strings.ReplaceAll(l.files()[".gemini/settings.json"], `"ASSENT_CLIENT_SECRET"`, `"OTHER"`))
	l.wantFailure("gemini", "keeps ASSENT_CLIENT_SECRET from the MCP server")
}
