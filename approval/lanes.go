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
	// maxShared lets one shared intake be prepared while another waits for the disk.
	maxShared = 2
	maxAlone  = 4
	maxIntake = 8
)

// An arrival is a request, and what became of it.
type arrival struct {
	request client.Request

	done  chan struct{} // closed once a lane has made what follows final
	reply client.Confirmation
	err   error
}

// A lane lets one caller create in only a few database transactions at a time, and what arrives
// meanwhile shares the next. So a burst costs few commits, and a noisy client cannot take the pool.
// Nothing is held back to wait for company, and nothing is acknowledged before its commit.
type lane struct {
	// take answers arrivals in one database transaction, or fails them all.
	take  func(ctx context.Context, shared bool, arrivals ...*arrival) error
	alone chan struct{} // holds one for each intake of a single request

	mu      sync.Mutex
	waiting []*arrival
	workers int
}

// lanes is never emptied. Its keys come from the host's own tokens.
type lanes struct {
	mu       sync.Mutex
	byCaller map[identity.Credential]*lane
}

func (s *Service) laneOf(caller identity.Credential) *lane {
	s.lanes.mu.Lock()
	defer s.lanes.mu.Unlock()
	if s.lanes.byCaller[caller] == nil {
		s.lanes.byCaller[caller] = &lane{
			alone: make(chan struct{}, maxAlone),
			take: func(ctx context.Context, shared bool, arrivals ...*arrival) error {
				return s.takeIn(ctx, &intake{caller: caller, shared: shared}, arrivals)
			},
		}
	}
	return s.lanes.byCaller[caller]
}

// passAlone gives a request a database transaction of its own, which ends with ctx.
func (l *lane) passAlone(ctx context.Context, r client.Request) (client.Confirmation, error) {
	select {
	case l.alone <- struct{}{}:
		defer func() { <-l.alone }()
	case <-ctx.Done():
		return client.Confirmation{}, ctx.Err()
	}
	a := &arrival{request: r}
	if err := l.take(ctx, false, a); err != nil {
		return client.Confirmation{}, err
	}
	return a.reply, a.err
}

// passShared returns once a shared intake has answered. If ctx ends during that, the request may
// still be created.
func (l *lane) passShared(ctx context.Context, r client.Request) (client.Confirmation, error) {
	a := &arrival{request: r, done: make(chan struct{})}
	l.join(a)
	select {
	case <-a.done:
		return a.reply, a.err
	case <-ctx.Done():
		l.leave(a)
		return client.Confirmation{}, ctx.Err()
	}
}

func (l *lane) join(a *arrival) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, a)
	if l.workers < maxShared {
		l.workers++
		go l.work()
	}
}

func (l *lane) leave(a *arrival) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = slices.DeleteFunc(l.waiting, func(other *arrival) bool { return other == a })
}

func (l *lane) work() {
	for arrivals := l.next(); len(arrivals) > 0; arrivals = l.next() {
		err := l.try(arrivals)
		for _, a := range arrivals {
			if err != nil {
				a.reply, a.err = client.Confirmation{}, err
			}
			close(a.done)
		}
	}
}

// next takes the arrivals of one intake. With none it retires the worker.
func (l *lane) next() []*arrival {
	l.mu.Lock()
	defer l.mu.Unlock()
	arrivals := slices.Clone(l.waiting[:min(len(l.waiting), maxIntake)])
	l.waiting = slices.Delete(l.waiting, 0, len(arrivals))
	if len(arrivals) == 0 {
		l.workers--
	}
	return arrivals
}

// try works for many callers, so it does not stop when one hangs up.
func (l *lane) try(arrivals []*arrival) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return l.take(ctx, true, arrivals...)
}
