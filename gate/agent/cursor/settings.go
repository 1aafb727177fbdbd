package cursor

import (
	"path/filepath"
	"time"

	"assent/gate/install"
)

// layout has no hook for beforeShellExecution or beforeMCPExecution: their calls also come as preToolUse.
func layout(m install.Machine) install.Layout {
	dir, managed := filepath.Join(m.Home(), ".cursor"), filepath.Join(m.SystemDir("cursor", "Cursor"), "hooks.json")
	return install.Layout{
		Machine: m, Name: name, Title: title,

		Dir: dir, HooksFile: filepath.Join(dir, "hooks.json"), ManagedFile: managed,
		ProjectFiles: []string{".cursor/hooks.json"}, SystemFiles: []string{managed}, AllowsComments: true,

		Flat: true, Events: []string{toolEvent, promptEvent}, StartEvent: startEvent, TimeoutUnit: time.Second, Adapt: adapt,
		Inspect: inspect,
	}.WithServerFile(filepath.Join(dir, "mcp.json"))
}

// adapt also blocks in the shell, for versions from before failClosed. Cursor can add the payload as a
// here-document, which reaches the gate only because of the braces.
func adapt(h *install.Handler, event string) {
	if h.OnFailure, h.StatusMessage = "", ""; event != startEvent {
		h.Command, h.FailClosed = "{ "+h.Command+install.BlockOnFailure+"; }", true
	}
}

func inspect(c *install.Checker) {
	if len(c.Gated) > 0 {
		c.Warn("to check it, have Cursor push a branch, and see that you get one card",
			"the gate follows Cursor's documentation, and has not been tested with Cursor itself")
	}
}
