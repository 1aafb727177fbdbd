package main

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"assent/approval/client"
	"assent/gate/agents"
	"assent/gate/login"
	"assent/gate/mcp"
	"assent/gate/replay"
	"assent/internal/period"
)

type gateCmd struct {
	Install    installCmd     `cmd:"" help:"Add the gate to ${agent_titles}."`
	Uninstall  uninstallCmd   `cmd:"" help:"Take the gate out of their settings again."`
	Hook       hookCmd        `cmd:"" help:"Answer for one tool call or model reply on stdin."`
	Proxy      gateProxyCmd   `cmd:"" help:"Stand between an MCP client and its server, and hold the calls that need approval."`
	Wrap       gateWrapCmd    `cmd:"" help:"Put the servers in an MCP client's settings behind the proxy."`
	Unwrap     gateUnwrapCmd  `cmd:"" help:"Take them out from behind it again."`
	Explain    gateExplainCmd `cmd:"" help:"Show what the rules decide about a command or a tool call, and why."`
	Packs      gatePacksCmd   `cmd:"" help:"List the packs of rules that the gate ships with."`
	Replay     gateReplayCmd  `cmd:"" help:"Report what the gate would have asked in the agents' past conversations."`
	Refresh    gateRefreshCmd `cmd:"" help:"Fetch the host's rules and check its audit log now. The gate does this by itself."`
	MCP        mcpCmd         `cmd:"" name:"mcp" help:"Serve the MCP tools show_qr and approve_run."`
	Statusline statuslineCmd  `cmd:"" help:"Print who is being waited for, for a status line."`
}

// agentVars fills in the agents' names in the grammar.
func agentVars() kong.Vars {
	list := agents.Installable()
	return kong.Vars{"agent_enum": strings.Join(list.Names(), ","), "agent_names": agents.Join(list.Names(), "or"), "agent_titles": agents.Join(list.Titles(), "or")}
}

type gateRefreshCmd struct{}

// Run checks the audit log even if the rules cannot be fetched, so that a host cannot avoid the check that way.
func (gateRefreshCmd) Run(ctx context.Context) error {
	rules, err := fetchRules(ctx)
	if err == nil {
		say("The host has %d rules.", len(rules.Rules))
	}
	if l, loginErr := login.Find(); loginErr == nil { // otherwise err says why
		witnessLog(ctx, l)
	}
	return err
}

func fetchRules(ctx context.Context) (client.GateRules, error) {
	g, err := agents.OpenGate()
	if err != nil {
		return client.GateRules{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return g.Rules(ctx)
}

type gateReplayCmd struct {
	From    string `placeholder:"DATE" help:"Judge only calls from this day or time on."`
	To      string `placeholder:"DATE" help:"Judge only calls up to the end of this day, or before this time."`
	Project string `placeholder:"DIR" type:"path" help:"Judge only calls made in or below this folder."`
	JSON    bool   `name:"json" help:"Print the report as JSON."`
}

func (gateReplayCmd) Help() string {
	return `It reads the transcripts that ` + agents.Join(replay.Agents().Titles(), "and") + ` keep on this machine. It runs
nothing from them, sends nothing anywhere, and needs no login. It judges by the cached rules, or
else the starter's, and by the disk as it is today.

Examples:

	assent gate replay
	assent gate replay --from 2026-12-01 --project . --json`
}

func (c *gateReplayCmd) Run(ctx context.Context) error {
	from, to, err := period.Parse(c.From, c.To)
	if err != nil {
		return err
	}
	g, err := agents.OpenGate()
	if err != nil {
		return err
	}
	report, err := replay.Run(ctx, g, replay.Options{Getenv: os.Getenv, From: from, To: to, Project: c.Project})
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	return report.WriteText(os.Stdout)
}

type mcpCmd struct{}

func (mcpCmd) Help() string {
	return `An agent starts this, and speaks MCP on its stdin and stdout. The tools:

	show_qr      shows the QR code of a pending approval
	approve_run  prices a costly run, asks for approval and waits`
}

func (mcpCmd) Run(ctx context.Context) error { return mcp.Serve(ctx) }
