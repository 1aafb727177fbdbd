package gate_test

import "testing"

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
