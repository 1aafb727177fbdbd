package claude

import (
	"path/filepath"
	"reflect"
	"testing"

	"assent/gate/install"
	"assent/gate/settings"
)

// The plugin is the same on every system, so it can use no shell.
func TestPluginContainsWhatInstallWritesOnWindows(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	l := layout(install.Machine{Root: home, Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }})
	l.Adapt = avoidShell
	if _, err := l.Install("assent"); err != nil {
		t.Fatal(err)
	}
	root := filepath.Join("../../..", settings.Get[string](settings.Load("../../../.claude-plugin/marketplace.json"), "/plugins/0/source"))
	for _, c := range []struct{ plugin, installed, pointer string }{
		{"hooks/hooks.json", l.HooksFile, "/hooks"},
		{".mcp.json", serversFile(l.Machine), "/mcpServers"},
	} {
		got, want := settings.Get[any](settings.Load(filepath.Join(root, c.plugin)), c.pointer), settings.Get[any](settings.Load(c.installed), c.pointer)
		if got == nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %v, want %v", c.plugin, got, want)
		}
	}
}
