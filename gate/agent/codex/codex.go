// Package codex describes OpenAI's Codex CLI.
package codex

import (
	"encoding/json"
	"strings"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/meter"
)

const name, title = "codex", "Codex"

const toolEvent, promptEvent = "PreToolUse", "UserPromptSubmit"

// Agent returns the description.
func Agent() agent.Agent {
	return agent.Agent{
		Name: name, MCPClient: "codex",
		Profile: gate.Profile{
			Title:          title,
			SettingsNames:  []string{"**/.codex", "**/.codex/{hooks.json,config.toml}"},
			SettingsPaths:  []string{"/etc/codex", "$CODEX_HOME/hooks.json", "$CODEX_HOME/config.toml"},
			Notes:          ".codex/memories/* .codex/plans/* .codex/AGENTS.md",
			ReportsPrompts: true, // its turn id cannot stand for the prompt, since each subagent has its own
			Meter:          &meter.Format{Parse: parseUsage, Related: relatedThreads},
		},
		Protocol: agent.Protocol{Read: read, Answer: answer, Rewriting: &agent.Rewriting{
			Tool: "Bash", OtherHook: otherHook,
			MaxWait: gate.HookTimeout, // a slow command is left running, for the model to poll
		}},
		Installer: func(m install.Machine) install.Installer { return layout(m) },
		Transcripts: &agent.Transcripts{
			Dir: userDir, Read: readTranscript,
			Pattern: "{sessions,archived_sessions}/**/rollout-*.{jsonl,jsonl.zst}", Metered: "sessions/*/*/*/rollout-*.jsonl",
		},
	}
}

func read(payload agent.Object, _ func(string) string) (event string, call *gate.Call) {
	switch event = payload.Need("hook_event_name"); event {
	case toolEvent:
		call = agent.ReadToolEvent(payload, payload.Need("tool_name"))
	case promptEvent:
		call = agent.ReadPromptEvent(payload)
		prompt := payload.Text("prompt")
		for word := range strings.FieldsSeq(strings.TrimPrefix(strings.TrimSpace(prompt), "$")) { // $skill starts a skill from anywhere in a prompt
			if skill, ok := strings.CutPrefix(strings.TrimRight(word, ".,;:!?)"), "$"); ok && skill != "" {
				call.Mentions, call.Arguments = append(call.Mentions, skill), prompt
			}
		}
	}
	return event, call
}

// answer says "allow" exactly when there is a new input: Codex counts either without the other as a
// failed hook. Its own prompt and sandbox still apply.
func answer(event string, v gate.Verdict, newInput json.RawMessage) any {
	switch {
	case newInput != nil:
		return agent.HookOutput{Permission: agent.Permission{Event: event, Decision: "allow", UpdatedInput: newInput}}
	case v.Decision == gate.Approved:
		return agent.HookOutput{}
	}
	return agent.CommonAnswer(event, v, nil)
}
