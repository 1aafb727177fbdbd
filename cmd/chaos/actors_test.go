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
	id       string    // as the creation was acknowledged
	created  time.Time // when that was
	deadline time.Time
	taps     []tap
	forger   string   // who pressed the button of a card that is not theirs
	told     []report // by the wait, and by a cancel
	receipt  string
	woken    time.Time // when the wait returned an outcome
	spenders []spender
	finished time.Time // when the caller had nothing more to do
	errs     []error   // replies that no fault explains
}

// A tap's toast is empty if the bot never answered it.
type tap struct {
	person, label, toast string
	card                 telegramsim.Message
	during               period
}

// A report is an outcome as a caller was told it.
type report struct {
	outcome client.Outcome
	at      time.Time
}

func (r report) String() string { return string(r.outcome) }

// A spender is a key whose consume was accepted.
type spender struct {
	key    string
	during period
}

func (s spender) String() string { return s.key }

// A failure is a consume's error, with the time of the call.
type failure struct {
	error
	during period
}

func (f failure) Unwrap() error { return f.error }

// A play is a story under way.
type play struct {
	story
	// If set, these keep its people from answering, and its caller from consuming, until they are closed.
	mayAnswer, maySpend chan struct{}
	mu                  sync.Mutex
	observations
}

func (p *play) note(change func(*observations)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.observations)
}

func (p *play) observed() observations {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.observations
}

func (p *play) fail(what string, err error) {
	p.note(func(w *observations) { w.errs = append(w.errs, fmt.Errorf("%s: %w", what, err)) })
}

// A cast is the plays that have started.
type cast struct {
	mu      sync.Mutex
	plays   []*play
	byJob   map[string]*play
	running sync.WaitGroup
}

func (c *cast) add(p *play) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plays, c.byJob[p.job()] = append(c.plays, p), p
}

func (c *cast) find(job string) *play {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byJob[job]
}

func (c *cast) all() []*play {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.plays
}

// call is the caller's part: create, wait, perhaps cancel, and try to spend it both before and after the outcome.
func (p *play) call(ctx context.Context, s *deployment) {
	defer p.note(func(w *observations) { w.finished = time.Now() })
	c := s.caller
	var created client.Confirmation
	s.creating.RLock()
	err := retryUntilReachable(ctx, func() (err error) {
		created, err = c.Create(ctx, client.Request{
			ActionType: p.action(), SlotValues: client.Slots{"job": p.job()}, Binding: p.job(), IdempotencyKey: p.key(), QR: new(false),
		})
		return err
	})
	acknowledged := time.Now()
	s.creating.RUnlock()
	if err != nil {
		p.fail("create", err)
		return
	}
	id := created.TransactionID
	p.note(func(w *observations) { w.id, w.created, w.deadline = id, acknowledged, created.ExpiresAt })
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
		w.told, w.receipt, w.woken = append(w.told, report{result.Outcome, time.Now()}), result.Receipt, time.Now()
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
			p.note(func(w *observations) { w.told = append(w.told, report{result.Outcome, time.Now()}) })
		}
		return err
	})
	if err != nil {
		p.fail("cancel", err)
	}
}

func (p *play) consume(ctx context.Context, c *client.Client, id, key string) {
	await(ctx, p.maySpend)
	began, use := time.Now(), client.Use{ActionType: p.action(), SlotValues: client.Slots{"job": p.job()}, Binding: p.job(), Key: key}
	err := retryUntilReachable(ctx, func() error { return c.Consume(ctx, id, use) })
	switch problem, _ := errors.AsType[*client.Problem](err); {
	case err == nil:
		p.note(func(w *observations) { w.spenders = append(w.spenders, spender{key, since(began)}) })
	case problem == nil || problem.Code != "already_consumed" && problem.Code != "not_confirmed":
		p.fail("consume", failure{err, since(began)})
	}
}

// await returns once a gate is open. No gate is an open one.
func await(ctx context.Context, gate <-chan struct{}) {
	if gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
		}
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

var jobName = regexp.MustCompile(`job\d{6}`)

// watch is one person's part: answer the first card of each story as its plot says. They tap once
// only, since Telegram keeps an update until the bot confirms it.
func watch(ctx context.Context, tg *telegram, team, seat int, plays *cast) {
	phone := tg.phone(team, seat)
	var taps sync.WaitGroup
	defer taps.Wait()
	answered := map[*play]bool{}
	for read := 0; pause(ctx, 100*time.Millisecond); {
		unread := phone.Messages()[read:]
		read += len(unread)
		for _, m := range unread {
			if p := plays.find(jobName.FindString(m.Text)); p != nil && p.answers[seat] != "" && len(m.Buttons) > 0 && !answered[p] {
				answered[p] = true
				taps.Go(func() { p.answer(ctx, tg, seat, m) })
			}
		}
	}
}

func (p *play) answer(ctx context.Context, tg *telegram, seat int, card telegramsim.Message) {
	await(ctx, p.mayAnswer)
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
	began := time.Now()
	toast, _ := tg.phone(p.team, seat).Tap(ctx, card, label) // a fault may take the toast
	p.note(func(w *observations) {
		w.taps = append(w.taps, tap{person(p.team, seat), label, toast, card, since(began)})
	})
}

func (p *play) isCard(m telegramsim.Message) bool { return jobName.FindString(m.Text) == p.job() }
