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
	// env has more variables. Here and in settings, $MODEL stands for the model's address.
	env []string
	// shell is the tool that runs a command, and shellField the command's place in its input.
	shell, shellField string
}

const geminiModel = "gemini-2.5-flash"

// Without its install script, a program stays in the package for the platform.
var (
	platform        = "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	claudeProgram   = modules + "/@anthropic-ai/claude-code-" + platform + "/claude"
	opencodeProgram = modules + "/opencode-" + platform + "/bin/opencode"
)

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
	copilot = agent{
		harness: "copilot", title: "Copilot CLI", shell: "bash", shellField: "command",
		command: []string{modules + "/.bin/copilot", "--allow-all", "--prompt"},
		env: []string{
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=claude-sonnet-4.5",
			"COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL=$MODEL", "COPILOT_PROVIDER_API_KEY=dummy",
			"SSL_CERT_FILE=" + trustRoot, "COPILOT_PKG_CACHE_HOME=" + homes + "/copilot-unpacked",
		},
	}
	opencode = agent{
		harness: "opencode", title: "OpenCode", shell: "bash", shellField: "command",
		command: []string{opencodeProgram, "run"},
		env: []string{
			"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_AUTOCOMPACT=1", "npm_config_offline=true",
		},
		settings: map[string]string{".config/opencode/opencode.json": `{
  "model": "anthropic/claude-sonnet-4-5",
  "provider": {"anthropic": {"options": {"baseURL": "$MODEL/v1"}, "models": {"gpt-5": {}}}}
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
	input := arguments{a.shellField: command}
	if a.harness == "copilot" {
		input["description"] = "Run it"
	}
	return turn{tool: a.shell, input: input}
}

func forEachAgent(t *testing.T, story func(*testing.T, agent)) {
	forEach(t, []agent{claude, codex, gemini, copilot, opencode}, story)
}

func forEach(t *testing.T, agents []agent, story func(*testing.T, agent)) {
	for _, a := range agents {
		t.Run(a.harness, func(t *testing.T) {
			t.Parallel()
			story(t, a)
		})
	}
}
