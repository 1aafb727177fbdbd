// Package copilot describes GitHub Copilot CLI.
package copilot

import (
	"encoding/json"
	"strconv"
	"time"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/meter"
)

const name, title = "copilot", "Copilot CLI"

const toolEvent, promptEvent, startEvent = "preToolUse", "userPromptSubmitted", "sessionStart"

const projectVariable = "COPILOT_PROJECT_DIR"

// Agent returns the description, given the name of the agent whose hooks it also runs from a project's settings.
func Agent(borrows string) agent.Agent {
	return agent.Agent{
		Name: name, ProjectVariable: projectVariable, MCPClient: "copilot-cli",
		Profile: gate.Profile{
			Title: title,
			// Any later hook, or extension, can change a call that the gate has let through.
			SettingsNames: []string{
				"**/.copilot", "**/.copilot/{settings.json,config.json,hooks/**,extensions/**,installed-plugins/**}",
				"**/.github/{copilot/settings*.json,hooks/*.json,extensions/**}",
			},
			SettingsPaths: []string{"/etc/github-copilot", "$COPILOT_HOME/hooks", "$COPILOT_HOME/settings.json", "$COPILOT_HOME/config.json"},
			SettingsCommands: []string{
				"copilot config disableAllHooks", "copilot config disabledHooks", "copilot config hooks", "copilot plugin install",
			},
			Notes:          ".copilot/session-state/* .copilot/copilot-instructions.md",
			ReportsPrompts: true,
			Meter:          &meter.Format{Parse: parseUsage},
		},
		Protocol: agent.Protocol{
			Read: read, Answer: answer, HidesErrors: true,
			Timeout: 30 * time.Second, // for a hook that sets none
			Rewriting: &agent.Rewriting{
				Tool: "bash", Adjust: waitForCommand,
				MaxWait: gate.HookTimeout, // a slow command is left running, and the model is told when it ends
			},
			Borrowing: &agent.Borrowing{From: borrows, Sent: sent, CallID: callTime, Answer: answer},
		},
		Installer:   func(m install.Machine) install.Installer { return layout(m, borrows) },
		Transcripts: &agent.Transcripts{Dir: userDir, Metered: "session-state/*/events.jsonl"},
	}
}

// sent does not go by the environment alone, which an agent that was started from a hook would inherit.
func sent(payload agent.Object, getenv func(string) string) bool {
	return getenv(projectVariable) != "" && payload.IsText("timestamp") && !payload.Has("transcript_path")
}

// callTime stands for the id that payloads lack. Every hook gets the same time, as a number or as text.
func callTime(payload agent.Object) string {
	if !payload.IsText("timestamp") {
		return string(payload.Raw("timestamp"))
	}
	at, err := time.Parse(time.RFC3339, payload.Text("timestamp"))
	if err != nil {
		return ""
	}
	return strconv.FormatInt(at.UnixMilli(), 10)
}

type hookOutput struct {
	agent.HookOutput
	PermissionDecision string          `json:"permissionDecision,omitempty"`
	PermissionReason   string          `json:"permissionDecisionReason,omitempty"`
	ModifiedArgs       json.RawMessage `json:"modifiedArgs,omitempty"`
}

// answer never says "allow", which would override even the user's own --deny-tool. A refusal is also
// given in the common layout, for VS Code, which loads the same file.
func answer(event string, v gate.Verdict, newInput json.RawMessage) any {
	switch {
	case v.Decision == gate.Refused && event == commonPromptEvent:
		return agent.HookOutput{Decision: "block", Reason: v.Reason}
	case v.Decision == gate.Refused:
		common := agent.HookOutput{Permission: agent.Permission{Event: commonToolEvent, Decision: "deny", Reason: v.Reason}}
		return hookOutput{HookOutput: common, PermissionDecision: "deny", PermissionReason: v.Reason}
	case newInput != nil:
		return hookOutput{ModifiedArgs: newInput}
	}
	return nil
}

// waitForCommand has the model wait ten minutes, the most that it can, before the command goes to the background.
func waitForCommand(input map[string]json.RawMessage) {
	if string(input["mode"]) != `"async"` {
		input["initial_wait"] = json.RawMessage("600")
	}
}
