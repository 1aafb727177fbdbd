package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assent/gate/settings"
	"assent/server/servertest"
)

// A serverEntry is how a client's settings start a stdio server.
type serverEntry struct {
	Command string
	Args    []string
	Env     map[string]string
}

// wrapped wraps the one server of a settings file, which is called "shop".
func (m *machine) wrapped(server string) (entry serverEntry, file string) {
	m.t.Helper()
	file = m.write("mcp.json", `{"mcpServers": {"shop": `+server+`}}`)
	m.assent("gate", "wrap", file).exits(0, "shop: wrapped.")
	return settings.Get[serverEntry](settings.Load(file), "/mcpServers/shop"), file
}

// hookApproves has Claude Code's hook get a call approved.
func (m *machine) hookApproves(h *servertest.Host, tool, input string) {
	m.t.Helper()
	payload := m.write("payload.json", `{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "`+m.dir+`", "tool_name": "`+tool+`", "tool_input": `+input+`}`)
	hook := m.start("sh", m.env, "-c", `"$0" gate hook --harness claude < "$1"`, binary, payload)
	h.Phone("developer").NextCard().Tap("Approve")
	hook.exits(0, "Approved")
}

func TestWrappedRemoteServerIsGuardedOnceBesideAHook(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(unpricedPolicy)
	shop := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	sdk.AddTool(shop, &sdk.Tool{Name: "delete_order"}, func(_ context.Context, r *sdk.CallToolRequest, _ struct{ Order int }) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "deleted for " + r.Extra.Header.Get("Authorization")}}}, nil, nil
	})
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return shop }, nil))
	t.Cleanup(server.Close)
	original := `{"type": "http", "url": "` + server.URL + `", "headers": {"Authorization": "Bearer hunter2"}}`
	entry, file := m.wrapped(original)

	proxy := exec.CommandContext(m.ctx, entry.Command, entry.Args...)
	for name, value := range entry.Env {
		m.set(name + "=" + value)
	}
	proxy.Dir, proxy.Env = m.dir, m.env
	session, err := sdk.NewClient(&sdk.Implementation{Name: "claude-code"}, nil).Connect(m.ctx, &sdk.CommandTransport{Command: proxy}, nil)
	m.must(err)
	defer session.Close()
	agent := &mcpClient{m: m, session: session}

	m.hookApproves(h, "mcp__shop__delete_order", `{"Order": 17}`)
	agent.call("delete_order", `{"Order":17}`)(false, "deleted for Bearer hunter2")
	again := agent.call("delete_order", `{"Order":17}`)
	h.Phone("developer").NextCard().Tap("Deny")
	again(true, "denied")

	m.assent("gate", "unwrap", file).exits(0, "shop: unwrapped.")
	if content, _ := os.ReadFile(file); !strings.Contains(string(content), original) {
		t.Errorf("the file is now %s", content)
	}
}

func TestProxiedServerKeepsItsStatusButNotTheGatesSecret(t *testing.T) {
	m := newMachine(t)
	m.set("ASSENT_CLIENT_SECRET=hunter2", "SHOP_KEY=its own")
	m.assent("gate", "proxy", "--", "sh", "-c", "env; echo oops >&2; exit 7").exits(7, "SHOP_KEY=its own", "oops").stdout.lacks("hunter2")
}

// A proxy that died of SIGPIPE would leave its questions open and its server running.
func TestProxyOutlivesAClientThatHasCrashed(t *testing.T) {
	m := newMachine(t)
	client, output, err := os.Pipe()
	m.must(err)
	defer output.Close()
	m.must(client.Close())
	proxy := exec.CommandContext(m.ctx, binary, "gate", "proxy", "--", "sh", "-c", "echo hello; exit 7")
	proxy.Dir, proxy.Env, proxy.Stdout = m.dir, m.env, output
	if err := proxy.Run(); proxy.ProcessState.ExitCode() != 7 {
		t.Errorf("it ended with %v", err)
	}
}

func TestProxyAndWrapNameWhatIsWrong(t *testing.T) {
	m := newMachine(t)
	const url = "--url=https://shop.invalid/mcp"
	for cause, args := range map[string][]string{
		"either a server's command": {},
		"go with --url":             {"--listen=127.0.0.1:0", "--", "cat"},
		"command after --":          {"true"},
		"from 1s":                   {"--wait=0s", "--", "cat"},
		"start the server":          {"--", "no-such-server"},
		"must start with http":      {"--url=shop.invalid/hunter2"},
		"only on this machine":      {url, "--listen=0.0.0.0:0"},
		"a variable's name":         {url, "--header-env=Authorization: Bearer hunter2="},
		"is not set":                {url, "--header-env=X-Key=hunter2"},
	} {
		m.assent(append([]string{"gate", "proxy"}, args...)...).exits(2, cause).stderr.lacks("hunter2")
	}
	m.assent("gate", "wrap", "missing.json").exits(2, "missing.json")
	m.assent("gate", "wrap", m.write("old.json", `{"mcpServers": {"a": {"command": "a"}, "b": {"type": "sse", "url": "https://shop.invalid"}}}`)).
		exits(1, "a: wrapped.", "b: not wrapped, because it does not use Streamable HTTP", "login")
}
