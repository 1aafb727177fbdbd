package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"assent/approval/client"
)

const (
	longestWait = HookTimeout - 10*time.Minute
	// outageGrace is how long past a deadline the host may be unreachable before the wait is given up.
	outageGrace = time.Minute
	// withdrawWithin is short, because a harness that has sent SIGTERM soon sends SIGKILL.
	withdrawWithin = 2 * time.Second
)

// An attempt is one request for approval, from its creation to its use.
type attempt struct {
	*pendingCall
	host      *client.Client
	ask       Ask
	use       client.Use
	resumed   bool // its transaction is an earlier call's
	confirmed client.Result
}

// errUnusable means that an earlier call's approval cannot be used for this one.
var errUnusable = errors.New("an earlier approval of this call can no longer be used")

func (g *Gate) approveAll(ctx context.Context, rules client.GateRules, asks []Ask) (Verdict, error) {
	results, err := g.obtain(ctx, rules, asks)
	if err != nil {
		return Verdict{}, err
	}
	for _, ask := range asks {
		if ask.marker != "" {
			_ = g.leaveMarker(pushApproval{ask.marker, time.Now()}) // without it, a person is only asked twice
		}
	}
	return confirmedBy(results), nil
}

// obtain returns the results only if every ask was confirmed and then consumed. Nothing is consumed until
// all are confirmed.
func (g *Gate) obtain(ctx context.Context, rules client.GateRules, asks []Ask) ([]client.Result, error) {
	if results, err := g.tryToObtain(ctx, rules, asks); !errors.Is(err, errUnusable) {
		return results, err
	}
	return g.tryToObtain(ctx, rules, asks)
}

