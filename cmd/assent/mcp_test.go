package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assent/approval/client"
	"assent/server/servertest"
)

const unpricedPolicy = `
people:
  developer: {telegram: 1001}
  manager: {telegram: 1003}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [costly-run]}
actions:
  costly-run:
    slots:
      agent: {type: enum, values: [Claude Code, Codex], default: Claude Code}
      run: {type: string, max_length: 64, required: true}
      input_mtok: {type: number, min: 0, required: true}
      output_mtok: {type: number, min: 0, required: true}
      cost_usd: {type: number, min: 0, required: true}
      purpose: {type: text, max_length: 1000}
    wordings:
      en: ["{agent} asks to spend about {cost_usd} USD on {run}: {input_mtok} M in, {output_mtok} M out."]
    steps:
      - {name: developer, approvers: [requester]}
      - {name: manager, approvers: [manager], when: {cost_usd: {at_least: 100}}}
gate:
  rules: [{id: no-halt, command: [halt], deny: Never.}]
`

const pricedPolicy = unpricedPolicy + `  budget:
    usd: 50
    top_up: 100
    ask: costly-run
    prices:
      "small-*": {input: 0.1, output: 0.2, cache_write: 0.1, cache_read: 0.1}
      "*": {input: 5, output: 25, cache_write: 6.25, cache_write_1h: 10, cache_read: 0.5}
`

// hostOfAgent starts a host, and gives the machine's later processes the credentials of its client "agent".
func (m *machine) hostOfAgent(policy string) *servertest.Host {
	h := servertest.New(m.t, servertest.WithPolicy(policy))
	m.set("ASSENT_URL="+h.URL, "ASSENT_CLIENT_ID="+servertest.Caller, "ASSENT_CLIENT_SECRET="+servertest.Secret)
	return h
}

// An mcpClient is Codex, talking to a real `assent gate mcp`.
type mcpClient struct {
	m        *machine
	server   *exec.Cmd
	stdin    io.WriteCloser
	session  *sdk.ClientSession
	progress chan string
}

func (m *machine) mcp() *mcpClient {
	m.t.Helper()
	c := &mcpClient{m: m, progress: make(chan string, 100)}
	c.server = exec.CommandContext(m.ctx, binary, "gate", "mcp")
	c.server.Dir, c.server.Env = m.dir, m.env
	stdout, err := c.server.StdoutPipe()
	m.must(err)
	c.stdin, err = c.server.StdinPipe()
	m.must(err)
	m.must(c.server.Start())
	m.t.Cleanup(func() { _ = c.server.Wait() })
	c.session, err = sdk.NewClient(&sdk.Implementation{Name: "codex-mcp-client", Version: "1"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { c.progress <- r.Params.Message },
	}).Connect(m.ctx, &sdk.IOTransport{Reader: stdout, Writer: c.stdin}, nil)
	m.must(err)
	return c
}

// call starts a tool. What it returns waits for the result, and checks its kind and its text.
func (c *mcpClient) call(tool, arguments string) func(isError bool, text string) *sdk.CallToolResult {
	params := &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken("token")
	var result *sdk.CallToolResult
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = c.session.CallTool(c.m.ctx, params)
		done <- err
	}()
	return func(isError bool, text string) *sdk.CallToolResult {
		c.m.t.Helper()
		c.m.must(<-done)
		got := result.Content[len(result.Content)-1].(*sdk.TextContent).Text
		if result.IsError != isError || !strings.Contains(got, text) {
			c.m.t.Fatalf("%s %s: error %t, %q; want %t, %q", tool, arguments, result.IsError, got, isError, text)
		}
		return result
	}
}

