package main

import (
	"context"

	"assent/gate/mcp"
)

type mcpCmd struct{}

func (mcpCmd) Help() string {
	return `An agent starts this, and speaks MCP on its stdin and stdout. The tools:

	show_qr      shows the QR code of a pending approval
	approve_run  prices a costly run, asks for approval and waits`
}

func (mcpCmd) Run(ctx context.Context) error { return mcp.Serve(ctx) }
