package copilot

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/gate/install"
	"assent/gate/settings"
)

// hookTimeout is no longer than Copilot CLI has been seen to wait, since it runs the call of a hook that times out.
const hookTimeout = 15 * time.Minute

// denyOnFailure replaces [install.BlockOnFailure], since Copilot CLI shows the model only a reason from stdout.
const denyOnFailure = ` || { echo '{"permissionDecision":"deny","permissionDecisionReason":"` + install.FailureMessage + `"}'; exit 2; }`

func userDir(m install.Machine) string {
	return cmp.Or(m.Getenv("COPILOT_HOME"), filepath.Join(m.Home(), ".copilot"))
}

func serversFile(m install.Machine) string { return filepath.Join(userDir(m), "mcp-config.json") }

// systemDir is the same on Linux and macOS.
func systemDir(m install.Machine) string { return filepath.Join(m.Root, "/etc/github-copilot") }

func layout(m install.Machine, borrows string) install.Layout {
	managed := filepath.Join(systemDir(m), "policy.d", "assent.json")
	return install.Layout{
		Machine: m, Name: name, Title: title,
		Oldest: install.Version{Number: "1.0.70", Fault: "runs the call if its hook fails with status 2", Update: "copilot update"},

		Dir: userDir(m), HooksFile: filepath.Join(userDir(m), "hooks", "assent.json"), ManagedFile: managed,
		ProjectFiles: []string{".github/hooks/*.json", ".github/copilot/settings*.json", "." + borrows + "/settings*.json"},
		SystemFiles:  []string{managed},

		Flat: true, Events: []string{toolEvent, promptEvent}, StartEvent: startEvent,
		TimeoutUnit: time.Second, Timeout: hookTimeout, IgnoresOnFailure: true,
		Adapt: func(h *install.Handler, _ string) {
			h.Command = strings.Replace(h.Command, install.BlockOnFailure, denyOnFailure, 1)
		},
		Inspect: inspect,
	}.WithServerFile(serversFile(m))
}

func inspect(c *install.Checker) {
	for _, file := range c.Gated {
		checkOverrides(c, file)
	}
	if len(c.Gated) == 0 || c.HasManagedHooks() {
		return
	}
	const manage = "run `sudo assent gate install --managed copilot`"
	for _, file := range c.Files { // in a file of hooks, the key switches off only that file's
		if settings.Get[bool](file.Document, "/disableAllHooks") && (slices.Contains(c.Gated, file) || filepath.Base(filepath.Dir(file.Path)) != "hooks") {
			c.Fail("remove it", "disableAllHooks in %s switches the gate off", file.Path)
		}
	}
	if policy := settings.Load(filepath.Join(systemDir(c.Machine), "managed-settings.json")); settings.Get[bool](policy, "/allowManagedHooksOnly") {
		c.Fail(manage, "allowManagedHooksOnly in %s switches the gate off", policy.Path)
	}
	user := settings.Load(filepath.Join(c.Dir, "settings.json"))
	if settings.Get[bool](user, "/disableAllHooks") || len(user.Items("/disabledHooks")) > 0 {
		c.Warn("remove it", "disableAllHooks or disabledHooks in %s may switch the gate off", user.Path)
	}
	c.Warn("to prevent that, "+manage, "a project's disableAllHooks would switch these hooks off")
}

// checkOverrides looks for the keys that Copilot CLI obeys in place of those that Install writes.
func checkOverrides(c *install.Checker, file install.SettingsFile) {
	for _, event := range c.Events {
		for _, hook := range install.OurHandlers(file.Document, event) {
			for _, key := range []string{"timeoutSec", "bash", "exec"} {
				if file.Has(hook + "/" + key) {
					c.Fail(c.Rewrite(file), "in %s, %q overrides the gate's own timeout or command", file.Path, key)
				}
			}
		}
	}
}
