package gemini

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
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

// gateVariables are the variables with which the gate finds its login, its folders and its host.
//
// Gemini CLI hides from an MCP server each variable whose name contains SECRET or CERT. It hides them
// from hooks too if redaction is on, and in GitHub Actions it hides nearly all variables from both.
// It does pass on what an entry's own "env" names.
var gateVariables = []string{
	"ASSENT_URL", "ASSENT_CLIENT_ID", "ASSENT_CLIENT_SECRET", "ASSENT_CLIENT_SECRET_FILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME",
	"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// reference stands for a variable's value when Gemini CLI starts, so no secret is written to a file.
// Without the empty default, Gemini CLI would pass on the reference itself for a variable that is not set.
func reference(variable string) string { return "${" + variable + ":-}" }

func environment() map[string]string {
	env := map[string]string{}
	for _, variable := range gateVariables {
		env[variable] = reference(variable)
	}
	return env
}

// addEnvironment keeps any value that the user has set.
func addEnvironment(d *settings.Document, pointer string) {
	for _, variable := range gateVariables {
		if !d.Has(pointer + "/" + variable) {
			d.Set(pointer+"/"+variable, reference(variable))
		}
	}
}

// checkEnvironment looks for what would hide a login in the environment from the gate.
func checkEnvironment(c *install.Checker) {
	if c.Getenv("ASSENT_CLIENT_ID") == "" {
		return
	}
	const secret = "ASSENT_CLIENT_SECRET"
	for _, s := range c.Gated {
		if install.FirstHandler(s.Document, c.Events[0]).Env[secret] == "" {
			c.Warn(c.Rewrite(s), "in GitHub Actions, or with redaction on, Gemini CLI keeps %s from the hooks in %s", secret, s.Path)
		}
	}
	switch passed, _ := install.Setting[string](c, install.ServerPointer+"/env/"+secret); {
	case passed == "":
		c.Fail(c.Reinstall(), "Gemini CLI keeps %s from the MCP server", secret)
	case passed == reference(secret) && strings.Contains(c.Getenv(secret), "$"):
		c.Fail("put the secret in a file, and name that in "+secret+"_FILE", "Gemini CLI alters the $ in %s on its way to the MCP server", secret)
	}
}
