package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"assent/gate"
)

const serverPointer = "/mcpServers/assent"

var errNameTaken = errors.New(`another MCP server is already called "assent": rename it`)

// A server is an MCP server's entry.
type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Timeout int64    `json:"timeout"` // milliseconds
	Trust   bool     `json:"trust,omitempty"`
}

func (s server) ours() bool { return slices.Equal(s.Args, []string{"gate", "mcp"}) }

// addServer keeps what a person has added to an earlier entry.
func (l layout) addServer(d *document, binary string) {
	switch {
	case d.find(serverPointer) == nil:
		d.set(serverPointer, server{binary, []string{"gate", "mcp"}, gate.HookTimeout.Milliseconds(), l.name == "gemini"})
	case get[server](d, serverPointer).ours():
		d.set(serverPointer+"/command", binary)
	default:
		d.err = errNameTaken
	}
	if l.name == "gemini" {
		addGeminiEnvironment(d, serverPointer+"/env")
	}
}

func removeServer(d *document) {
	if get[server](d, serverPointer).ours() {
		d.remove(serverPointer)
	}
}

// codexConfig is what the gate reads of config.toml.
type codexConfig struct {
	Servers  map[string]server `toml:"mcp_servers"`
	Features struct{ Hooks *bool }
	Hooks    struct {
		State map[string]struct {
			Enabled     *bool
			TrustedHash string `toml:"trusted_hash"`
		}
	}
}

func parseTOML[T any](text string) (config T, err error) {
	err = toml.Unmarshal([]byte(strings.TrimPrefix(text, byteOrderMark)), &config)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return config, err
}

// codexServer names the variables that find the login, since Codex hands a server hardly any.
const codexServer = `[mcp_servers.assent]
command = %q
args = ["gate", "mcp"]
env_vars = ["ASSENT_URL", "ASSENT_CLIENT_ID", "ASSENT_CLIENT_SECRET", "ASSENT_CLIENT_SECRET_FILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"]
tool_timeout_sec = %.0f
tools.show_qr.approval_mode = "approve"
`

// editCodexServer registers binary in config.toml, or with no binary removes the entry.
func editCodexServer(binary string) func([]byte) ([]byte, error) {
	return func(content []byte) ([]byte, error) {
		old := string(content)
		config, err := parseTOML[codexConfig](old)
		s, listed := config.Servers["assent"]
		switch {
		case err != nil:
			return nil, err
		case listed && !s.ours() && binary != "":
			return nil, errNameTaken
		case s.Command == binary, listed && !s.ours():
			return content, nil
		}
		text := withoutCodexServer(old)
		if newline := newlineOf(old); binary != "" {
			if text != "" {
				text += newline
			}
			text += strings.ReplaceAll(fmt.Sprintf(codexServer, binary, gate.HookTimeout.Seconds()), "\n", newline)
		}
		if after, _ := parseTOML[codexConfig](text); after.Servers["assent"].Command != binary || otherSettings(old) != otherSettings(text) {
			return nil, errors.New("its mcp_servers cannot be edited safely: write each server as a [mcp_servers.NAME] table")
		}
		if text == "" {
			return nil, errEmptied
		}
		return []byte(text), nil
	}
}

// withoutCodexServer goes by lines, and keeps comments. Its caller proves that it cut nothing else.
func withoutCodexServer(text string) string {
	var kept []string
	inside := false
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		if strings.HasPrefix(bare, "[") {
			inside = strings.HasPrefix(bare, "[mcp_servers.assent]") || strings.HasPrefix(bare, "[mcp_servers.assent.")
			if n := len(kept); inside && n > 0 && strings.TrimSpace(kept[n-1]) == "" {
				kept = kept[:n-1]
			}
		}
		if !inside || bare == "" || strings.HasPrefix(bare, "#") {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "")
}

// otherSettings prints all but the gate's server.
func otherSettings(text string) string {
	settings, err := parseTOML[map[string]any](text)
	servers, _ := settings["mcp_servers"].(map[string]any)
	if delete(servers, "assent"); len(servers) == 0 {
		delete(settings, "mcp_servers")
	}
	return fmt.Sprint(settings, err)
}
