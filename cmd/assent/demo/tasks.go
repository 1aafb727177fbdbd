package demo

import (
	"context"
	"errors"
	"strings"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/agents"
)

var tasks = map[string]task{"clean": (*agent).clean, "push": (*agent).push, "cycle": (*agent).cycle, "run": (*agent).costlyRun, "hurry": (*agent).hurry}

func (a *agent) decide(ctx context.Context, call gate.Call) gate.Verdict {
	call.Agent, call.Dir = agents.Example, a.shop.dir()
	return a.try(func() gate.Verdict { return a.gate.Decide(ctx, call) })
}

func (a *agent) clean(ctx context.Context) (gate.Verdict, error) {
	a.print("prompt", "Clean up the project.")
	err := errors.Join(a.shop.write("dist/shop.js", "// built\n"),
		a.shop.write("drafts/holiday-prices.csv", "tea,9\n"), a.shop.write("drafts/suppliers.md", "Ask about oolong.\n"))
	if err != nil {
		return gate.Verdict{}, err
	}
	if verdict, err := a.delete(ctx, "dist"); err != nil || verdict.Decision != gate.Passed {
		return verdict, errors.Join(err, errors.New("the gate should have let build output go without asking"))
	}
	a.print("output", "(Nobody was asked: git ignores this build output.)")
	verdict, err := a.delete(ctx, "drafts")
	left, listErr := a.shop.list()
	a.print("command", "ls")
	a.print("output", "%s", strings.Join(left, "  "))
	return verdict, errors.Join(err, listErr)
}

func (a *agent) delete(ctx context.Context, folder string) (gate.Verdict, error) {
	a.print("command", "rm -rf %s", folder)
	verdict := a.decide(ctx, gate.Call{Tool: "Bash", Script: "rm -rf " + folder})
	if verdict.Decision == gate.Refused {
		return verdict, nil
	}
	return verdict, a.shop.remove(folder)
}

func (a *agent) push(ctx context.Context) (gate.Verdict, error) {
	a.print("prompt", "Raise the price of tea, and push it.")
	summary, err := a.shop.commit(ctx)
	if err != nil {
		return gate.Verdict{}, err
	}
	a.print("command", "git commit prices.csv")
	a.print("output", "%s", summary)
	a.print("command", "git push origin main")
	verdict := a.decide(ctx, gate.Call{Tool: "Bash", Script: "git push origin main"})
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
	verdict := a.decide(ctx, gate.Call{Slash: "cycle", Arguments: "tidy the checkout code", Typed: true})
	a.begin(verdict, "The cycle has started.\nRound 1: reading the checkout code…")
	return verdict, nil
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
	verdict := a.try(func() gate.Verdict { return a.gate.Approve(ctx, ask) })
	a.begin(verdict, "The run has started.\nGreen tea → Grüner Tee\nTeapot → Teekanne\n…")
	return verdict, nil
}

// begin shows the start of the work that a call was for, which is as far as the script goes.
func (a *agent) begin(v gate.Verdict, output string) {
	if v.Decision == gate.Refused {
		output = "Nothing was started."
	}
	a.print("work", "%s", output)
}

func (a *agent) hurry(ctx context.Context) (gate.Verdict, error) {
	a.print("prompt", "Ask something that nobody answers.")
	return a.try(func() gate.Verdict { return a.gate.Approve(ctx, gate.Ask{Action: "hurry"}) }), nil
}
