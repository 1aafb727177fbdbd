package codex

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"assent/gate"
	"assent/gate/install"
	"assent/gate/settings"
)

// A configFile is what the gate reads of config.toml.
type configFile struct {
	Servers  map[string]install.MCPServer `toml:"mcp_servers"`
	Features struct{ Hooks *bool }
	Hooks    struct {
		State map[string]struct {
			Enabled     *bool
			TrustedHash string `toml:"trusted_hash"`
		}
	}
}

func parseTOML[T any](text string) (config T, err error) {
	err = toml.Unmarshal([]byte(strings.TrimPrefix(text, settings.ByteOrderMark)), &config)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return config, err
}

// serverTable names the variables that find the login, since Codex passes almost none to a server.
const serverTable = `[mcp_servers.assent]
command = %q
args = ["gate", "mcp"]
env_vars = ["ASSENT_URL", "ASSENT_CLIENT_ID", "ASSENT_CLIENT_SECRET", "ASSENT_CLIENT_SECRET_FILE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"]
tool_timeout_sec = %.0f
` + allowShowQR + "\n" + allowApproveRun + "\n"

// Neither tool does more than reach the approvers. Without these lines Codex would ask its user first,
// and `codex exec` would cancel the call.
const (
	allowShowQR     = `tools.show_qr.approval_mode = "approve"`
	allowApproveRun = `tools.approve_run.approval_mode = "approve"`
)

// withServer registers binary as an MCP server in config.toml, or with no binary removes the entry.
func withServer(content []byte, binary string) ([]byte, error) {
	old := string(content)
	config, err := parseTOML[configFile](old)
	s, listed := config.Servers["assent"]
	switch {
	case err != nil:
		return nil, err
	case listed && !s.Ours() && binary != "":
		return nil, install.ErrNameTaken
	case listed && s.Command == binary && !strings.Contains(old, "approve_run"): // as the first release wrote it
		return []byte(strings.Replace(old, allowShowQR, allowShowQR+settings.NewlineOf(old)+allowApproveRun, 1)), nil
	case s.Command == binary, listed && !s.Ours():
		return content, nil
	}
	text := withoutServer(old)
	if newline := settings.NewlineOf(old); binary != "" {
		if text != "" {
			text += newline
		}
		text += strings.ReplaceAll(fmt.Sprintf(serverTable, binary, gate.HookTimeout.Seconds()), "\n", newline)
	}
	if after, _ := parseTOML[configFile](text); after.Servers["assent"].Command != binary || otherSettings(old) != otherSettings(text) {
		return nil, errors.New("its mcp_servers cannot be edited safely: write each server as a [mcp_servers.NAME] table")
	}
	if text == "" {
		return nil, settings.ErrEmptied
	}
	return []byte(text), nil
}

// withoutServer works line by line, and keeps comments. Its caller checks that it removed nothing else.
func withoutServer(text string) string {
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
