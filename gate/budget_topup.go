package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/gate/meter"
	"assent/gate/price"
)

// CostSlot names the slot that has the amount of a top-up or a run, in USD.
const CostSlot = "cost_usd"

// awaitBudget returns nil once spending is within a limit. Calls that find it over take turns, so that
// they share one question.
func (g *Gate) awaitBudget(ctx context.Context, l spendLimit, j judgement) error {
	t, err := l.balance(ctx, j.host.Budget)
	if err != nil || !t.over() {
		return err
	}
	turn := flock.New(t.file("ask.lock"))
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	if t, err = l.balance(ctx, j.host.Budget); err != nil || !t.over() {
		return err
	}
	if s, ok := readJSON[workStop](t.file(stoppedFile)); ok && slices.Contains(s.Prompts, t.prompt) {
		return &s
	}
	return g.raiseLimit(ctx, l, t, j)
}

// raiseLimit asks for top-ups until a limit covers what has been spent, by the host's figures.
func (g *Gate) raiseLimit(ctx context.Context, l spendLimit, t balance, j judgement) error {
	rules, err := g.Rules(ctx)
	if err != nil {
		return fmt.Errorf("%s, and %w", t, err)
	}
	for previous := decimal.NewFromInt(-1); rules.Budget != nil; previous = t.approved {
		if err := l.fetch(ctx); err != nil {
			return fmt.Errorf("%s, and %w", t, err)
		}
		if t, err = l.balance(ctx, rules.Budget); err != nil || !t.over() {
			return err
		}
		if t.approved.Equal(previous) {
			return fmt.Errorf("%s, and the host did not count the top-up; a person has to check gate.budget.ask in its policy", t)
		}
		changes, err := g.topUp(ctx, t, rules, j)
		if err != nil {
			return err
		}
		if less, lowered := changes[CostSlot]; lowered {
			return afterSmallerTopUp(ctx, l, rules.Budget, less)
		}
	}
	return nil
}

// afterSmallerTopUp always refuses the call, since a refusal is the one message that reaches every agent's model.
// If the limit is still passed it stops the work: asking for the rest at once would ignore the answer.
func afterSmallerTopUp(ctx context.Context, l spendLimit, budget *client.Budget, less client.Change) error {
	only := fmt.Sprintf("only %s USD of the %s USD top-up was approved", less.Approved, less.Asked)
	if err := l.fetch(ctx); err != nil {
		return fmt.Errorf("%s, and %w", only, err)
	}
	t, err := l.balance(ctx, budget)
	switch {
	case err != nil:
		return err
	case t.over():
		return t.stop(fmt.Sprintf("%s, and %s. This is their decision, not an error. %s", only, t, noWorkaround))
	}
	return advice(fmt.Sprintf("This call has not run yet, so that you learn that %s in Assent. That leaves %s USD. "+
		"Tell the user, and repeat the call if the work can fit in that.", only, t.limit().Sub(t.spent).RoundFloor(2)))
}

// stop returns a workStop, and saves it for later calls.
func (t balance) stop(why string) error {
	s := &workStop{t.prompts, "Assent has stopped the work: " + why}
	return errors.Join(s, writeJSON(t.file(stoppedFile), s))
}

// topUp asks for one top-up. While a later call can resume the question, its figures stay the same:
// spending moves with every call, and new figures would be a new question.
func (g *Gate) topUp(ctx context.Context, t balance, rules client.GateRules, j judgement) (client.Changes, error) {
	ask, err := t.ask(rules, j)
	if err != nil {
		return nil, err
	}
	if pending, ok := readJSON[Ask](t.file(pendingFile)); ok && pending.Binding == ask.Binding {
		ask = pending
	} else if err := writeJSON(t.file(pendingFile), ask); err != nil {
		return nil, err
	}
	ask.waitUntil, ask.OnStep = j.call.WaitUntil, j.call.onStep
	results, err := g.obtain(ctx, rules, []Ask{ask})
	if !resumable(err) && !errors.Is(err, ErrCutOff) {
		_ = os.Remove(t.file(pendingFile)) // left behind, it only shows older figures
	}
	if ended, ok := errors.AsType[*notConfirmed](err); ok {
		return nil, t.stop(fmt.Sprintf("%s, and a top-up was not approved. %s", t, ended.reason()))
	}
	if err != nil {
		return nil, err
	}
	_ = os.Remove(t.file(stoppedFile)) // there is seldom one
	return results[0].Changes, nil
}

// ask requests as many whole top-ups as cover the overshoot.
func (t balance) ask(rules client.GateRules, j judgement) (Ask, error) {
	step, err := decimal.NewFromString(rules.Budget.TopUp)
	if err != nil {
		return Ask{}, fmt.Errorf("read the host's top_up: %w", err)
	}
	step = decimal.Max(step, decimal.New(1, -2))
	steps, rest := t.spent.Sub(t.limit()).QuoRem(step, 0)
	amount := steps.Add(decimal.NewFromInt(int64(rest.Sign()))).Mul(step)

	declared, _ := slotsOf(rules, rules.Budget.Ask)
	offered, used := t.figures(declared), t.Total()
	offered["agent"], offered["project"] = j.call.Agent, filepath.Base(j.root)
	offered["input_mtok"], offered["output_mtok"] = price.Millions(used.AllInput()).String(), price.Millions(used[meter.Output]).String()
	return Ask{
		Session: j.call.Session, Action: rules.Budget.Ask, Slots: client.Slots{CostSlot: amount.String()}, Offered: offered, Lowerable: CostSlot,
		Binding: client.SpendBinding(t.name, hash(rules.Budget.Ask, t.limit().String(), step.String())),
	}, nil
}

// figures puts the amount spent in its own slots or, if the action has none, in the run's name.
// A day's figures stay out of a conversation's slots, whose wording would be untrue, unless those are required.
func (t balance) figures(declared map[string]client.Slot) client.Slots {
	spent, limit := t.spent.RoundCeil(2).String(), t.limit().String()
	slots := client.Slots{"run": "top-up"}
	if !t.daily || declared["spent_usd"].Required || declared["limit_usd"].Required {
		slots["spent_usd"], slots["limit_usd"] = spent, limit
	}
	if t.daily {
		slots["spent_today_usd"], slots["daily_limit_usd"] = spent, limit
	}
	switch {
	case t.daily && declared["spent_today_usd"].Type == "":
		slots["run"] = "today's conversations, which have spent " + spent + " USD so far"
	case !t.daily && declared["spent_usd"].Type == "":
		slots["run"] = "this conversation, which has spent " + spent + " USD so far"
	}
	return slots
}

func (t balance) String() string {
	if t.daily {
		return fmt.Sprintf("today's conversations have spent %s USD, over the daily limit of %s USD", t.spent.RoundCeil(2), t.limit())
	}
	return fmt.Sprintf("this conversation has spent %s USD, over its limit of %s USD", t.spent.RoundCeil(2), t.limit())
}

// A workStop is a top-up that people did not give, or made too small. It refuses every call of the conversations that were
// under way, each until its next prompt.
type workStop struct {
	Prompts []string
	Why     string
}

func (s *workStop) Error() string { return cmp.Or(s.Why, "a top-up was not approved") }

func (s *workStop) reason() string {
	return s.Error() + " Every tool call is refused until the user writes again, so end your turn and say where the work stands."
}
