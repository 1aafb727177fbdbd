//go:build mcp

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// packaged returns the command of an official package that `make test-mcp` has installed.
func packaged(name string, args ...string) []string {
	return append([]string{"node", filepath.Join(os.Getenv("MCP_PACKAGES"), "node_modules", "@modelcontextprotocol", name, "dist", "index.js")}, args...)
}

func nodeScript(name string, args ...string) []string {
	path, _ := filepath.Abs(filepath.Join("testdata", "mcp", name))
	return append([]string{"node", path}, args...)
}

func proxyCommand(args ...string) []string { return append([]string{binary, "gate", "proxy"}, args...) }

func newNodeMachine(t *testing.T) *machine {
	m := newMachine(t)
	m.set("MCP_PACKAGES=" + os.Getenv("MCP_PACKAGES"))
	return m
}

// serveMCP starts a command that prints its URL.
func (m *machine) serveMCP(command []string) (url string) {
	m.t.Helper()
	return m.start(command[0], m.env, command[1:]...).stdout.await(`Serving MCP at (\S+)\n`)
}

// A typeScriptClient is the official client, of the SDK's version 1 or 2.
type typeScriptClient struct {
	m       *machine
	input   io.Writer
	results *bufio.Reader
}

// typeScript connects to a URL, or starts a command.
func (m *machine) typeScript(version string, server ...string) *typeScriptClient {
	command := nodeScript("client.mjs", append([]string{version}, server...)...)
	node := exec.CommandContext(m.ctx, command[0], command[1:]...)
	node.Dir, node.Env, node.Stderr, node.WaitDelay = m.dir, m.env, m.t.Output(), time.Second
	input, err := node.StdinPipe()
	m.must(err)
	output, err := node.StdoutPipe()
	m.must(err)
	node.Cancel = input.Close
	m.must(node.Start())
	m.t.Cleanup(func() { _ = node.Wait() })
	return &typeScriptClient{m, input, bufio.NewReader(output)}
}

// start calls one of the client's methods. What it returns waits for the result, and checks that it contains each text.
func (c *typeScriptClient) start(method, params string) func(texts ...string) string {
	_, err := fmt.Fprintf(c.input, "[%q, %s]\n", method, params)
	c.m.must(err)
	return func(texts ...string) string {
		c.m.t.Helper()
		result, err := c.results.ReadString('\n')
		c.m.must(err)
		for _, text := range texts {
			if !strings.Contains(result, text) {
				c.m.t.Fatalf("%s %s: got %.600s, want %s in it", method, params, result, text)
			}
		}
		return result
	}
}

func (c *typeScriptClient) call(tool, arguments string) func(texts ...string) string {
	return c.start("callTool", `{"name": "`+tool+`", "arguments": `+arguments+`}`)
}

func TestOfficialFilesystemServerWritesOnlyOnceApproved(t *testing.T) {
	for _, version := range []string{"1", "2"} {
		t.Run("client "+version, func(t *testing.T) {
			m := newNodeMachine(t)
			h := m.hostOfAgent(unpricedPolicy)
			developer, notes := h.Phone("developer"), m.write("notes.txt", "old")
			args, _ := json.Marshal(packaged("server-filesystem", m.dir)[1:])
			entry, _ := m.wrapped(`{"command": "node", "args": ` + string(args) + `}`)
			m.set("ASSENT_PROXY_WAIT=1s")
			c := m.typeScript(version, append([]string{entry.Command}, entry.Args...)...)
			read, write := `{"path": "`+notes+`"}`, `{"path": "`+notes+`", "content": "new"}`

			c.call("write_file", write)(`"isError":true`, "waiting for the approval of developer") // the client has not listed the tools
			card := developer.NextCard()
			if !strings.Contains(card.Text, "marks as destructive") || !strings.Contains(card.Text, "+new") {
				t.Errorf("the card is:\n%s", card.Text)
			}
			card.Tap("Approve")
			c.call("read_text_file", read)(`"text":"old"`)
			c.call("write_file", write)("Successfully wrote")

			c.start("listTools", "{}")("move_file") // the client now checks results against the tools' output schemas
			move := `{"source": "` + notes + `", "destination": "` + notes + `.old"}`
			c.call("move_file", move)("waiting")
			developer.NextCard().Tap("Deny")
			c.call("move_file", move)(`"isError":true`, "denied")

			m.must(h.Close())
			c.call("write_file", strings.Replace(write, "new", "newer", 1))(`"isError":true`, "host is back")
			c.call("read_text_file", read)(`"text":"new"`)
		})
	}
}

