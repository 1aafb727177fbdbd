package approval

import (
	"context"
	"errors"
	"slices"
	"sync"

	"assent/approval/client"
	"assent/approval/identity"
)

const maxIntake = 64

// An arrival is a request on its way through its client's lane.
type arrival struct {
	caller  identity.Credential
	request client.Request

	done    chan struct{} // closed once what follows is final
	reply   client.Confirmation
	refusal error
}

// A lane lets one client create in one database transaction at a time, and what arrives meanwhile
// shares the next. So a burst costs few commits, and a noisy client takes one connection of the pool.
// Nothing is held back to wait for company, and nothing is acknowledged before its commit.
type lane struct {
	turn chan struct{} // full while an intake is under way

	mu      sync.Mutex
	waiting []*arrival
}

// An intakeFunc answers the first n of some arrivals, or fails them all.
type intakeFunc func(context.Context, []*arrival) (n int, err error)

// lanes is never emptied. Its keys are clients that have authenticated.
type lanes struct {
	mu       sync.Mutex
	byClient map[string]*lane
}

func (all *lanes) of(name string) *lane {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byClient[name] == nil {
		all.byClient[name] = &lane{turn: make(chan struct{}, 1)}
	}
	return all.byClient[name]
}

// pass returns once some caller's intake has answered a. If ctx ends first, a may still be created.
func (l *lane) pass(ctx context.Context, a *arrival, take intakeFunc) error {
	a.done = make(chan struct{})
	l.edit(func() { l.waiting = append(l.waiting, a) })
	for {
		select {
		case <-a.done:
			return a.refusal
		case <-ctx.Done():
			l.leave(a)
			return ctx.Err()
		case l.turn <- struct{}{}:
			l.lead(ctx, a, take)
		}
	}
}

// lead runs one intake, unless the last one has answered own. It works for others too, so it keeps
// to its caller's deadline but does not stop when that caller hangs up.
func (l *lane) lead(ctx context.Context, own *arrival, take intakeFunc) {
	defer func() { <-l.turn }()
	var arrivals []*arrival
	l.edit(func() {
		if slices.Contains(l.waiting, own) {
			arrivals = slices.Clone(l.waiting[:min(len(l.waiting), maxIntake)])
		}
	})
	if len(arrivals) == 0 {
		return
	}
	deadline, bounded := ctx.Deadline()
	if ctx = context.WithoutCancel(ctx); bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	n, err := 0, errors.New("a request that arrived with this one made the host panic")
	defer func() { l.finish(arrivals, n, err) }()
	n, err = take(ctx, arrivals)
}

func (l *lane) finish(arrivals []*arrival, n int, err error) {
	if err == nil {
		arrivals = arrivals[:n]
	}
	l.leave(arrivals...)
	for _, a := range arrivals {
		if err != nil {
			a.refusal = err
		}
		close(a.done)
	}
}

func (l *lane) leave(gone ...*arrival) {
	l.edit(func() {
		l.waiting = slices.DeleteFunc(l.waiting, func(a *arrival) bool { return slices.Contains(gone, a) })
	})
}

func (l *lane) edit(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}
