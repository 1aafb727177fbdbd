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
