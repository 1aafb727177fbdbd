package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"assent/gate"
	"assent/gate/agents"
	"assent/gate/ask"
	"assent/gate/proxy"
	"assent/gate/proxy/clientconfig"
	"assent/internal/secret"
)

// The usual variables of these flags, such as ASSENT_URL and ASSENT_LISTEN, belong to the host.
type gateProxyCmd struct {
	Name      string        `env:"-" default:"server" placeholder:"NAME" help:"The server's name: rules know its tools as mcp__NAME__TOOL. Give the name that the client has for it."`
	URL       string        `env:"ASSENT_PROXY_URL" placeholder:"URL" help:"A Streamable HTTP server, in place of a command."`
	HeaderEnv []string      `env:"-" sep:"none" placeholder:"HEADER=VARIABLE" help:"Send that server this header, with the value of this variable. Repeatable."`
	Listen    string        `env:"-" placeholder:"ADDRESS" help:"With --url, serve HTTP on this loopback address instead of stdin and stdout."`
	Wait      time.Duration `env:"ASSENT_PROXY_WAIT" default:"45s" help:"How long to hold a call before telling the client to call again. Keep it below the client's timeout."`
	Had       []string      `env:"-" sep:"none" hidden:"" help:"What assent gate unwrap has to restore. The proxy ignores it."`
	Command   []string      `arg:"" optional:"" help:"After --, a stdio server and its arguments."`
}

func (gateProxyCmd) Help() string {
	return `An MCP client starts this in place of its server. Everything passes through, except that a tool call
that needs approval waits for it. "assent gate wrap" sets this up in a client's settings.

Examples:

	assent gate proxy --name files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
	assent gate proxy --name shop --url https://shop.example.com/mcp --header-env Authorization=SHOP_AUTH
	assent gate proxy --name shop --url https://shop.example.com/mcp --listen 127.0.0.1:8931`
}

func (c *gateProxyCmd) Validate(parsed *kong.Context) error {
	switch dashes := slices.Index(parsed.Args, "--"); {
	case (c.URL == "") == (len(c.Command) == 0):
		return errors.New("give either a server's command after --, or its --url")
	case c.URL == "" && !slices.Equal(c.Command, parsed.Args[dashes+1:]): // which is where the gate looks, if an agent runs this
		return errors.New("put the server's whole command after --")
	case c.URL == "" && (c.Listen != "" || len(c.HeaderEnv) > 0):
		return errors.New("--listen and --header-env go with --url")
	case c.Wait < time.Second || c.Wait > gate.HookTimeout:
		return errors.New("--wait must be from 1s to 24h")
	}
	return nil
}

func (c *gateProxyCmd) Run(ctx context.Context, log *slog.Logger) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// Writing to a client that has crashed must not end the proxy before it has withdrawn its questions.
	// A server would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	guard := &proxy.Guard{Name: c.Name, Dir: dir, Wait: c.Wait, Open: agents.OpenGate, Log: log}
	go func() {
		if _, err := fetchRules(ctx); err != nil && ctx.Err() == nil {
			log.Warn("cannot fetch the host's rules, so calls that need approval will be refused", "error", err)
		}
	}()
	if c.URL == "" {
		return c.serveCommand(ctx, guard)
	}
	remote, err := c.remote()
	if err != nil {
		return err
	}
	if c.Listen == "" {
		guard.ServeRemote(ctx, os.Stdin, os.Stdout, remote)
		return nil
	}
	listener, err := proxy.Listen(c.Listen)
	if err != nil {
		return err
	}
	say("Serving MCP at http://%s%s", listener.Addr(), proxy.Path)
	return guard.ServeListener(ctx, listener, remote)
}

// serveCommand keeps the gate's secret from the server, which may have a tool that prints its environment.
func (c *gateProxyCmd) serveCommand(ctx context.Context, guard *proxy.Guard) error {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, ask.SecretVariable) || strings.HasPrefix(variable, clientconfig.VariablePrefix)
	})
	err := guard.ServeCommand(ctx, os.Stdin, os.Stdout, proxy.Command{Args: c.Command, Env: env, Stderr: os.Stderr})
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exitStatus(exit.ExitCode())
	} else if ok {
		return fmt.Errorf("the server ended: %w", err)
	}
	return err
}

func (c *gateProxyCmd) remote() (*proxy.Remote, error) {
	header := http.Header{}
	for _, pair := range c.HeaderEnv {
		name, variable, _ := strings.Cut(pair, "=")
		if name == "" || variable == "" || strings.ContainsAny(pair, ": ") { // it may be the secret itself, so it is not repeated
			return nil, errors.New("--header-env takes a header's name and a variable's name, as in Authorization=SHOP_AUTH")
		}
		value, err := secret.Read(variable)
		if err != nil {
			return nil, err
		}
		if _, set := os.LookupEnv(variable); value == "" && !set && !strings.HasPrefix(variable, clientconfig.VariablePrefix) {
			return nil, fmt.Errorf("the variable for the header %s is not set", name)
		}
		header.Add(name, value)
	}
	return proxy.NewRemote(strings.TrimSpace(c.URL), header)
}
