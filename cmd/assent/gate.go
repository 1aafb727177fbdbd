package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/internal/self"
)

type gateCmd struct {
	Install    installCmd     `cmd:"" help:"Add the gate to Claude Code, Codex or Gemini CLI."`
	Uninstall  uninstallCmd   `cmd:"" help:"Take the gate out of their settings again."`
	Hook       hookCmd        `cmd:"" help:"Answer for one tool call or model reply on stdin."`
	Explain    gateExplainCmd `cmd:"" help:"Show what the rules make of a shell command, without running it."`
	Refresh    gateRefreshCmd `cmd:"" help:"Fetch the host's rules now. The gate does this by itself."`
	MCP        mcpCmd         `cmd:"" name:"mcp" help:"Serve the MCP tools show_qr and approve_run."`
	Statusline statuslineCmd  `cmd:"" help:"Print who is being waited for, for a status line."`
}

type gateExplainCmd struct {
	JSON    bool     `name:"json" help:"Print the decision and the rules as JSON."`
	Command []string `arg:"" help:"After --, a shell line as one argument, or a program and its arguments."`
}

func (gateExplainCmd) Help() string {
	return `It needs no host, and judges by the cached rules, or else the starter's.

Examples:

	assent gate explain -- git push origin main
	assent gate explain --json -- 'make && rm -rf build'`
}

func (c *gateExplainCmd) Run() error {
	g, err := gate.Open()
	if err != nil {
		return err
	}
	e, err := g.Explain(gate.Call{Tool: "Bash", Script: c.script()})
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(e)
	}
	say("%s", e.Decision)
	for _, reason := range e.Reasons {
		say("  %s", strings.Join(reason.Lines(), "\n  "))
	}
	return nil
}

func (c *gateExplainCmd) script() string {
	if len(c.Command) == 1 {
		return c.Command[0]
	}
	words := make([]string, len(c.Command))
	for i, word := range c.Command {
		words[i] = self.Quote(word)
	}
	return strings.Join(words, " ")
}

type gateRefreshCmd struct{}

func (gateRefreshCmd) Run(ctx context.Context) error {
	rules, err := fetchRules(ctx)
	if err == nil {
		say("The host has %d rules.", len(rules.Rules))
	}
	return err
}

func fetchRules(ctx context.Context) (client.GateRules, error) {
	g, err := gate.Open()
	if err != nil {
		return client.GateRules{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return g.Rules(ctx)
}
