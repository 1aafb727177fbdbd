package install

import (
	"errors"
	"slices"

	"assent/gate"
	"assent/gate/settings"
)

// ServerPointer is where JSON settings register the gate's MCP server.
const ServerPointer = "/mcpServers/assent"

// ErrNameTaken means that the settings have somebody else's MCP server under the gate's name.
var ErrNameTaken = errors.New(`another MCP server is already called "assent": rename it`)

// An MCPServer is an entry in an agent's list of MCP servers.
type MCPServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout int64    `json:"timeout"` // milliseconds
	Trust   bool     `json:"trust,omitempty"`
}

// Ours reports whether the entry starts the gate's server.
func (s MCPServer) Ours() bool { return slices.Equal(s.Args, []string{"gate", "mcp"}) }

// AddServer registers the gate's server. It keeps what the user has added to an earlier entry.
func AddServer(d *settings.Document, binary string, trust bool) {
	switch {
	case !d.Has(ServerPointer):
		d.Set(ServerPointer, MCPServer{binary, []string{"gate", "mcp"}, gate.HookTimeout.Milliseconds(), trust})
	case settings.Get[MCPServer](d, ServerPointer).Ours():
		d.Set(ServerPointer+"/command", binary)
	default:
		d.Err = ErrNameTaken
	}
}

// WithServerFile returns the layout with the gate's server, for an agent that lists its MCP servers in a JSON file of their own.
func (l Layout) WithServerFile(path string) Layout {
	l.Add = func(_ Layout, binary, _ string) []settings.Edit {
		return []settings.Edit{settings.EditJSON(path, func(d *settings.Document) { AddServer(d, binary, false) })}
	}
	l.Remove = []settings.Edit{settings.EditJSON(path, RemoveServer)}
	inspect := l.Inspect
	l.Inspect = func(c *Checker) {
		inspect(c)
		c.CheckServer(settings.Get[MCPServer](settings.Load(path), ServerPointer), path)
	}
	return l
}

// RemoveServer undoes AddServer.
func RemoveServer(d *settings.Document) {
	if settings.Get[MCPServer](d, ServerPointer).Ours() {
		d.Remove(ServerPointer)
	}
}

// CheckServer checks the entry that was read from a file, if the gate's hooks are installed.
func (c *Checker) CheckServer(s MCPServer, file string) {
	if len(c.Gated) > 0 && (!s.Ours() || !c.CanRun(s.Command)) {
		c.Warn(c.Reinstall(), "the MCP server is missing from %s or cannot be run, so the agent can show no QR code and ask for no costly run", file)
	}
}
