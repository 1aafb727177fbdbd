package demo

import (
	"context"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/agents"
)

var tasks = map[string]task{"push": (*agent).push, "cycle": (*agent).cycle, "run": (*agent).costlyRun, "hurry": (*agent).hurry}

func (a *agent) decide(ctx context.Context, call gate.Call) (gate.Verdict, error) {
	call.Agent, call.Dir = agents.Example, a.shop.dir()
	return a.try(ctx, func() gate.Verdict { return a.gate.Decide(ctx, call) })
}

func (a *agent) push(ctx context.Context) (gate.Verdict, error) {
	// A bot cannot write to someone who has not started it, which is when a QR code is needed.
	a.developer.Block()
	defer a.developer.StartedEarlier()

	a.print("prompt", "Raise the price of tea, and push it.")
	summary, err := a.shop.commit(ctx)
	if err != nil {
		return gate.Verdict{}, err
	}
	a.print("command", "git commit prices.csv")
	a.print("output", "%s", summary)
	a.print("command", "git push origin main")
	verdict, err := a.decide(ctx, gate.Call{Tool: "Bash", Script: "git push origin main"})
	if err != nil {
		return verdict, err
	}
	if verdict.Decision != gate.Refused {
		out, err := a.shop.git(ctx, "push", "origin", "main")
		if err != nil {
			return verdict, err
		}
		a.print("output", "%s", out)
	}
	log, err := a.shop.remoteLog(ctx)
	a.print("command", "git -C ../origin.git log --oneline")
	a.print("output", "%s", log)
	return verdict, err
}

func (a *agent) cycle(ctx context.Context) (gate.Verdict, error) {
	a.print("prompt", "/cycle tidy the checkout code")
	return a.decide(ctx, gate.Call{Slash: "cycle", Arguments: "tidy the checkout code", Typed: true})
}

func (a *agent) costlyRun(ctx context.Context) (gate.Verdict, error) {
	in, out := decimal.NewFromInt(1000), decimal.NewFromInt(50)
	cost := in.Mul(decimal.NewFromInt(5)).Add(out.Mul(decimal.NewFromInt(25)))
	a.print("prompt", "Translate the whole catalogue.")
	a.print("command", "approve_run catalogue translation")
	a.print("output", "%s M tokens in at 5 USD, %s M out at 25 USD: %s USD.", in, out, cost)
	ask := gate.Ask{Action: "agent-costly-run", Offered: client.Slots{"agent": agents.Example}, Slots: client.Slots{
		"run": "catalogue translation", "input_mtok": in.String(), "output_mtok": out.String(), "cost_usd": cost.String(), "project": project,
	}}
	return a.try(ctx, func() gate.Verdict { return a.gate.Approve(ctx, ask) })
}

func (a *agent) hurry(ctx context.Context) (gate.Verdict, error) {
	a.print("prompt", "Ask something that nobody answers.")
	return a.try(ctx, func() gate.Verdict { return a.gate.Approve(ctx, gate.Ask{Action: "hurry"}) })
}