func (g *Gate) tryToObtain(ctx context.Context, rules client.GateRules, asks []Ask) (results []client.Result, err error) {
	var attempts []*attempt
	defer func() { wrapUp(ctx, attempts, err) }()
	for _, ask := range asks {
		a, err := g.claim(rules, ask)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
	}
	for _, a := range attempts {
		if err := a.start(ctx); err != nil {
			return nil, err
		}
	}
	group, waiting := errgroup.WithContext(ctx)
	for _, a := range attempts {
		group.Go(func() error { return a.await(waiting) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, ask := range asks {
		if ask.recheck != nil {
			if err := ask.recheck(ctx); err != nil {
				return nil, err
			}
		}
	}
	for _, a := range attempts {
		if err := a.consume(ctx); err != nil {
			return nil, err
		}
		results = append(results, a.confirmed)
	}
	return results, ctx.Err()
}

// wrapUp leaves the questions open if a repeat of the call can go on with them, and otherwise withdraws them.
func wrapUp(ctx context.Context, attempts []*attempt, err error) {
	keep := ctx.Err() == nil && resumable(err) || errors.Is(context.Cause(ctx), ErrCutOff)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawWithin)
	defer cancel()
	for _, a := range attempts {
		if !keep {
			if err != nil && a.TransactionID != "" {
				_, _ = a.host.Cancel(ctx, a.TransactionID) // failing that, it expires
			}
			a.discard()
		}
		a.release()
	}
}

func resumable(err error) bool {
	_, scan := errors.AsType[*notReached](err)
	_, waiting := errors.AsType[*stillWaiting](err)
	return scan || waiting || errors.Is(err, errWaitedEnough) || hasCode(err, "host_unreachable", "host_busy", "store_unavailable")
}

func hasCode(err error, codes ...string) bool {
	p, ok := errors.AsType[*client.Problem](err)
	return ok && slices.Contains(codes, p.Code)
}

func (g *Gate) claim(rules client.GateRules, ask Ask) (a *attempt, err error) {
	a = &attempt{ask: ask}
	if a.host, err = g.Client(); err != nil {
		return nil, err
	}
	if a.use, err = ask.use(rules); err != nil {
		return nil, err
	}
	text, err := json.Marshal(a.use)
	if err != nil {
		return nil, err
	}
	request := hash(g.cachePath(), ask.requester, string(text))
	if a.pendingCall, err = g.claimPending(request, ask.awaitsLock); err != nil {
		return nil, err
	}
	a.Request, a.Session = request, ask.Session
	return a, nil
}

// start resumes an earlier attempt's transaction unless it has expired or failed, and otherwise creates one.
// A denial that came while no hook was waiting is reported, once.
func (a *attempt) start(ctx context.Context) error {
	if a.TransactionID != "" {
		earlier, err := a.host.Result(ctx, a.TransactionID)
		if err != nil && !hasCode(err, "transaction_not_found") {
			return err
		}
		if a.resumed = err == nil && earlier.Outcome != client.Expired && earlier.Outcome != client.Failed; a.resumed {
			return nil
		}
		a.TransactionID, a.IdempotencyKey, a.Shown = "", "", 0
	}
	return a.create(ctx)
}

// create saves its key before it calls, so that a hook killed in between is not asked about twice.
func (a *attempt) create(ctx context.Context) error {
	if a.IdempotencyKey == "" {
		a.IdempotencyKey, a.ExpiresAt = rand.Text(), time.Now()
	}
	if err := errors.Join(ctx.Err(), a.save()); err != nil {
		return err
	}
	// An interrupt must not lose the id of a transaction that then could not be withdrawn.
	created, err := a.host.Create(context.WithoutCancel(ctx), client.Request{
		ActionType: a.use.ActionType, SlotValues: a.use.SlotValues, Binding: a.use.Binding, IdempotencyKey: a.IdempotencyKey,
		Requester: a.ask.requester, AcceptChanges: a.ask.Lowerable != "", QR: new(false),
	})
	if err != nil {
		return err
	}
	a.TransactionID, a.Question, a.ExpiresAt = created.TransactionID, created.Question, created.ExpiresAt
	return a.save()
}

// await returns nil once the transaction is confirmed. It stops early, once for each step, when
// nobody has a card, so that the link can be shown, or the caller learns who is away.
func (a *attempt) await(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	limit := time.AfterFunc(min(max(time.Until(a.ExpiresAt), 0)+outageGrace, longestWait), func() { stop(errWaitedEnough) })
	defer limit.Stop()
	pause := time.AfterFunc(HookTimeout, func() { stop(&stillWaiting{&a.Step}) })
	defer pause.Stop()
	result, err := a.host.Wait(ctx, a.TransactionID, func(r client.Result) {
		if r.Step == nil || ctx.Err() != nil {
			return
		}
		if a.ask.OnStep != nil {
			a.ask.OnStep(*r.Step)
		}
		if a.Step = *r.Step; a.ask.progress != nil {
			a.ask.progress(a.Question, r)
		} else if !a.Step.Pushed && a.Shown != a.Step.Index {
			a.Shown = a.Step.Index
			stop(&notReached{transaction: a.TransactionID, step: a.Step, typed: a.ask.Typed})
		}
		if !a.ask.waitUntil.IsZero() { // not before the host's first reply, which may already be the answer
			pause.Reset(time.Until(a.ask.waitUntil))
		}
		_ = a.save() // a failure only means a stale status line, or one more refusal
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case result.Outcome != client.Confirmed:
		return &notConfirmed{result, a.Step}
	}
	if err := a.ask.admit(result); err != nil {
		return err
	}
	if a.confirmed = result; a.ask.progress != nil {
		a.ask.progress(a.Question, result)
	}
	return nil
}

// consume leaves the key to the client, which makes a random one that is never saved.
func (a *attempt) consume(ctx context.Context) error {
	use := a.use
	use.SlotValues = a.confirmed.Changes.Apply(use.SlotValues)
	err := a.host.Consume(ctx, a.TransactionID, use)
	if a.resumed && hasCode(err, "already_consumed", "approval_stale", "binding_mismatch") {
		return errUnusable
	}
	return err
}
