package demo

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/shopspring/decimal"

	"assent/approval/client"
)

// An agent is a script that behaves as a coding agent behind a guard does: it asks, waits,
// consumes, and only then acts.
type agent struct {
	terminal
	shop  *shop
	host  *client.Client
	ready chan struct{} // closed once host is set

	turn    sync.Mutex // guards the fields below
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// A task returns the result of what it asked. An error is the demo's own failure, not a refusal.
type task func(*agent, context.Context) (client.Result, error)

var tasks = map[string]task{"push": (*agent).push, "cycle": (*agent).cycle, "run": (*agent).costlyRun, "hurry": (*agent).hurry}

func newAgent(shop *shop) *agent {
	return &agent{terminal: terminal{changed: make(chan struct{})}, shop: shop, ready: make(chan struct{}), cancel: func() {}}
}

// An ending is what a task returned.
type ending struct {
	client.Result
	err error
}

// start cancels any task in progress, and begins another on a clean screen.
func (a *agent) start(do task) <-chan ending {
	<-a.ready
	a.turn.Lock()
	defer a.turn.Unlock()
	a.cancel()
	a.running.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	a.cancel = cancel
	a.update(func(s *screen) { *s = screen{Busy: true} })
	ended := make(chan ending, 1)
	a.running.Go(func() {
		result, err := do(a, ctx)
		if err != nil {
			a.print("bad", "%v", err)
		}
		a.update(func(s *screen) { s.Busy, s.Link, s.WaitingFor = false, "", "" })
		ended <- ending{result, err}
	})
	return ended
}

func (a *agent) stop() error {
	a.turn.Lock()
	defer a.turn.Unlock()
	a.cancel()
	a.running.Wait()
	return nil
}

func (a *agent) push(ctx context.Context) (client.Result, error) {
	a.print("prompt", "Raise the price of tea, and push it.")
	summary, err := a.shop.commit(ctx)
	if err != nil {
		return client.Result{}, err
	}
	a.print("command", "git commit prices.csv")
	a.print("output", "%s", summary)
	a.print("command", "git push origin main")
	result, err := a.ask(ctx, true, "agent-tool-call", client.Slots{
		"action": "push the branch to the remote repository", "tool": "Bash", "target": "git push origin main", "project": project,
	})
	if err != nil {
		return result, err
	}
	if result.Outcome == client.Confirmed {
		out, err := a.shop.git(ctx, "push", "origin", "main")
		if err != nil {
			return result, err
		}
		a.print("output", "%s", out)
	}
	log, err := a.shop.remoteLog(ctx)
	a.print("command", "git -C ../origin.git log --oneline")
	a.print("output", "%s", log)
	return result, err
}

func (a *agent) cycle(ctx context.Context) (client.Result, error) {
	a.print("prompt", "/cycle tidy the checkout code")
	result, err := a.ask(ctx, false, "agent-command-start", client.Slots{
		"command": "/cycle", "arguments": "tidy the checkout code", "started_by": "person", "project": project,
	})
	if err == nil && result.Outcome == client.Confirmed {
		a.print("output", "A real agent would start its cycle here.")
	}
	return result, err
}

func (a *agent) costlyRun(ctx context.Context) (client.Result, error) {
	in, out := decimal.NewFromInt(1000), decimal.NewFromInt(50)
	cost := in.Mul(decimal.NewFromInt(5)).Add(out.Mul(decimal.NewFromInt(25)))
	a.print("prompt", "Translate the whole catalogue.")
	a.print("output", "%s M tokens in at 5 USD, %s M out at 25 USD: %s USD.", in, out, cost)
	result, err := a.ask(ctx, false, "agent-costly-run", client.Slots{
		"run": "catalogue translation", "input_mtok": in.String(), "output_mtok": out.String(), "cost_usd": cost.String(), "project": project,
	})
	if err == nil && result.Outcome == client.Confirmed {
		a.print("output", "A real agent would start the run here.")
	}
	return result, err
}

func (a *agent) hurry(ctx context.Context) (client.Result, error) {
	a.print("prompt", "Ask something that nobody answers.")
	return a.ask(ctx, false, "hurry", nil)
}

// ask returns a confirmed result only once it has been consumed.
func (a *agent) ask(ctx context.Context, showQR bool, action string, values client.Slots) (client.Result, error) {
	created, err := a.host.Create(context.WithoutCancel(ctx), client.Request{ActionType: action, SlotValues: values, QR: new(false)})
	if err != nil {
		return client.Result{}, err
	}
	a.print("assent", "Held: %s", created.Question)
	step := 0
	result, err := a.host.Wait(ctx, created.TransactionID, func(r client.Result) {
		if r.Step.Index != step {
			step = r.Step.Index
			a.announce(r.Step, showQR)
		}
	})
	if err != nil {
		_, cancelErr := a.host.Cancel(context.WithoutCancel(ctx), created.TransactionID)
		return client.Result{}, errors.Join(err, cancelErr)
	}
	if result.Outcome == client.Confirmed {
		if err := a.host.Consume(ctx, created.TransactionID, client.Use{ActionType: action, SlotValues: values}); err != nil {
			return client.Result{}, err
		}
	}
	a.report(result)
	return result, nil
}

func (a *agent) announce(step *client.Step, showQR bool) {
	who := strings.Join(step.WaitingFor, ", ")
	a.print("assent", "Step %d of %d: waiting for the %s.", step.Index, step.Count, who)
	a.update(func(s *screen) {
		if s.WaitingFor = who; showQR {
			s.Link = step.URL
		}
	})
}

func (a *agent) report(r client.Result) {
	a.update(func(s *screen) { s.Link, s.WaitingFor = "", "" })
	switch {
	case r.Outcome == client.Confirmed:
		a.print("good", "Confirmed.")
	case r.Note != nil:
		a.print("bad", "Not run: %s, with the note “%s”", r.Outcome, *r.Note)
	default:
		a.print("bad", "Not run: %s (%s).", r.Outcome, *r.Reason)
	}
}
