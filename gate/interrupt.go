package gate

import (
	"context"
	"fmt"
)

// interruptible returns when work does or as soon as ctx ends, so that a hook obeys SIGTERM even
// in the middle of a huge folder or on a file system that hangs. Abandoned work must
// change nothing that its caller can see.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		defer func() {
			if cause := recover(); cause != nil {
				r.err = fmt.Errorf("the gate has a bug, please report it: %v", cause)
			}
			done <- r
		}()
		r.value, r.err = work()
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
