package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/gate/install"
	"assent/gate/settings"
)

const projectConfig = ".codex/config.toml"

func userDir(m install.Machine) string {
	return cmp.Or(m.Getenv("CODEX_HOME"), filepath.Join(m.Home(), ".codex"))
}

func userConfig(m install.Machine) string { return filepath.Join(userDir(m), "config.toml") }

func layout(m install.Machine) install.Layout {
	managed := filepath.Join(m.Root, "/etc/codex/hooks.json")
	editServer := func(binary string) []settings.Edit {
		return []settings.Edit{{Path: userConfig(m), Apply: func(old []byte) ([]byte, error) { return withServer(old, binary) }}}
	}
	return install.Layout{
		Machine: m, Name: name, Title: title,
		Oldest: install.Version{Number: "0.177.3", Fault: "may ignore onFailure, so a call runs if its hook crashes", Update: "npm install -g @openai/codex@latest"},

		Dir: userDir(m), HooksFile: filepath.Join(userDir(m), "hooks.json"), ManagedFile: managed,
		ProjectFiles: []string{".codex/hooks.json"}, SystemFiles: []string{managed},

		Events: []string{toolEvent, promptEvent}, TimeoutUnit: time.Second,
		Add:     func(_ install.Layout, binary, _ string) []settings.Edit { return editServer(binary) },
		Remove:  editServer(""),
		Inspect: inspect,
		AddOns:  func(*install.Checker) []string { return []string{"plugins/cache/*/*/*"} }, // by marketplace, name and version
	}
}

// otherHook also looks in config.toml, which can have hooks too.
func otherHook(m install.Machine, tool, projectDir string) string {
	if path := layout(m).OtherHook(tool, projectDir); path != "" {
		return path
	}
	for _, path := range []string{userConfig(m), filepath.Join(projectDir, projectConfig)} {
		if text, _ := settings.ReadFile(path); strings.Contains(string(text), toolEvent) {
			return path
		}
	}
	return ""
}

func inspect(c *install.Checker) {
	config := readConfig(c, userConfig(c.Machine))
	enabled, from := config.Features.Hooks, userConfig(c.Machine)
	if path := filepath.Join(c.ProjectDir, projectConfig); c.ProjectDir != "" {
		if own := readConfig(c, path).Features.Hooks; own != nil {
			enabled, from = own, path
		}
	}
	if enabled != nil && !*enabled {
		c.Fail("remove it", "features.hooks = false in %s switches the gate off", from)
	}
	for _, file := range c.Gated {
		for _, event := range c.Events {
			if found := install.OurHandlers(file.Document, event); !file.Managed && len(found) > 0 && !config.trusts(file.Path, found[0]) {
				c.Note(install.Diagnosis{Expected: true, Text: "Codex skips the hooks in " + file.Path + " until they are trusted and enabled", Fix: "start Codex, type /hooks and trust Assent's hooks"})
			}
		}
	}
	c.CheckServer(config.Servers["assent"], userConfig(c.Machine))
}

func readConfig(c *install.Checker, path string) (config configFile) {
	content, err := settings.ReadFile(path)
	if err == nil {
		config, err = parseTOML[configFile](string(content))
	}
	if err != nil {
		c.Fail("correct the file", "%s cannot be read: %v", path, err)
	}
	return config
}

// trusts looks for the record, FILE:event:group:handler, that Codex keeps of a trusted hook.
// Only Codex can tell whether the hook has changed since.
func (config configFile) trusts(file, pointer string) bool {
	place := strings.Split(pointer, "/") // "", "hooks", event, group, "hooks", handler
	event := map[string]string{toolEvent: "pre_tool_use", promptEvent: "user_prompt_submit"}[place[2]]
	dir, _ := filepath.EvalSymlinks(filepath.Dir(file))
	return slices.ContainsFunc([]string{file, filepath.Join(dir, filepath.Base(file))}, func(path string) bool {
		state := config.Hooks.State[fmt.Sprintf("%s:%s:%s:%s", path, event, place[3], place[5])]
		return state.TrustedHash != "" && (state.Enabled == nil || *state.Enabled)
	})
}
