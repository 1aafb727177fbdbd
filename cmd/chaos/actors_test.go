//go:build chaos && linux

package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"sync"
	"time"

	"assent/approval/client"
	"assent/messenger/telegram/telegramsim"
)

// An observations records what the caller and the people of one story did and were told.
type observations struct {
	id       string // as the creation was acknowledged
	deadline time.Time
	taps     []tap
	forger   string           // who pressed the button of a card that is not theirs
	told     []client.Outcome // by the wait, and by a cancel
	receipt  string
	woken    time.Time // when the wait returned an outcome
	spenders []string  // the keys whose consume was accepted
	errs     []error   // replies that no fault explains
}

// A tap's toast is empty if the bot never answered it.
type tap struct{ person, label, toast string }

// A play is a story under way.
type play struct {
	story
	mu sync.Mutex
	observations
}

func (p *play) note(change func(*observations)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.observations)
}

func (p *play) fail(what string, err error) {
	p.note(func(w *observations) { w.errs = append(w.errs, fmt.Errorf("%s: %w", what, err)) })
}

// call is the caller's part: create, wait, perhaps cancel, and try to spend it both before and after the outcome.
func (p *play) call(ctx context.Context, c *client.Client) {
	var created client.Confirmation
	err := retryUntilReachable(ctx, func() (err error) {
		created, err = c.Create(ctx, client.Request{
			ActionType: p.action(), SlotValues: client.Slots{"job": p.job}, Binding: p.job, IdempotencyKey: p.job, QR: new(false),
		})
		return err
	})
	if err != nil {
		p.fail("create", err)
		return
	}
	id := created.TransactionID
	p.note(func(w *observations) { w.id, w.deadline = id, created.ExpiresAt })
	var calls sync.WaitGroup
	defer calls.Wait()
	calls.Go(func() { p.consume(ctx, c, id, "impatient") })
	if p.cancels {
		calls.Go(func() { p.cancel(ctx, c, id) })
	}
	result, err := c.Wait(ctx, id, nil)
	if err != nil {
		p.fail("wait", err)
		return
	}
	p.note(func(w *observations) {
		w.told, w.receipt, w.woken = append(w.told, result.Outcome), result.Receipt, time.Now()
	})
	for _, key := range []string{"first", "second", "third"} {
		calls.Go(func() { p.consume(ctx, c, id, key) })
	}
}

func (p *play) cancel(ctx context.Context, c *client.Client, id string) {
	pause(ctx, rand.N(time.Second))
	err := retryUntilReachable(ctx, func() error {
		result, err := c.Cancel(ctx, id)
		if err == nil {
			p.note(func(w *observations) { w.told = append(w.told, result.Outcome) })
		}
		return err
	})
	if err != nil {
		p.fail("cancel", err)
	}
}

func (p *play) consume(ctx context.Context, c *client.Client, id, key string) {
	use := client.Use{ActionType: p.action(), SlotValues: client.Slots{"job": p.job}, Binding: p.job, Key: key}
	err := retryUntilReachable(ctx, func() error { return c.Consume(ctx, id, use) })
	switch problem, _ := errors.AsType[*client.Problem](err); {
	case err == nil:
		p.note(func(w *observations) { w.spenders = append(w.spenders, key) })
	case problem == nil || problem.Code != "already_consumed" && problem.Code != "not_confirmed":
		p.fail("consume", err)
	}
}

// retryUntilReachable retries a call for as long as the host is unreachable.
func retryUntilReachable(ctx context.Context, call func() error) error {
	for {
		err := call()
		problem, ok := errors.AsType[*client.Problem](err)
		if !ok || problem.Code != "host_unreachable" && problem.Status < 500 || !pause(ctx, 100*time.Millisecond) {
			return err
		}
	}
}

var jobName = regexp.MustCompile(`job-\d{6}`)

// watch is one person's part: answer the first card of each story as its plot says. They tap once
// only, since Telegram keeps an update until the bot confirms it.
func watch(ctx context.Context, tg *telegram, team, seat int, plays map[string]*play) {
	phone := tg.phone(team, seat)
	var taps sync.WaitGroup
	defer taps.Wait()
	answered := map[*play]bool{}
	for read := 0; pause(ctx, 100*time.Millisecond); {
		unread := phone.Messages()[read:]
		read += len(unread)
		for _, m := range unread {
			if p := plays[jobName.FindString(m.Text)]; p != nil && p.answers[seat] != "" && len(m.Buttons) > 0 && !answered[p] {
				answered[p] = true
				taps.Go(func() { p.answer(ctx, tg, seat, m) })
			}
		}
	}
}

func (p *play) answer(ctx context.Context, tg *telegram, seat int, card telegramsim.Message) {
	label := p.answers[seat]
	switch label {
	case approveLate:
		deadline := card.At.Add(briefLife)
		p.note(func(w *observations) { deadline = cmp.Or(w.deadline, deadline) })
		if label = approve; !pause(ctx, time.Until(deadline)-rand.N(40*time.Millisecond)) {
			return
		}
	case denyAfterForgery:
		button, _ := card.Button(approve)
		tg.phone(p.team, seat+1).Press(card, button.Data)
		p.note(func(w *observations) { w.forger = person(p.team, seat+1) })
		label = deny
	}
	toast, _ := tg.phone(p.team, seat).Tap(ctx, card, label) // a fault may take the toast
	p.note(func(w *observations) { w.taps = append(w.taps, tap{person(p.team, seat), label, toast}) })
}