// everything has a request of each kind, with a text of its result.
var everything = [][3]string{
	{"listTools", `{}`, "trigger-sampling-request"},
	{"listPrompts", `{}`, "args-prompt"},
	{"getPrompt", `{"name": "args-prompt", "arguments": {"city": "Тверь"}}`, "Тверь"},
	{"complete", `{"ref": {"type": "ref/prompt", "name": "completable-prompt"}, "argument": {"name": "department", "value": "E"}}`, "Engineering"},
	{"listResources", `{}`, "architecture.md"},
	{"listResourceTemplates", `{}`, "uriTemplate"},
	{"readResource", `{"uri": "demo://resource/static/document/architecture.md"}`, "Architecture"},
	{"callTool", `{"name": "echo", "arguments": {"message": "<é\n😀>"}}`, `<é\n😀>`},
	{"callTool", `{"name": "get-tiny-image"}`, "image/png"},
	{"callTool", `{"name": "get-structured-content", "arguments": {"location": "Chicago"}}`, "structuredContent"},
	{"callTool", `{"name": "trigger-long-running-operation", "arguments": {"duration": 0.6, "steps": 3}}`, `"progressed":true`},
	{"callTool", `{"name": "trigger-sampling-request", "arguments": {"prompt": "Hello"}}`, "Sampled: "},
	{"callTool", `{"name": "trigger-elicitation-request", "arguments": {}}`, "declined"},
	{"callTool", `{"name": "no-such-tool"}`, "not found"},
}

func TestOfficialEverythingServerAnswersAsWithoutTheProxy(t *testing.T) {
	for _, version := range []string{"1", "2"} {
		t.Run("client "+version, func(t *testing.T) {
			m := newNodeMachine(t)
			h := m.hostOfAgent(unpricedPolicy)
			m.write(".assent.yaml", `rules: [{id: sums, tool: mcp__server__get-sum, ask: gate:requester}, {id: research, tool: "*research*", ask: gate:requester}]`)
			server := packaged("server-everything", "stdio")
			url := m.serveMCP(nodeScript("http.mjs", server...))
			direct := m.typeScript(version, server...)
			for _, c := range []*typeScriptClient{
				m.typeScript(version, proxyCommand(append([]string{"--"}, server...)...)...),
				m.typeScript(version, proxyCommand("--url", url)...),
				m.typeScript(version, m.serveMCP(proxyCommand("--url", url, "--listen", "127.0.0.1:0"))),
			} {
				for _, request := range everything {
					want, got := direct.start(request[0], request[1]), c.start(request[0], request[1])
					if want, got := want(request[2]), got(); got != want {
						t.Errorf("%s %s:\ngot  %.600s\nwant %.600s", request[0], request[1], got, want)
					}
				}
				sum := c.call("get-sum", `{"a": 2, "b": 3}`)
				h.Phone("developer").NextCard().Tap("Approve")
				if sum("is 5"); version != "1" {
					continue // only the first version has tasks
				}
				for answer, want := range map[string]string{"Deny": "denied", "Approve": "Research Report"} {
					task := c.start("callAsTask", `{"name": "simulate-research-query", "arguments": {"topic": "tea"}}`)
					h.Phone("developer").NextCard().Tap(answer)
					task(want)
				}
			}
		})
	}
}

// conformanceServer builds the server that the official Go SDK provides for the suite.
func (m *machine) conformanceServer() string {
	path := filepath.Join(m.dir, "conformance-server")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		m.t.Fatalf("%v\n%s", err, out)
	}
	return path
}

func (m *machine) serveConformance(program string) (url string) {
	free, err := net.Listen("tcp", "127.0.0.1:0") // the server cannot report a port that it chose
	m.must(err)
	m.must(free.Close())
	address := free.Addr().String()
	m.start(program, m.env, "-http", address, "-stateless=false").stderr.await("listening")
	return "http://" + address + "/mcp"
}

// scenarios runs the conformance suite, and returns its line for each scenario.
func (m *machine) scenarios(url string) []string {
	command := packaged("conformance", "server", "--url", url, "--suite", "all")
	suite := m.start(command[0], m.env, command[1:]...)
	<-suite.exited
	lines := regexp.MustCompile(`(?m)^[✓✗] \S+: \d+ passed, \d+ failed`).FindAllString(suite.stdout.String(), -1)
	if len(lines) < 30 {
		m.t.Fatalf("too few scenarios ran: %s", suite)
	}
	return lines
}

// The suite speaks only HTTP, so http.mjs stands before each stdio end, with the proxy and without it.
func TestOfficialConformanceSuitePassesAsWithoutTheProxy(t *testing.T) {
	m := newNodeMachine(t)
	program := m.conformanceServer()
	url := m.serveConformance(program)
	overHTTP, overStdio := m.scenarios(url), m.scenarios(m.serveMCP(nodeScript("http.mjs", program)))
	if strings.Count(strings.Join(overHTTP, "")+strings.Join(overStdio, ""), "✓") < 56 {
		t.Fatalf("too few scenarios pass without the proxy for a comparison:\n%s\n%s", overHTTP, overStdio)
	}
	for _, c := range []struct {
		name       string
		proxy      []string
		withoutOne []string
	}{
		{"HTTP to HTTP", proxyCommand("--url", url, "--listen", "127.0.0.1:0"), overHTTP},
		{"stdio to stdio", nodeScript("http.mjs", proxyCommand("--", program)...), overStdio},
		{"stdio to HTTP", nodeScript("http.mjs", proxyCommand("--url", url)...), overStdio},
	} {
		got := m.scenarios(m.serveMCP(c.proxy))
		if !slices.Equal(got, c.withoutOne) {
			t.Errorf("%s, with the proxy:\n%s\nwithout:\n%s", c.name, strings.Join(got, "\n"), strings.Join(c.withoutOne, "\n"))
		}
		t.Logf("%s: %d of %d scenarios pass", c.name, strings.Count(strings.Join(got, ""), "✓"), len(got))
	}
}
