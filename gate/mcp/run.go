package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/agent"
	"assent/gate/agents"
	"assent/gate/price"
)

const (
	// maxEstimate is a thousand million million tokens.
	maxEstimate = 1e9
	// progressEvery is well inside the minute after which clients commonly give up on a silent call.
	progressEvery = 10 * time.Second
)

// A runEstimate has no field for its cost: the gate always computes that itself.
type runEstimate struct {
	schedulingHint
	Name    string   `json:"name" jsonschema:"a short name for the run, as the approvers will see it"`
	Input   float64  `json:"input_mtok" jsonschema:"estimated input tokens, in millions, counting context each time that it is read"`
	Cached  *float64 `json:"cached_input_mtok,omitempty" jsonschema:"the part of input_mtok that is context read again from the prompt cache; 0 for a job with no cache; by default the same share as in this conversation"`
	Output  float64  `json:"output_mtok" jsonschema:"estimated output tokens, in millions"`
	Model   string   `json:"model,omitempty" jsonschema:"the id of the model that will do the work; by default this conversation's"`
	Purpose string   `json:"purpose,omitempty" jsonschema:"what the run is for, in a sentence or two"`
}

func approveRun(ctx context.Context, request *sdk.CallToolRequest, r runEstimate) (*sdk.CallToolResult, error) {
	if err := r.check(); err != nil {
		return nil, notApproved(err)
	}
	g, err := agents.OpenGate()
	if err != nil {
		return nil, notApproved(err)
	}
	rules, err := g.Rules(ctx)
	if err != nil {
		return nil, notApproved(err)
	}
	ask, err := r.withDefaults(g.RunBasis(request.Params.Arguments)).ask(rules.Budget, caller(request.ClientInfo()))
	if err != nil {
		return nil, notApproved(err)
	}
	var step atomic.Pointer[client.Step]
	step.Store(&client.Step{})
	ask.OnStep = func(s client.Step) { step.Store(&s) }
	stop := reportProgress(ctx, request, func() string {
		return "Waiting for approval of " + ask.Slots[gate.CostSlot] + " USD." + gate.AwayNotice(*step.Load())
	})
	verdict := g.ApproveRun(ctx, request.Params.Arguments, ask)
	stop()
	if verdict.Decision != gate.Approved {
		return nil, errors.New(verdict.Reason)
	}
	if verdict.LoweredTo != "" { // an error, so that a model which looks no further does not start the whole run
		return nil, fmt.Errorf("only part of the run is approved: %s may spend at most %s USD, not the %s USD that you asked for. Do not start it as planned. "+
			"Tell the user, and either cut the run down to fit, which needs no further approval, or stop. Do not ask for the rest unless the user says so",
			ask.Slots["run"], verdict.LoweredTo, ask.Slots[gate.CostSlot])
	}
	text := fmt.Sprintf("Approved: %s may spend about %s USD (%s M tokens in, %s M out). Start it now; a larger run needs a new approval. %s",
		ask.Slots["run"], ask.Slots[gate.CostSlot], ask.Slots["input_mtok"], ask.Slots["output_mtok"], verdict.Reason)
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
}

func notApproved(cause error) error {
	return fmt.Errorf("the run is not approved, and nobody was asked: %w", cause)
}

func (r runEstimate) check() error {
	switch {
	case strings.TrimSpace(r.Name) == "":
		return errors.New("give the run a name")
	case min(r.Input, r.Output) < 0 || max(r.Input, r.Output) > maxEstimate:
		return fmt.Errorf("input_mtok and output_mtok count millions of tokens, from 0 to %.0f", maxEstimate)
	case r.Cached != nil && (*r.Cached < 0 || *r.Cached > r.Input):
		return errors.New("cached_input_mtok is a part of input_mtok, so it must be from 0 to that")
	case r.Input+r.Output == 0:
		return errors.New("both estimates are 0: give the run's tokens in millions, such as 0.5 for 500,000")
	}
	return nil
}

// withDefaults fills in what the estimate leaves out from the conversation that makes it.
func (r runEstimate) withDefaults(basis gate.RunBasis) runEstimate {
	r.Model = cmp.Or(r.Model, basis.Model)
	if r.Cached == nil && basis.Input > 0 {
		r.Cached = new(r.Input * (float64(basis.Cached) / float64(basis.Input)))
	}
	return r
}

// usage rounds the estimates to whole tokens. In a run that reads from the cache, the rest of the
// input is written to it.
func (r runEstimate) usage() price.Volume {
	u := price.Volume{Input: decimal.NewFromFloat(r.Input).RoundCeil(6), Output: decimal.NewFromFloat(r.Output).RoundCeil(6)}
	if r.Cached != nil && *r.Cached > 0 {
		u.CacheRead = decimal.NewFromFloat(*r.Cached).Round(6)
		u.Input, u.CacheWrite = decimal.Zero, u.Input.Sub(u.CacheRead)
	}
	return u
}

// ask prices the run, rounding up to a cent.
func (r runEstimate) ask(budget *client.Budget, a agent.Agent) (gate.Ask, error) {
	if budget == nil {
		return gate.Ask{}, price.ErrNoPrices
	}
	usage := r.usage()
	cost, err := price.Cost(budget.Prices, r.Model, usage)
	if err != nil {
		return gate.Ask{}, err
	}
	slots := client.Slots{
		"run":         strings.TrimSpace(r.Name),
		"input_mtok":  decimal.Sum(usage.Input, usage.CacheWrite, usage.CacheRead).String(),
		"output_mtok": usage.Output.String(),
		gate.CostSlot: cost.RoundCeil(2).String(),
	}
	dir, _ := os.Getwd() // without it the card only lacks the project's name
	dir = cmp.Or(os.Getenv(a.ProjectVariable), dir)
	offered := client.Slots{}
	if usage.CacheRead.IsPositive() {
		offered["cached_input_mtok"] = usage.CacheRead.String()
	}
	for name, value := range map[string]string{"agent": a.Title, "project": filepath.Base(dir), "purpose": r.Purpose, "model": r.Model} {
		if value != "" {
			offered[name] = value
		}
	}
	binding := sha256.Sum256(fmt.Appendf(nil, "approve_run %q %q %q", dir, slots, offered))
	return gate.Ask{Action: budget.Ask, Slots: slots, Offered: offered, Lowerable: gate.CostSlot, Binding: fmt.Sprintf("%x", binding)}, nil
}

// caller returns the agent that the MCP client says it is, or the zero agent for an unknown one.
func caller(who *sdk.Implementation) agent.Agent {
	for _, a := range agents.All() {
		if who != nil && a.MCPClient != "" && strings.HasPrefix(who.Name, a.MCPClient) {
			return a
		}
	}
	return agent.Agent{}
}

// reportProgress keeps a client that asked for progress from giving up. Nothing is sent after stop returns.
func reportProgress(ctx context.Context, request *sdk.CallToolRequest, message func() string) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for n := 1.0; ; n++ {
			// A client that has gone away ends the call by itself.
			_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: n, Message: message()})
			select {
			case <-stopping:
				return
			case <-time.After(progressEvery):
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
