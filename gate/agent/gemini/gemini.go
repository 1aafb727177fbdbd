// Package gemini describes Google's Gemini CLI.
package gemini

import (
	"encoding/json"
	"time"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/meter"
)

const name, title = "gemini", "Gemini CLI"

const toolEvent, promptEvent = "BeforeTool", "BeforeAgent"

// Agent returns the description.
func Agent() agent.Agent {
	return agent.Agent{
		Name: name, ProjectVariable: "GEMINI_PROJECT_DIR", MCPClient: "gemini-cli",
		Profile: gate.Profile{
			Title:         title,
			SettingsNames: []string{"**/.gemini", "**/.gemini/{settings.json,trustedfolders.json,extensions,extensions/extension-enablement.json,extensions/assent/**}"},
			SettingsPaths: []string{"/etc/gemini-cli", "/Library/Application Support/GeminiCli"},
			SettingsCommands: []string{
				"gemini hooks disable", "gemini extensions disable", "gemini extensions uninstall", "gemini extension disable", "gemini extension uninstall",
			},
			Notes:          ".gemini/tmp/* .gemini/GEMINI.md",
			ReportsPrompts: true,
			Meter:          &meter.Format{Parse: parseUsage, Related: subagents},
		},
		Protocol: agent.Protocol{Read: read, Answer: answer, Rewriting: &agent.Rewriting{
			Tool:      "run_shell_command",
			MaxWait:   4 * time.Minute, // a command that has printed nothing for five minutes is ended
			OtherHook: func(m install.Machine, tool, dir string) string { return layout(m).OtherHook(tool, dir) },
		}},
		Installer:   func(m install.Machine) install.Installer { return layout(m) },
		Transcripts: &agent.Transcripts{Dir: userDir, Pattern: "tmp/*/chats/**/*.{jsonl,json}", Metered: "tmp/*/chats/session-*.json*", Read: readTranscript},
	}
}

func read(payload agent.Object, _ func(string) string) (event string, call *gate.Call) {
	switch event = payload.Need("hook_event_name"); event {
	case toolEvent:
		tool := payload.Need("tool_name")
		// Gemini's own name for an MCP tool is ambiguous, and one rule should match in every agent.
		if mcp := payload.Object("mcp_context"); mcp.Has("server_name") {
			tool = "mcp__" + mcp.Need("server_name") + "__" + mcp.Need("tool_name")
		}
		call = agent.ReadToolEvent(payload, tool)
	case promptEvent:
		call = agent.ReadPromptEvent(payload)
	}
	return event, call
}

func answer(event string, v gate.Verdict, newInput json.RawMessage) any {
	switch {
	case v.Decision == gate.Refused:
		return agent.HookOutput{Decision: "deny", Reason: v.Reason}
	case newInput != nil:
		return agent.HookOutput{Permission: agent.Permission{Event: event, ToolInput: newInput}}
	}
	return nil
}
