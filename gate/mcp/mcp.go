// Package mcp serves the tools that an agent calls by itself: show_qr and approve_run.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"assent/gate"
	"assent/gate/agents"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Serve answers one client on stdin and stdout, until it leaves or ctx ends. Each call finds the
// login afresh, so the server starts without one and needs no restart after `assent login`.
func Serve(ctx context.Context) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "assent", Title: "Assent", Version: version()}, nil)
	sdk.AddTool(server, &sdk.Tool{
		Name: "show_qr",
		Description: "Show the user the QR code and link of a pending Assent approval. Call it when Assent " +
			"refuses an action and gives a transaction id; then repeat that action unchanged.",
		Annotations: &sdk.ToolAnnotations{Title: "Show an approval's QR code", ReadOnlyHint: true},
	}, showQR)
	sdk.AddTool(server, &sdk.Tool{
		Name: "approve_run",
		Description: "Ask people to approve a costly run before it starts, and wait for their answer. Give " +
			"token estimates; Assent works out the cost. Start the run as planned only if the result is not an error. " +
			"People may approve a smaller amount: the error then says how much you may spend.",
		Annotations: &sdk.ToolAnnotations{Title: "Ask to approve a costly run", DestructiveHint: new(false)},
	}, func(call context.Context, request *sdk.CallToolRequest, r runEstimate) (*sdk.CallToolResult, any, error) {
		call, cancel := context.WithCancel(call)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)() // the SDK waits for calls in flight, but does not end them
		result, err := approveRun(call, request, r)
		return result, nil, err
	})
	if err := server.Run(ctx, &sdk.StdioTransport{}); err != nil && ctx.Err() == nil {
		return fmt.Errorf("serve MCP: %w", err)
	}
	return nil
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

// schedulingHint is an argument that some agents add to every tool for their own use, and then pass on.
// A call with an argument that the tool does not declare is refused.
type schedulingHint struct {
	Wait bool `json:"wait_for_previous,omitempty" jsonschema:"ignored"`
}

type transaction struct {
	schedulingHint
	ID string `json:"transaction_id" jsonschema:"the id given in Assent's refusal"`
}

// showQR takes nothing but an id, so the agent has no say in where the code leads.
func showQR(ctx context.Context, _ *sdk.CallToolRequest, t transaction) (*sdk.CallToolResult, any, error) {
	if t.ID == "" {
		return nil, nil, errors.New("transaction_id is empty: copy it from Assent's refusal")
	}
	g, err := agents.OpenGate()
	if err != nil {
		return nil, nil, err
	}
	host, err := g.Client()
	if err != nil {
		return nil, nil, err
	}
	result, err := host.Result(ctx, t.ID)
	if err != nil {
		return nil, nil, fmt.Errorf("read the transaction: %w", err)
	}
	if result.Step == nil {
		return nil, nil, fmt.Errorf("the transaction is already %s, so there is nothing to scan: repeat the call that Assent refused", result.Outcome)
	}
	away := gate.AwayNotice(*result.Step)
	if gate.AllAway(*result.Step) {
		return nil, nil, errors.New("nobody who could scan a code is here, so tell the user that the request is waiting." + away)
	}
	picture, err := host.QR(ctx, t.ID)
	if err != nil {
		return nil, nil, fmt.Errorf("fetch the QR code: %w", err)
	}
	return &sdk.CallToolResult{Content: []sdk.Content{
		&sdk.ImageContent{MIMEType: "image/png", Data: picture},
		&sdk.TextContent{Text: "Ask the user to scan this code or open this link:\n" + result.Step.URL +
			"\nThen repeat the call that Assent refused, unchanged. It will wait for the answer." + away},
	}}, nil, nil
}