func TestTwoPeopleApproveARunAtTheHostsPrices(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(pricedPolicy)
	agent := m.mcp()
	ends := agent.call("approve_run", `{"name": "eval", "input_mtok": 1000, "output_mtok": 50, "purpose": "Compare prompts"}`)
	card := h.Phone("developer").NextCard()
	for _, want := range []string{"Codex asks to spend about 6250 USD on eval", "Compare prompts"} {
		if !strings.Contains(card.Text, want) {
			t.Errorf("the card lacks %q:\n%s", want, card.Text)
		}
	}
	if got := <-agent.progress; !strings.Contains(got, "6250 USD") {
		t.Errorf("progress: %s", got)
	}
	m.assent("gate", "statusline").exits(0, "Assent: waiting for", "6250 USD")
	card.Tap("Approve")
	h.Phone("manager").NextCard().Tap("Approve")
	ends(false, "Approved: eval may spend about 6250 USD")
	if !slices.Contains(h.Events(""), "consumed") {
		t.Errorf("the approval was not spent: %v", h.Events(""))
	}
}

func TestADeniedRunIsAnError(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(pricedPolicy)
	ends := m.mcp().call("approve_run", `{"name": "eval", "input_mtok": 0.11, "output_mtok": 1, "model": "small-1"}`)
	card := h.Phone("developer").NextCard()
	if !strings.Contains(card.Text, "0.22 USD") {
		t.Errorf("0.211 USD is not rounded up:\n%s", card.Text)
	}
	card.Tap("Deny")
	ends(true, "(developer) denied this")
}

func TestAServerThatIsStoppedWithdrawsItsQuestion(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(pricedPolicy)
	agent := m.mcp()
	agent.call("approve_run", `{"name": "eval", "input_mtok": 1, "output_mtok": 1}`)
	card := h.Phone("developer").NextCard()
	m.must(agent.server.Process.Signal(syscall.SIGTERM))
	card.Closed()
}

func TestAClientThatVanishesLeavesNoQuestionOpen(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(pricedPolicy)
	agent := m.mcp()
	agent.call("approve_run", `{"name": "eval", "input_mtok": 1, "output_mtok": 1}`)
	card := h.Phone("developer").NextCard()
	m.must(agent.stdin.Close())
	card.Closed()
}

func TestARunThatCannotBePricedAsksNobody(t *testing.T) {
	m := newMachine(t)
	const run = `{"name": "eval", "input_mtok": 1, "output_mtok": 1}`
	m.mcp().call("approve_run", run)(true, "assent login")
	h := m.hostOfAgent(unpricedPolicy)
	agent := m.mcp()
	for arguments, cause := range map[string]string{
		run: "add gate.budget",
		`{"name": "eval", "input_mtok": 1, "output_mtok": 1, "cost_usd": 0}`:          "cost_usd",
		`{"name": "eval", "input_mtok": 1}`:                                           "output_mtok",
		`{"name": "eval", "input_mtok": 1000, "output_mtok": -200}`:                   "from 0 to",
		`{"name": "eval", "input_mtok": 1e300, "output_mtok": 1}`:                     "from 0 to",
		`{"name": "eval", "input_mtok": 0, "output_mtok": 0}`:                         "both estimates are 0",
		`{"name": "eval", "input_mtok": 1, "cached_input_mtok": 2, "output_mtok": 1}`: "a part of input_mtok",
		`{"name": " ", "input_mtok": 1, "output_mtok": 1}`:                            "give the run a name",
	} {
		agent.call("approve_run", arguments)(true, cause)
	}
	if slices.Contains(h.Events(""), "created") {
		t.Errorf("somebody was asked: %v", h.Events(""))
	}
}

func TestShowQRPassesOnTheHostsPicture(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(servertest.Policy)
	asked := h.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5 USD"}})
	want, err := h.Client(servertest.Caller).QR(m.ctx, asked.TransactionID)
	m.must(err)
	agent, arguments := m.mcp(), `{"transaction_id": "`+asked.TransactionID+`"}`

	picture := agent.call("show_qr", arguments)(false, asked.ChannelEntry.URL).Content[0].(*sdk.ImageContent)
	if picture.MIMEType != "image/png" || !bytes.Equal(picture.Data, want) {
		t.Errorf("the picture (%s) is not the host's", picture.MIMEType)
	}
	h.Phone("stranger").Scan(asked.ChannelEntry.URL).Tap("Approve")
	agent.call("show_qr", arguments)(true, "already confirmed")
	agent.call("show_qr", `{"transaction_id": "../other"}`)(true, "read the transaction")
}
