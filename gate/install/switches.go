package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// This file knows each harness's own ways of switching a hook off.

func (c *checker) hasManagedHooks() bool {
	return slices.ContainsFunc(c.gated, func(s source) bool { return s.managed })
}

func (c *checker) pluginEnabled() bool {
	enabled := map[string]bool{}
	for _, s := range c.sources {
		maps.Copy(enabled, get[map[string]bool](s.document, "/enabledPlugins"))
	}
	for name, on := range enabled {
		if on && strings.HasPrefix(name, "assent@") {
			return true
		}
	}
	return false
}

func (c *checker) checkClaude() {
	if off, s := setting[bool](c, "/disableAllHooks"); off && (s.managed || !c.hasManagedHooks()) {
		c.fail("remove it", "disableAllHooks in %s switches the gate off", s.path)
	}
	if only, s := setting[bool](c, "/allowManagedHooksOnly"); only && s.managed && !c.hasManagedHooks() {
		c.fail("run `sudo assent gate install --managed claude`", "allowManagedHooksOnly in %s switches the gate off", s.path)
	}
	if len(c.places()) > 0 && !c.hasManagedHooks() {
		c.warn("to prevent that, run `sudo assent gate install --managed claude`", "--bare, --safe-mode or a project's disableAllHooks would switch these hooks off")
	}
	if !c.plugin {
		c.checkServer(get[server](load(c.servers), serverPointer))
	} else if !c.canRun("assent") {
		c.fail("put assent on PATH", "the plugin cannot find the program, so it refuses every call")
	}
}

func (c *checker) checkServer(s server) {
	if len(c.gated) > 0 && (!s.ours() || !c.canRun(s.Command)) {
		c.warn(c.reinstall, "the MCP server is missing from %s or cannot be run, so the agent can show no QR code and ask for no costly run", c.servers)
	}
}

func (c *checker) checkCodex() {
	config := c.readCodexConfig(c.servers)
	enabled, from := config.Features.Hooks, c.servers
	if path := filepath.Join(c.projectDir, ".codex", "config.toml"); c.projectDir != "" {
		if own := c.readCodexConfig(path).Features.Hooks; own != nil {
			enabled, from = own, path
		}
	}
	if enabled != nil && !*enabled {
		c.fail("remove it", "features.hooks = false in %s switches the gate off", from)
	}
	for _, s := range c.gated {
		for _, event := range c.events {
			if found := ourHandlers(s.document, event); !s.managed && len(found) > 0 && !config.trusts(s.path, found[0]) {
				c.note(Finding{Expected: true, Text: "Codex skips the hooks in " + s.path + " until they are trusted and enabled", Fix: "start Codex, type /hooks and trust Assent's hooks"})
			}
		}
	}
	c.checkServer(config.Servers["assent"])
}

func (c *checker) readCodexConfig(path string) (config codexConfig) {
	content, err := readFile(path)
	if err == nil {
		config, err = parseTOML[codexConfig](string(content))
	}
	if err != nil {
		c.fail("correct the file", "%s cannot be read: %v", path, err)
	}
	return config
}

// trusts looks for the record, FILE:event:group:handler, that Codex keeps of a trusted hook.
// Only Codex can tell whether the hook has changed since.
func (config codexConfig) trusts(file, pointer string) bool {
	place := strings.Split(pointer, "/") // "", "hooks", event, group, "hooks", handler
	event := map[string]string{"PreToolUse": "pre_tool_use", "UserPromptSubmit": "user_prompt_submit"}[place[2]]
	dir, _ := filepath.EvalSymlinks(filepath.Dir(file))
	return slices.ContainsFunc([]string{file, filepath.Join(dir, filepath.Base(file))}, func(path string) bool {
		state := config.Hooks.State[fmt.Sprintf("%s:%s:%s:%s", path, event, place[3], place[5])]
		return state.TrustedHash != "" && (state.Enabled == nil || *state.Enabled)
	})
}

func (c *checker) checkGemini() {
	if on, s := setting[*bool](c, "/hooksConfig/enabled"); on != nil && !*on {
		c.fail("remove it", "hooksConfig.enabled = false in %s switches the gate off", s.path)
	}
	for _, s := range c.sources {
		if slices.Contains(get[[]string](s.document, "/hooksConfig/disabled"), "assent") {
			c.fail("remove it from that list", "hooksConfig.disabled in %s names the gate", s.path)
		}
	}
	s, _ := setting[server](c, serverPointer)
	c.checkServer(s)
	if len(c.gated) > 0 {
		c.checkExtension()
		c.checkGeminiEnvironment()
	}
}
