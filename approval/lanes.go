package approval

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"assent/approval/client"
	"assent/approval/identity"
)

const (
	// laneWidth lets one intake be prepared while another waits for the disk.
	laneWidth = 2
	maxIntake = 64
)

// An arrival is a request on its way through its client's lane.
type arrival struct {
	caller  identity.Credential
	request client.Request

	done  chan struct{} // closed once what follows is final
	reply client.Confirmation
	err   error
}

// lanes lets each client create in only a few database transactions at a time, and what arrives
// meanwhile shares the next. So a burst costs few commits, and a noisy client cannot take the pool.
// Nothing is held back to wait for company, and nothing is acknowledged before its commit.
type lanes struct {
	// take answers the first n of some arrivals, or fails them all.
	take func(context.Context, []*arrival) (n int, err error)

	mu           sync.Mutex
	byCredential map[string]*lane
}

type lane struct {
	waiting []*arrival
	workers int
}

// pass returns once an intake has answered a. If ctx ends first, a may still be created.
func (all *lanes) pass(ctx context.Context, a *arrival) error {
	a.done = make(chan struct{})
	l := all.join(a)
	select {
	case <-a.done:
		return a.err
	case <-ctx.Done():
		all.mu.Lock()
		defer all.mu.Unlock()
		l.waiting = slices.DeleteFunc(l.waiting, func(other *arrival) bool { return other == a })
		return ctx.Err()
	}
}

func (all *lanes) join(a *arrival) *lane {
	all.mu.Lock()
	defer all.mu.Unlock()
	id := a.caller.ID
	l := all.byCredential[id]
	if l == nil {
		l = new(lane)
		all.byCredential[id] = l
	}
	if l.waiting = append(l.waiting, a); l.workers < laneWidth {
		l.workers++
		go all.work(id, l)
	}
	return l
}

func (all *lanes) work(id string, l *lane) {
	for left := all.next(id, l, nil); len(left) > 0; left = all.next(id, l, left) {
		n, err := all.try(left)
		if err != nil {
			n = len(left)
		}
		for _, a := range left[:n] {
			if err != nil {
				a.err = err
			}
			close(a.done)
		}
		left = left[n:]
	}
}

// next adds waiting arrivals to those that a worker has left. With none it retires the worker.
func (all *lanes) next(id string, l *lane, left []*arrival) []*arrival {
	all.mu.Lock()
	defer all.mu.Unlock()
	n := min(len(l.waiting), maxIntake-len(left))
	left, l.waiting = slices.Concat(left, l.waiting[:n]), l.waiting[n:]
	if len(left) == 0 {
		if l.workers--; l.workers == 0 {
			delete(all.byCredential, id)
		}
	}
	return left
}

// try works for many callers, so it does not stop when one hangs up.
func (all *lanes) try(arrivals []*arrival) (n int, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return all.take(ctx, arrivals)
}
