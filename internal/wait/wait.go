// Package wait waits for a time, a condition or a change, and stops waiting when a context ends.
package wait

import (
	"context"
	"sync"
	"time"
)

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Poll repeats check, with a pause in between, until it is done or fails.
func Poll(ctx context.Context, pause time.Duration, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if !Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

// A Signal tells any number of goroutines that some state has changed. Its zero value is ready to use.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that the next Notify closes. Take it before reading the state, so that no change is missed.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Notify wakes all that are waiting.
func (s *Signal) Notify() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Until returns once done reports true, asking it again after every change.
func (s *Signal) Until(ctx context.Context, done func() bool) error {
	for changed := s.Next(); !done(); changed = s.Next() {
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
