package claude

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"assent/gate/install"
	"assent/gate/settings"
	"assent/internal/self"
)

const showQR = "mcp__assent__show_qr"

func userDir(m install.Machine) string {
	return cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(m.Home(), ".claude"))
}

func serversFile(m install.Machine) string {
	return filepath.Join(cmp.Or(m.Getenv("CLAUDE_CONFIG_DIR"), m.Home()), ".claude.json")
}

func layout(m install.Machine) install.Layout {
	hooks, system := filepath.Join(userDir(m), "settings.json"), m.SystemDir("claude-code", "ClaudeCode")
	dropIns, _ := filepath.Glob(filepath.Join(system, "managed-settings.d", "*.json"))
	adapt := blockInShell
	if runtime.GOOS == "windows" {
		adapt = avoidShell
	}
	return install.Layout{
		Machine: m, Name: Name, Title: Title, Windows: true,
		Oldest: install.Version{Number: "2.1.295", Fault: "ignores onFailure, so a call runs if its hook is killed", Update: "claude update"},

		Dir: userDir(m), HooksFile: hooks, ManagedFile: filepath.Join(system, "managed-settings.d", "50-assent.json"),
		ProjectFiles: []string{".claude/settings.json", ".claude/settings.local.json"},
		SystemFiles:  append([]string{filepath.Join(system, "managed-settings.json")}, dropIns...),
		AllowsMark:   true,
		Schema: settings.ExpectedKinds{ // only the settings that people edit most
			settings.Object:  {"/env", "/permissions", "/statusLine", "/enabledPlugins", "/sandbox", "/attribution", "/hooks/*/*"},
			settings.List:    {"/hooks/*", "/permissions/allow", "/permissions/ask", "/permissions/deny", "/permissions/additionalDirectories"},
			settings.String:  {"/model", "/apiKeyHelper", "/outputStyle", "/language", "/permissions/defaultMode", "/statusLine/command"},
			settings.Number:  {"/cleanupPeriodDays"},
			settings.Boolean: {"/disableAllHooks", "/includeCoAuthoredBy", "/alwaysThinkingEnabled", "/enableAllProjectMcpServers", "/respectGitignore"},
		},

		Events: []string{toolEvent, promptEvent}, TimeoutUnit: time.Second, Adapt: adapt,
		Add: add, Remove: []settings.Edit{settings.EditJSON(hooks, removeExtras), settings.EditJSON(serversFile(m), install.RemoveServer)},
		Inspect: inspect, HasPlugin: hasPlugin, AddOns: pluginFolders,
	}
}

// blockInShell is for those that run these hooks but ignore onFailure: older versions, and other agents.
// One of them adds the payload as a here-document, which reaches the gate only because of the braces.
func blockInShell(h *install.Handler, event string) {
	if event != install.SessionStart {
		h.Command = "{ " + h.Command + install.BlockOnFailure + "; }"
	}
}

// avoidShell is for a system that may have no POSIX shell.
func avoidShell(h *install.Handler, _ string) {
	h.Command, h.Args = h.Program(), []string{"gate", "hook", "--harness", Name}
}

func add(l install.Layout, binary, _ string) []settings.Edit {
	return []settings.Edit{
		settings.EditJSON(l.HooksFile, func(d *settings.Document) { addExtras(d, binary) }),
		settings.EditJSON(serversFile(l.Machine), func(d *settings.Document) { install.AddServer(d, binary, false) }),
	}
}

type statusLine struct {
	Type            string `json:"type"`
	Command         string `json:"command"`
	RefreshInterval int    `json:"refreshInterval"`
}

// ours is false for a user's own line that merely includes the gate's.
func (s statusLine) ours() bool {
	word, ok := strings.CutSuffix(s.Command, " gate statusline")
	return ok && self.Quote(install.Unquote(word)) == word
}

// addExtras lets show_qr run without a prompt, and sets the status line unless the user has one.
func addExtras(d *settings.Document, binary string) {
	if !slices.Contains(settings.Get[[]string](d, "/permissions/allow"), showQR) {
		d.Add("/permissions/allow", showQR)
	}
	command := self.Quote(binary) + " gate statusline"
	if !d.Has("/statusLine") {
		d.Set("/statusLine", statusLine{"command", command, 1})
	} else if settings.Get[statusLine](d, "/statusLine").ours() {
		d.Set("/statusLine/command", command)
	}
}

func removeExtras(d *settings.Document) {
	if settings.Get[statusLine](d, "/statusLine").ours() {
		d.Remove("/statusLine")
	}
	if i := slices.Index(settings.Get[[]string](d, "/permissions/allow"), showQR); i >= 0 {
		d.Remove(fmt.Sprint("/permissions/allow/", i))
	}
}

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
