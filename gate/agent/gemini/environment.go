package gemini

import (
	"strings"

	"assent/gate/install"
	"assent/gate/settings"
)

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
