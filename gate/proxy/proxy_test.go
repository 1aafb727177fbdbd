package proxy_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assent/messenger/telegram/telegramsim"
)

// A shop is a server of the official Go SDK, with a client of the same SDK on the other side of a proxy.
type shop struct {
	*laptop
	server *sdk.Server
	client *sdk.ClientSession
	// started and stopped follow the tool "wait".
	started, stopped chan struct{}

	mu  sync.Mutex
	ran []string
}

// eachTransport runs a test through every kind of proxy, under the last revision with sessions and the first without.
func eachTransport(t *testing.T, wait time.Duration, test func(*shop)) {
	t.Parallel()
	for _, transport := range []string{"command", "bridge", "listener"} {
		for _, version := range []string{"2025-11-25", "2026-07-28"} {
			t.Run(transport+" "+version, func(t *testing.T) {
				l := newLaptop(t).withHost()
				l.guard.Wait = wait
				test(newShop(l, transport, version))
			})
		}
	}
}

func newShop(l *laptop, transport, version string) *shop {
	s := &shop{laptop: l, started: make(chan struct{}), stopped: make(chan struct{})}
	s.server = sdk.NewServer(&sdk.Implementation{Name: "shop", Version: "1"}, &sdk.ServerOptions{PageSize: 2})
	s.addTool("list_orders", nil)
	s.addTool("nuke", nil)
	s.addTool("wait", nil)
	s.addTool("delete_order", &sdk.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false)})
	s.addTool("archive", &sdk.ToolAnnotations{DestructiveHint: new(true)})
	s.addTool("zap_after_asking", &sdk.ToolAnnotations{DestructiveHint: new(true)})
	client := sdk.NewClient(&sdk.Implementation{Name: "codex-mcp-client", Version: "1"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{}}, nil
		},
	})
	var err error
	s.client, err = client.Connect(l.ctx, s.connect(transport, version), &sdk.ClientSessionOptions{ProtocolVersion: version})
	l.must(err)
	l.t.Cleanup(func() { _ = s.client.Close() })
	if got := s.client.InitializeResult().ProtocolVersion; got != version {
		l.t.Fatalf("the revision is %s", got)
	}
	if transport == "listener" { // an HTTP client needs the schemas, to put arguments into headers
		for _, err := range s.client.Tools(l.ctx, nil) {
			l.must(err)
		}
	}
	return s
}

func (s *shop) connect(transport, version string) sdk.Transport {
	if transport == "command" {
		client, server := s.command()
		s.background(func() {
			_ = s.server.Run(s.ctx, &sdk.IOTransport{Reader: server.ReadCloser, Writer: server.WriteCloser})
		})
		return &sdk.IOTransport{Reader: client.ReadCloser, Writer: client.WriteCloser}
	}
	stateless := version >= "2026"
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.server },
		&sdk.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: stateless})
	url := s.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer shop-token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	})
	if transport == "listener" {
		return &sdk.StreamableClientTransport{Endpoint: s.listen(url), MaxRetries: -1}
	}
	client := s.bridge(url)
	return &sdk.IOTransport{Reader: client.ReadCloser, Writer: client.WriteCloser}
}

func (l *laptop) serve(handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	l.t.Cleanup(server.Close)
	return server.URL
}

func (s *shop) addTool(name string, hints *sdk.ToolAnnotations) {
	schema := json.RawMessage(`{"type": "object", "properties": {"order": {"type": "string", "x-mcp-header": "Order"}}}`)
	s.server.AddTool(&sdk.Tool{Name: name, InputSchema: schema, Annotations: hints}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		switch {
		case name == "wait":
			close(s.started)
			<-ctx.Done()
			close(s.stopped)
		case name == "zap_after_asking" && r.Params.RequestState == "":
			question := &sdk.ElicitParams{Message: "Sure?", RequestedSchema: json.RawMessage(`{"type": "object", "properties": {}}`)}
			return &sdk.CallToolResult{RequestState: "asked", InputRequests: sdk.InputRequestMap{"sure": question}}, nil
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ran = append(s.ran, name+string(r.Params.Arguments))
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "done"}}}, nil
	})
}

// call starts a call. What it returns waits for the result, and checks its text.
func (s *shop) call(ctx context.Context, tool, arguments string) func(want string) {
	text := make(chan string, 1)
	go func() {
		switch result, err := s.client.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}); {
		case err != nil:
			text <- "failure: " + err.Error()
		case result.IsError:
			text <- "tool error: " + result.Content[0].(*sdk.TextContent).Text
		default:
			text <- result.Content[0].(*sdk.TextContent).Text
		}
	}()
	return func(want string) {
		s.t.Helper()
		got := <-text
		for part := range strings.SplitSeq(want, "…") {
			if !strings.Contains(got, part) {
				s.t.Fatalf("%s %s: got %q, want %q", tool, arguments, got, want)
			}
		}
	}
}

func (s *shop) wantRan(calls ...string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.ran, calls) {
		s.t.Fatalf("the server ran %q, want %q", s.ran, calls)
	}
}

