// Package claude describes Claude Code.
package claude

import (
	"time"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/meter"
)

// The agent's names on the command line and on cards.
const (
	Name  = "claude"
	Title = "Claude Code"
)

const toolEvent, promptEvent = "PreToolUse", "UserPromptExpansion"

// Agent returns the description.
func Agent() agent.Agent {
	return agent.Agent{
		Name: Name, ProjectVariable: "CLAUDE_PROJECT_DIR", MCPClient: "claude-code",
		Profile: gate.Profile{
			Title:         Title,
			SettingsNames: []string{"**/.{claude,claude.json}", "**/.claude/{settings*.json,plugins/**}"},
			SettingsPaths: []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode", "$CLAUDE_CONFIG_DIR/settings.json", "$CLAUDE_CONFIG_DIR/plugins"},
			SettingsCommands: []string{
				"claude plugin disable", "claude plugin uninstall", "claude plugin remove", "claude plugin marketplace remove",
				"claude plugins disable", "claude plugins uninstall", "claude config set", "claude --bare", "claude --safe-mode",
			},
			Notes: ".claude/projects/* .claude/plans/* .claude/todos/* .claude/tasks/* .claude/memory/* .claude/agent-memory/* .claude/CLAUDE.md",
			Meter: &meter.Format{Parse: parseUsage, Related: subagents},
		},
		Protocol: agent.Protocol{Read: read, Answer: agent.CommonAnswer, Rewriting: &agent.Rewriting{
			Tool: "Bash", MaxWait: 8 * time.Minute, Adjust: agent.ExtendTimeout,
			OtherHook: func(m install.Machine, tool, dir string) string { return layout(m).OtherHook(tool, dir) },
		}},
		Installer:   func(m install.Machine) install.Installer { return layout(m) },
		Transcripts: &agent.Transcripts{Dir: userDir, Pattern: "projects/*/**/*.jsonl", Metered: "projects/*/*.jsonl", Read: readTranscript},
	}
}

func read(payload agent.Object, _ func(string) string) (event string, call *gate.Call) {
	switch event = payload.Need("hook_event_name"); event {
	case toolEvent:
		call = agent.ReadToolEvent(payload, payload.Need("tool_name"))
		call.PowerShell = call.Tool == "PowerShell" // Bash is bash, even on Windows
	case promptEvent:
		call = agent.CommonCall(payload)
		call.Typed = !payload.Has("agent_id")
		call.Slash, call.Arguments = agent.SlashName(payload.Need("command_name")), payload.Text("command_args")
	}
	return event, call
}
