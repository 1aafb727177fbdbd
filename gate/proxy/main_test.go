package proxy_test

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assent/gate"
	"assent/gate/agents"
	"assent/gate/login"
	"assent/gate/proxy"
	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

// relayVariable makes the test binary a stdio server, which leaves the work to the test at that address.
const relayVariable = "RELAY_TO"

func TestMain(m *testing.M) {
	address := os.Getenv(relayVariable)
	if address == "" {
		os.Exit(pgtest.Main(m))
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(os.Stdout, conn)
}

const policy = `
people:
  developer: {telegram: 1001}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [noop]}
actions:
  noop:
    wordings: {en: ["Do nothing?"]}
    steps: [{name: developer, approvers: [requester]}]
gate:
  rules:
    - {id: no-nukes, tool: mcp__shop__nuke, deny: Never.}
    - {id: drafts, tool: mcp__shop__archive, input: {order: draft}, allow: true}
    - {id: notes, tool: mcp__shop__write_file, input: {path: "*.md"}, allow: true}
`

// A laptop has a proxy for the server "shop". With no host, it refuses whatever needs approval.
type laptop struct {
	*servertest.Host
	t         *testing.T
	ctx       context.Context
	cfg       gate.Config
	guard     *proxy.Guard
	developer *servertest.Phone
}

func newLaptop(t *testing.T) *laptop {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	home := t.TempDir()
	l := &laptop{t: t, ctx: ctx, cfg: gate.Config{
		Home: home, ConfigDir: filepath.Join(home, "config"), CacheDir: filepath.Join(home, "cache"),
		Getenv: func(string) string { return "" }, Agents: agents.Profiles(),
	}}
	l.guard = &proxy.Guard{
		Name: "shop", Dir: home, Wait: time.Minute, Log: slog.New(slog.DiscardHandler),
		Open: func() (*gate.Gate, error) { return gate.New(l.cfg), nil },
	}
	return l
}

func (l *laptop) withHost() *laptop {
	l.Host = servertest.New(l.t, servertest.WithPolicy(policy))
	l.cfg.Login = &login.Login{URL: l.URL, ClientID: "agent", Secret: servertest.Secret}
	l.developer = l.Phone("developer")
	return l
}

func (l *laptop) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

// background runs something that ends with the test.
func (l *laptop) background(run func()) {
	done := make(chan struct{})
	l.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		run()
	}()
}

// A pipe is one end of a stdio connection.
type pipe struct {
	io.ReadCloser
	io.WriteCloser
	l     *laptop
	lines *bufio.Reader
}

func (l *laptop) pipe(r io.ReadCloser, w io.WriteCloser) *pipe {
	context.AfterFunc(l.ctx, func() { _ = r.Close() })
	return &pipe{r, w, l, bufio.NewReader(r)}
}

// stdio starts a proxy, and returns its client's end.
func (l *laptop) stdio(serve func(in io.Reader, out io.Writer)) *pipe {
	in, toProxy := io.Pipe()
	fromProxy, out := io.Pipe()
	l.background(func() {
		serve(in, out)
		_, _ = in.Close(), out.Close()
	})
	return l.pipe(fromProxy, toProxy)
}

// command starts a proxy with a stdio server, and returns both ends.
func (l *laptop) command() (client, server *pipe) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	l.must(err)
	defer listener.Close()
	command := proxy.Command{Args: []string{os.Args[0]}, Env: []string{relayVariable + "=" + listener.Addr().String()}}
	client = l.stdio(func(in io.Reader, out io.Writer) { _ = l.guard.ServeCommand(l.ctx, in, out, command) })
	conn, err := listener.Accept()
	l.must(err)
	return client, l.pipe(conn, conn)
}

func (l *laptop) remote(url string) *proxy.Remote {
	remote, err := proxy.NewRemote(url, map[string][]string{"Authorization": {"Bearer shop-token"}})
	l.must(err)
	return remote
}

func (l *laptop) bridge(url string) *pipe {
	remote := l.remote(url)
	return l.stdio(func(in io.Reader, out io.Writer) { l.guard.ServeRemote(l.ctx, in, out, remote) })
}

// listen returns the proxy's own URL.
func (l *laptop) listen(url string) string {
	remote := l.remote(url)
	listener, err := proxy.Listen("127.0.0.1:0")
	l.must(err)
	l.background(func() { _ = l.guard.ServeListener(l.ctx, listener, remote) })
	return "http://" + listener.Addr().String() + proxy.Path
}

func (p *pipe) say(line string) {
	p.l.t.Helper()
	_, err := io.WriteString(p, line+"\n")
	p.l.must(err)
}

// hears returns the next line, which must contain each text.
func (p *pipe) hears(texts ...string) string {
	p.l.t.Helper()
	line, err := p.lines.ReadString('\n')
	p.l.must(err)
	for _, text := range texts {
		if !strings.Contains(line, text) {
			p.l.t.Fatalf("got %.500s\nwant %s in it", line, text)
		}
	}
	return strings.TrimSuffix(line, "\n")
}

// passes fails unless a line is the very next that the other end gets.
func (p *pipe) passes(line string, to *pipe) {
	p.l.t.Helper()
	p.say(line)
	if got := to.hears(); got != line {
		p.l.t.Fatalf("got  %.500s\nwant %.500s", got, line)
	}
}

func (l *laptop) count(event string) (n int) {
	for _, e := range l.Events("") {
		if e == event {
			n++
		}
	}
	return n
}
