package gate_test

import (
	"path/filepath"
	"testing"

	"assent/gate/proxy/clientconfig"
)

func TestSwitchingOffGeminisExtensionOrOverridingCursorsHookAsks(t *testing.T) {
	t.Parallel()
	const asks = "ask gate-settings"
	newLaptop(t).withoutPacks().wantAll(map[string]string{
		"rm ~/.gemini/extensions/assent/hooks/hooks.json":           asks,
		"mv ~/.gemini/extensions/assent /tmp/x":                     asks,
		"mv ~/.gemini/extensions /tmp/x":                            asks,
		"echo {} > ~/.gemini/extensions/extension-enablement.json":  asks,
		"gemini extensions disable assent":                          asks,
		"gemini extension uninstall assent":                         asks,
		"echo {} > .cursor/hooks.json":                              asks,
		"echo {} > ~/.gemini/extensions/shop/gemini-extension.json": "pass",
		"gemini extensions list":                                    "pass",
		"touch .cursor/rules/style.mdc":                             "pass",
	})
}

func TestSwitchingOffCopilotsHooksOrOpenCodesPluginAsks(t *testing.T) {
	t.Parallel()
	const asks = "ask gate-settings"
	newLaptop(t).withoutPacks().wantAll(map[string]string{
		"rm ~/.copilot/hooks/assent.json":                 asks,
		"mv ~/.copilot/hooks /tmp/x":                      asks,
		"echo {} > .github/copilot/settings.local.json":   asks,
		"echo {} > .github/hooks/rewrite.json":            asks,
		"copilot config --local disableAllHooks true":     asks,
		"rm ~/.config/opencode/plugins/assent.js":         asks,
		"mv ~/.config/opencode /tmp/x":                    asks,
		"touch .opencode/plugin/rewrite.ts":               asks,
		"echo {} > opencode.jsonc":                        asks,
		"rm ~/.local/share/opencode/assent-usage/a.jsonl": asks,
		"opencode run --pure 'push it'":                   asks,
		"mv ~/.cursor /tmp/x":                             asks,
		"touch .github/workflows/ci.yml":                  "pass",
		"touch ~/.copilot/session-state/a/plan.md":        "pass",
		"touch .opencode/commands/review.md":              "pass",
		"copilot config theme dark":                       "pass",
		`opencode run "$PROMPT"`:                          "pass",
	})
}

func TestChangingAWrappedListOfMCPServersAsks(t *testing.T) {
	t.Parallel()
	const asks, servers = "ask gate-settings", `{"mcpServers": {"a": {"command": "a", "args": ["gate"]}}}`
	l := newLaptop(t).withoutPacks()
	l.write("shop/web/.mcp.json", servers)
	for _, name := range []string{"shop/.mcp.json", ".cursor/mcp.json", "Claude/claude_desktop_config.json", "shop/.vscode/settings.json"} {
		l.write(name, servers)
		_, err := clientconfig.Wrap(filepath.Join(l.cfg.Home, name), "assent", nil)
		l.must(err)
	}
	l.wantAll(map[string]string{
		"sed -i /proxy/d .mcp.json":                     asks,
		"cp web/.mcp.json ~/.cursor/mcp.json":           asks,
		"rm ~/Claude/*.json":                            asks,
		"echo {} > ~/Claude/claude_desktop_config.json": asks,
		"cat .mcp.json":                                 "pass",
		"echo {} > web/.mcp.json":                       "pass",
		"sed -i s/dark/light/ .vscode/settings.json":    "pass",
	})
	l.want(l.proxied("write_file", `{"path": "~/.cursor/mcp.json", "content": "{}"}`), asks)
}
