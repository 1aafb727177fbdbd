//go:build mcp

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assent/approval/policy"
	"assent/server/servertest"
)

// BenchmarkProxy times a call that needs no approval, directly and through the proxy in turn, on a machine
// that is logged in to a host with the starter's rules and every pack.
func BenchmarkProxy(b *testing.B) {
	starter := strings.Replace(string(policy.Starter("developer")), "\n  cli:\n", "\n  agent:\n    secret_env: AGENT_SECRET\n", 1)
	h := servertest.New(b, servertest.WithPolicy(starter))
	home := b.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "ASSENT_URL=" + h.URL, "ASSENT_CLIENT_ID=" + servertest.Caller, "ASSENT_CLIENT_SECRET=" + servertest.Secret}
	command := func(args ...string) *exec.Cmd {
		c := exec.Command(args[0], args[1:]...)
		c.Dir, c.Env = home, env
		return c
	}
	stdio := func(args ...string) sdk.Transport { return &sdk.CommandTransport{Command: command(args...)} }

	echo := sdk.NewServer(&sdk.Implementation{Name: "echo"}, nil)
	echo.AddTool(&sdk.Tool{Name: "echo", InputSchema: json.RawMessage(`{"type": "object"}`)}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(r.Params.Arguments)}}}, nil
	})
	remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return echo }, nil))
	defer remote.Close()
	overHTTP := &sdk.StreamableClientTransport{Endpoint: remote.URL}

	b.Run("stdio to stdio", func(b *testing.B) {
		server := packaged("server-everything", "stdio")
		compareCalls(b, stdio(server...), stdio(proxyCommand(append([]string{"--"}, server...)...)...))
	})
	b.Run("stdio to HTTP", func(b *testing.B) { compareCalls(b, overHTTP, stdio(proxyCommand("--url", remote.URL)...)) })
	b.Run("HTTP to HTTP", func(b *testing.B) {
		listener := command(proxyCommand("--url", remote.URL, "--listen", "127.0.0.1:0")...)
		output, err := listener.StdoutPipe()
		h.Must(err)
		h.Must(listener.Start())
		defer func() { _, _ = listener.Process.Signal(os.Interrupt), listener.Wait() }()
		var url string
		_, err = fmt.Fscanf(output, "Serving MCP at %s\n", &url)
		h.Must(err)
		compareCalls(b, overHTTP, &sdk.StreamableClientTransport{Endpoint: url})
	})
}

func compareCalls(b *testing.B, direct, proxied sdk.Transport) {
	var sessions [2]*sdk.ClientSession
	var times [2][]time.Duration
	for i, transport := range []sdk.Transport{direct, proxied} {
		session, err := sdk.NewClient(&sdk.Implementation{Name: "bench", Version: "1"}, nil).Connect(b.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
		if err != nil {
			b.Fatal(err)
		}
		defer session.Close()
		sessions[i] = session
	}
	for b.Loop() {
		for i, session := range sessions {
			start := time.Now()
			result, err := session.CallTool(b.Context(), &sdk.CallToolParams{Name: "echo", Arguments: json.RawMessage(`{"message": "Where is order 17?"}`)})
			if times[i] = append(times[i], time.Since(start)); err != nil || result.IsError {
				b.Fatal(result, err)
			}
		}
	}
	median := func(all []time.Duration) float64 {
		return float64(slices.Sorted(slices.Values(all))[len(all)/2].Microseconds())
	}
	without, with := median(times[0]), median(times[1])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without, "direct-µs")
	b.ReportMetric(with, "proxied-µs")
	b.ReportMetric(with-without, "added-µs")
	b.ReportMetric(with/without, "ratio")
}