func TestHeldCallReachesTheServerOnceAndOnlyIfApproved(t *testing.T) {
	eachTransport(t, time.Minute, func(s *shop) {
		const order = `{"order":"№ 17","cents":9007199254740993}`
		ends := s.call(s.ctx, "delete_order", order) // its hints say that it is harmless
		card := s.developer.NextCard()
		for _, want := range []string{"Codex", "mcp__shop__delete_order", "№ 17", "9007199254740993"} {
			if !strings.Contains(card.Text, want) {
				s.t.Errorf("the card lacks %s:\n%s", want, card.Text)
			}
		}
		s.call(s.ctx, "list_orders", `{}`)("done")
		s.wantRan("list_orders{}")
		card.Tap("Approve")
		ends("done")

		ends = s.call(s.ctx, "delete_order", order)
		s.developer.NextCard().Tap("Deny with a note")
		s.developer.Reply(s.developer.WaitFor("the prompt", func(m telegramsim.Message) bool { return m.WantsReply }), "Keep that one")
		ends("tool error: …developer…Keep that one")
		s.call(s.ctx, "nuke", `{}`)("tool error: …Never.")
		s.wantRan("list_orders{}", "delete_order"+order)
	})
}

func TestServersHintAsksEvenIfTheClientNeverListedTheTool(t *testing.T) {
	eachTransport(t, time.Minute, func(s *shop) {
		s.addTool("zero_stock", &sdk.ToolAnnotations{DestructiveHint: new(true)}) // it is on the last page
		ends := s.call(s.ctx, "zero_stock", `{}`)
		card := s.developer.NextCard()
		if card.Tap("Deny"); !strings.Contains(card.Text, "marks as destructive") {
			s.t.Errorf("the card is:\n%s", card.Text)
		}
		ends("tool error: …denied")
		s.call(s.ctx, "archive", `{"order":"draft"}`)("done") // the host allows it
		s.wantRan(`archive{"order":"draft"}`)
	})
}

func TestRepeatJoinsTheQuestionThatTheFirstCallLeftOpen(t *testing.T) {
	eachTransport(t, time.Millisecond, func(s *shop) {
		s.call(s.ctx, "archive", `{}`)("tool error: …waiting for the approval of developer…Call again")
		s.developer.NextCard().Tap("Approve")
		s.wantRan()
		s.call(s.ctx, "archive", `{}`)("done")
		if s.wantRan("archive{}"); s.count("created") != 1 {
			s.t.Errorf("the log has %v", s.Events(""))
		}
	})
}

func TestIdenticalCallsAtOnceNeedAnApprovalEach(t *testing.T) {
	eachTransport(t, time.Minute, func(s *shop) {
		first := s.call(s.ctx, "archive", `{}`)
		firstCard := s.developer.NextCard()
		second := s.call(s.ctx, "archive", `{}`)
		s.developer.NextCard().Tap("Approve")
		second("done")
		firstCard.Tap("Deny")
		first("denied")
		s.wantRan("archive{}")
	})
}

func TestCancellingWithdrawsAHeldCallAndReachesARunningOne(t *testing.T) {
	eachTransport(t, time.Minute, func(s *shop) {
		ctx, cancel := context.WithCancel(s.ctx)
		ends := s.call(ctx, "archive", `{}`)
		card := s.developer.NextCard()
		cancel()
		ends("canceled")
		card.Closed()
		s.wantRan()

		ctx, cancel = context.WithCancel(s.ctx)
		ends = s.call(ctx, "wait", `{}`)
		<-s.started
		cancel()
		ends("canceled")
		select {
		case <-s.stopped:
		case <-s.ctx.Done():
			s.t.Error("the server never learnt of it")
		}
	})
}

func TestServersRequestForInputMakesNoSecondQuestion(t *testing.T) {
	eachTransport(t, time.Minute, func(s *shop) {
		ends := s.call(s.ctx, "zap_after_asking", `{}`)
		s.developer.NextCard().Tap("Approve")
		ends("done")
		replayed, err := s.client.CallTool(s.ctx, &sdk.CallToolParams{Name: "zap_after_asking", RequestState: "asked"})
		if s.must(err); !replayed.IsError {
			s.t.Errorf("a replayed continuation got %+v", replayed)
		}
		s.wantRan("zap_after_asking{}")
	})
}

func TestWithTheHostDownOnlyHeldCallsFail(t *testing.T) {
	s := newShop(newLaptop(t).withHost(), "command", "2025-11-25")
	s.call(s.ctx, "list_orders", `{}`)("done")
	s.must(s.Close())
	held := s.call(s.ctx, "archive", `{}`)
	s.call(s.ctx, "list_orders", `{}`)("done")
	held("tool error: …host is back")
	s.wantRan("list_orders{}", "list_orders{}")
}

func TestHostCanAllowSomeOfADestructiveToolsWrites(t *testing.T) {
	l := newLaptop(t).withHost()
	l.guard.Wait = time.Millisecond
	s := newShop(l, "command", "2025-11-25")
	s.addTool("write_file", &sdk.ToolAnnotations{DestructiveHint: new(true)})
	s.call(s.ctx, "write_file", `{"path":"~/notes/plan.md","content":""}`)("done")
	s.call(s.ctx, "write_file", `{"path":"~/notes/plan.txt","content":""}`)("tool error: …waiting")
}
