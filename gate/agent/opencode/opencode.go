// Package opencode describes OpenCode. It has no hooks that run a command, so the gate is installed as a
// plugin, plugin.js, which runs the gate with a payload in the common layout.
package opencode

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"time"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/meter"
)

const name, title = "opencode", "OpenCode"

// Agent returns the description.
func Agent() agent.Agent {
	return agent.Agent{
		Name: name, MCPClient: name,
		Profile: gate.Profile{
			Title: title,
			// Any other plugin runs in the same process, and can change a call that the gate has let through.
			SettingsNames: []string{
				"**/{.opencode,.config/opencode}", "**/{.opencode,.config/opencode}/{plugin,plugins}/**", "**/opencode.{json,jsonc}",
				"**/opencode/assent-usage/**",
			},
			SettingsPaths: []string{
				"/etc/opencode", "/Library/Application Support/opencode", "$XDG_CONFIG_HOME/opencode/plugin", "$XDG_CONFIG_HOME/opencode/plugins",
				"$OPENCODE_CONFIG", "$OPENCODE_CONFIG_DIR/plugin", "$OPENCODE_CONFIG_DIR/plugins",
			},
			SettingsCommands: []string{"opencode --pure", "opencode plugin", "opencode plug"},
			Notes:            ".local/share/opencode/plans/* .config/opencode/AGENTS.md",
			Meter:            &meter.Format{Parse: parseUsage},
		},
		Protocol: agent.Protocol{Read: read, Answer: answer, Rewriting: &agent.Rewriting{
			Tool: "bash", MaxWait: 8 * time.Minute, Adjust: agent.ExtendTimeout,
		}},
		Installer:   func(m install.Machine) install.Installer { return module(m) },
		Transcripts: &agent.Transcripts{Dir: usageDir, Metered: "*.jsonl"},
	}
}

func read(payload agent.Object, _ func(string) string) (event string, call *gate.Call) {
	switch event = payload.Need("hook_event_name"); event {
	case "PreToolUse":
		call = agent.CommonCall(payload)
		call.Tool, call.Input = payload.Need("tool_name"), agent.ToolInput(payload)
		call.Project = payload.Text("project")
		if strings.Contains(call.Tool, "_") && !payload.Has("mcp_servers") {
			payload.Fail("OpenCode did not list its MCP servers, so no rule could be matched to the tool %.80q: repeat the call", call.Tool)
		}
		readTool(payload.Object("tool_input"), payload.Texts("mcp_servers"), call)
	case "UserCommand":
		call = agent.CommonCall(payload)
		call.Typed, call.Slash, call.Arguments = true, agent.SlashName(payload.Need("command_name")), payload.Text("command_args")
	}
	return event, call
}

// readTool reads only the keys that each tool obeys. Another, such as a "cwd", would mislead the gate.
func readTool(input agent.Object, servers []string, call *gate.Call) {
	switch call.Tool {
	case "bash": // whatever the shell
		call.Script, call.PowerShell = input.Need("command"), runtime.GOOS == "windows"
		agent.MoveTo(input.Text("workdir"), call)
	case "write", "edit":
		call.Writes = []string{input.Need("filePath")}
	case "apply_patch":
		agent.ReadTool(call.Tool, input, call)
	case "skill":
		call.Slash = agent.SlashName(input.Need("name"))
	default:
		call.Tool = mcpName(call.Tool, servers)
	}
}

// mcpName renames an MCP tool, which is called SERVER_TOOL. If several servers fit, the name that is
// returned matches a rule for any of them.
func mcpName(tool string, servers []string) string {
	if name, ok := agent.MCPTool(tool, "_", servers); ok {
		return name
	}
	fits := func(server string) bool {
		_, ok := agent.MCPTool(tool, "_", []string{server})
		return ok
	}
	if slices.ContainsFunc(servers, fits) {
		return "mcp_" + tool
	}
	return tool
}

// A pluginAnswer is printed for every event. The plugin stops a call unless Run is set.
type pluginAnswer struct {
	Run    bool            `json:"run"`
	Reason string          `json:"reason,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
}

func answer(_ string, v gate.Verdict, newInput json.RawMessage) any {
	return pluginAnswer{v.Decision != gate.Refused, v.Reason, newInput}
}
