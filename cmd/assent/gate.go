package main

import (
	"context"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"assent/approval/client"
	"assent/gate/agents"
)

type gateCmd struct {
	Install    installCmd     `cmd:"" help:"Add the gate to ${agent_titles}."`
	Uninstall  uninstallCmd   `cmd:"" help:"Take the gate out of their settings again."`
	Hook       hookCmd        `cmd:"" help:"Answer for one tool call or model reply on stdin."`
	Explain    gateExplainCmd `cmd:"" help:"Show what the rules decide about a command or a tool call, and why."`
	Packs      gatePacksCmd   `cmd:"" help:"List the packs of rules that the gate ships with."`
	Replay     gateReplayCmd  `cmd:"" help:"Report what the gate would have asked in the agents' past conversations."`
	Refresh    gateRefreshCmd `cmd:"" help:"Fetch the host's rules now. The gate does this by itself."`
	MCP        mcpCmd         `cmd:"" name:"mcp" help:"Serve the MCP tools show_qr and approve_run."`
	Statusline statuslineCmd  `cmd:"" help:"Print who is being waited for, for a status line."`
}

// agentVars fills in the agents' names in the grammar.
func agentVars() kong.Vars {
	list := agents.Installable()
	return kong.Vars{"agent_enum": strings.Join(list.Names(), ","), "agent_names": agents.Join(list.Names(), "or"), "agent_titles": agents.Join(list.Titles(), "or")}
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
	g, err := agents.OpenGate()
	if err != nil {
		return client.GateRules{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return g.Rules(ctx)
}
