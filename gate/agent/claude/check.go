package claude

import (
	"maps"
	"path/filepath"
	"runtime"
	"strings"

	"assent/gate/install"
	"assent/gate/settings"
)

func inspect(c *install.Checker) {
	for _, file := range c.Gated {
		for _, event := range c.Events {
			if h := install.FirstHandler(file.Document, event); h.Command != "" && !h.ShellBlocks() && runtime.GOOS != "windows" {
				c.Warn(c.Rewrite(file), "if the hook in %s crashes, another agent that reads this file lets the call run", file.Path)
			}
		}
	}
	if off, file := install.Setting[bool](c, "/disableAllHooks"); off && (file.Managed || !c.HasManagedHooks()) {
		c.Fail("remove it", "disableAllHooks in %s switches the gate off", file.Path)
	}
	if only, file := install.Setting[bool](c, "/allowManagedHooksOnly"); only && file.Managed && !c.HasManagedHooks() {
		c.Fail(c.Rewrite(file), "allowManagedHooksOnly in %s switches the gate off", file.Path)
	}
	if (len(c.Gated) > 0 || c.Plugin) && !c.HasManagedHooks() {
		c.Warn("to prevent that, run `sudo assent gate install --managed claude`", "--bare, --safe-mode or a project's disableAllHooks would switch these hooks off")
	}
	if servers := serversFile(c.Machine); !c.Plugin {
		c.CheckServer(settings.Get[install.MCPServer](settings.Load(servers), install.ServerPointer), servers)
	} else if !c.CanRun("assent") {
		c.Fail("put assent on PATH", "the plugin cannot find the program, so it refuses every call")
	}
}

func hasPlugin(c *install.Checker) bool {
	enabled := map[string]bool{}
	for _, file := range c.Files {
		maps.Copy(enabled, settings.Get[map[string]bool](file.Document, "/enabledPlugins"))
	}
	for name, on := range enabled {
		if on && strings.HasPrefix(name, "assent@") {
			return true
		}
	}
	return false
}

// pluginFolders covers every version of each plugin that any file enables.
func pluginFolders(c *install.Checker) (folders []string) {
	for _, file := range c.Files {
		for plugin, on := range settings.Get[map[string]bool](file.Document, "/enabledPlugins") {
			if name, marketplace, _ := strings.Cut(plugin, "@"); on {
				folders = append(folders, filepath.Join("plugins/cache", marketplace, name, "*"))
			}
		}
	}
	return folders
}
