package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/internal/gate/meter"
	"assent/internal/gate/price"
)

// settle asks for top-ups until a conversation is within its limit. The caller holds its turn.
func (g *Gate) settle(ctx context.Context, c conversation, j judgement) error {
	t, err := c.tab(ctx, j.call.Transcript, j.host.Budget)
	if err != nil || !t.over() {
		return err
	}
	if s, ok := readJSON[stop](c.file(stoppedFile)); ok && s.Prompt == t.Prompt {
		return &s
	}
	rules, err := g.Rules(ctx)
	if err != nil {
		return fmt.Errorf("%s, and %w", t, err)
	}
	for previous := decimal.NewFromInt(-1); rules.Budget != nil; previous = t.approved {
		if err := g.fetchApproved(ctx, c); err != nil {
			return fmt.Errorf("%s, and %w", t, err)
		}
		if t, err = c.tab(ctx, j.call.Transcript, rules.Budget); err != nil || !t.over() {
			return err
		}
		if t.approved.Equal(previous) {
			return fmt.Errorf("%s, and the host did not count the top-up; a person has to check gate.budget.ask in its policy", t)
		}
		if err := g.topUp(ctx, c, t, rules, j); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) fetchApproved(ctx context.Context, c conversation) error {
	host, err := g.Client()
	if err != nil {
		return err
	}
	spend, err := host.Spend(ctx, c.name)
	if err != nil {
		return err
	}
	return writeJSON(c.file(approvedFile), spend.ApprovedUSD)
}

// topUp puts one question. While a later call can go on with it, its figures stay as they were:
// spending moves with every call, and new figures would be a new question.
func (g *Gate) topUp(ctx context.Context, c conversation, t tab, rules client.GateRules, j judgement) error {
	ask, err := t.ask(c, rules, j)
	if err != nil {
		return err
	}
	if pending, ok := readJSON[Ask](c.file(pendingFile)); ok && pending.Binding == ask.Binding {
		ask = pending
	} else if err := writeJSON(c.file(pendingFile), ask); err != nil {
		return err
	}
	if err = g.obtain(ctx, rules, []Ask{ask}); errors.Is(err, errSpent) {
		err = g.obtain(ctx, rules, []Ask{ask})
	}
	if !resumable(err) {
		_ = os.Remove(c.file(pendingFile)) // left behind, it only shows older figures
	}
	if ended, ok := errors.AsType[*notConfirmed](err); ok {
		s := &stop{t.Prompt, fmt.Sprintf("Assent has stopped the work: %s, and a top-up was not approved. %s", t, ended.reason())}
		return errors.Join(s, writeJSON(c.file(stoppedFile), s))
	}
	return err
}

// ask requests as many whole top-ups as cover the overshoot.
func (t tab) ask(c conversation, rules client.GateRules, j judgement) (Ask, error) {
	step, err := decimal.NewFromString(rules.Budget.TopUp)
	if err != nil {
		return Ask{}, fmt.Errorf("read the host's top_up: %w", err)
	}
	step = decimal.Max(step, decimal.New(1, -2))
	steps, rest := t.spent.Sub(t.limit()).QuoRem(step, 0)
	amount := steps.Add(decimal.NewFromInt(int64(rest.Sign()))).Mul(step)

	spent, used := t.spent.RoundCeil(2).String(), t.Total()
	offered := client.Slots{
		"agent": j.call.Agent, "project": filepath.Base(j.root), "run": "top-up", "spent_usd": spent, "limit_usd": t.limit().String(),
		"input_mtok":  price.Millions(used[meter.Input] + used[meter.CacheWrite] + used[meter.CacheRead]).String(),
		"output_mtok": price.Millions(used[meter.Output]).String(),
	}
	if declared, _ := slotsOf(rules, rules.Budget.Ask); declared["spent_usd"].Type == "" {
		offered["run"] = "this conversation, which has spent " + spent + " USD so far"
	}
	return Ask{
		Session: j.call.Session, Action: rules.Budget.Ask, Slots: client.Slots{"cost_usd": amount.String()}, Offered: offered,
		Binding: client.SpendBinding(c.name, hash(rules.Budget.Ask, t.limit().String(), step.String())),
	}, nil
}

func (t tab) String() string {
	return fmt.Sprintf("this conversation has spent %s USD, over its limit of %s USD", t.spent.RoundCeil(2), t.limit())
}

// A stop is a top-up that people did not give. It refuses every call until the next prompt.
type stop struct{ Prompt, Why string }

func (s *stop) Error() string { return cmp.Or(s.Why, "a top-up was not approved") }

func (s *stop) reason() string {
	return s.Error() + " Every tool call is refused until the user writes again, so end your turn and say where the work stands."
}
