//go:build agents

package agenttest

import (
	"runtime"
	"strings"
	"testing"
)

// An agent is one vendor's CLI, set up to run unattended against the scripted model.
type agent struct {
	// harness is its name for `assent gate install`, and title its name on a card.
	harness, title string
	// command takes the prompt as one more argument.
	command []string
	// settings has files of the home folder, which the gate's installer must then keep working.
	settings map[string]string
	// shell is the tool that runs a command, and shellField the command's place in its input.
	shell, shellField string
}

const geminiModel = "gemini-2.5-flash"

// Without its install script, Claude Code's program stays in the package for the platform.
var claudeProgram = modules + "/@anthropic-ai/claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude"

var (
	claude = agent{
		harness: "claude", title: "Claude Code", shell: "Bash", shellField: "command",
		command: []string{claudeProgram, "--allowedTools", "Bash,Skill,mcp__assent,mcp__plugin_assent_assent", "-p"},
	}
	codex = agent{
		harness: "codex", title: "Codex", shell: "exec_command", shellField: "cmd",
		// Nobody is there to trust the hook in /hooks.
		command: []string{modules + "/.bin/codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"},
		settings: map[string]string{".codex/config.toml": `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
wire_api = "responses"
base_url = "$MODEL/v1"
env_key = "SCRIPTED_API_KEY"
`},
	}
	gemini = agent{
		harness: "gemini", title: "Gemini CLI", shell: "run_shell_command", shellField: "command",
		command: []string{modules + "/.bin/gemini", "--model", geminiModel, "--yolo", "--skip-trust", "--prompt"},
		settings: map[string]string{".gemini/settings.json": `{
  "general": {"enableAutoUpdate": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "telemetry": {"enabled": false}
}
`},
	}
)

// modelEnvironment points every agent at the scripted model, with a key that opens nothing.
func modelEnvironment(url string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_TELEMETRY=1",
		"DISABLE_COMPACT=1", "CLAUDE_CODE_MAX_CONTEXT_TOKENS=1000000000",
		"SCRIPTED_API_KEY=dummy",
		"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy", "GEMINI_TELEMETRY_ENABLED=false",
	}
}

// run is the turn in which the model asks for a shell command.
func (a agent) run(command string) turn {
	return turn{tool: a.shell, input: arguments{a.shellField: command}}
}

func forEachAgent(t *testing.T, story func(*testing.T, agent)) {
	for _, a := range []agent{claude, codex, gemini} {
		t.Run(a.harness, func(t *testing.T) {
			t.Parallel()
			story(t, a)
		})
	}
}
