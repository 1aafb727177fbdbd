package gemini

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"assent/gate/install"
	"assent/gate/settings"
)

// hookName is how Gemini CLI identifies the gate's hooks.
const hookName = "assent"

func userDir(m install.Machine) string {
	return filepath.Join(cmp.Or(m.Getenv("GEMINI_CLI_HOME"), m.Home()), ".gemini")
}

func layout(m install.Machine) install.Layout {
	user, managed := filepath.Join(userDir(m), "settings.json"), filepath.Join(m.SystemDir("gemini-cli", "GeminiCli"), "settings.json")
	e := extensionOn(m)
	return install.Layout{
		Machine: m, Name: name, Title: title,
		Oldest: install.Version{Number: "0.38.0", Fault: "garbles the variables that the gate is given", Update: "npm install -g @google/gemini-cli@latest"},

		Dir: userDir(m), HooksFile: user, ManagedFile: managed,
		ProjectFiles: []string{".gemini/settings.json"}, SystemFiles: []string{managed}, AllowsComments: true,

		Events: []string{toolEvent, promptEvent}, TimeoutUnit: time.Millisecond, IgnoresOnFailure: true, Adapt: adapt,
		Add: add, Remove: []settings.Edit{settings.EditJSON(user, install.RemoveServer)},
		OwnFiles:     []string{e.hooks(), e.origin(), e.manifest()},
		ManagedNotes: []string{"Until they do, the gate is off in folders that Gemini CLI does not trust, and `assent doctor` fails."},
		Inspect:      inspect,
		AddOns:       func(*install.Checker) []string { return []string{"extensions/*"} },
	}
}

func adapt(h *install.Handler, event string) {
	if h.Env = environment(); event != install.SessionStart {
		h.Name = hookName
	}
}

func add(l install.Layout, binary, hookProgram string) []settings.Edit {
	server := settings.EditJSON(l.HooksFile, func(d *settings.Document) {
		install.AddServer(d, binary, true)
		addEnvironment(d, install.ServerPointer+"/env")
	})
	return append([]settings.Edit{server}, extensionOn(l.Machine).add(l, hookProgram)...)
}

func inspect(c *install.Checker) {
	if on, file := install.Setting[*bool](c, "/hooksConfig/enabled"); on != nil && !*on {
		c.Fail("remove it", "hooksConfig.enabled = false in %s switches the gate off", file.Path)
	}
	for _, file := range c.Files {
		if slices.Contains(settings.Get[[]string](file.Document, "/hooksConfig/disabled"), hookName) {
			c.Fail("remove it from that list", "hooksConfig.disabled in %s names the gate", file.Path)
		}
	}
	server, _ := install.Setting[install.MCPServer](c, install.ServerPointer)
	c.CheckServer(server, c.HooksFile)
	if len(c.Gated) > 0 {
		extensionOn(c.Machine).check(c)
		checkEnvironment(c)
	}
}
