package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts = 4
	retryWindow = 5 * time.Second // no attempt starts later than this after the first
	firstPause  = 200 * time.Millisecond
	longPause   = 3 * time.Second
)

// retry makes the call until it succeeds, fails for good, or has had its attempts. A Retry-After
// beyond the window ends it at once.
func (c *Client) retry(ctx context.Context, k call) (reply, error) {
	end := time.Now().Add(retryWindow)
	for attempt := 1; ; attempt++ {
		r, err := c.try(ctx, k)
		if err == nil {
			return r, nil
		}
		if ctx.Err() != nil {
			return reply{}, interrupted(ctx, err)
		}
		pause := r.pause(attempt)
		if !passing(err) || attempt == maxAttempts || pause > time.Until(end) {
			return reply{}, err
		}
		if !sleep(ctx, pause) {
			return reply{}, interrupted(ctx, err)
		}
	}
}

// passing reports whether the same call may succeed later.
func passing(err error) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && (p.Code == codeUnreachable || p.Status >= 500 ||
		p.Status == http.StatusTooManyRequests || p.Status == http.StatusRequestTimeout)
}

// pause is how long to wait after so many failures in a row, of which r is the last. It is
// jittered, so that callers who lost the host together do not return together.
func (r reply) pause(failures int) time.Duration {
	backoff := min(firstPause<<min(failures-1, 8), longPause)
	return max(backoff/2+rand.N(backoff/2), r.retryAfter())
}

func (r reply) retryAfter() time.Duration {
	value := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// interrupted is ctx's error. It mentions the last failure, if any, without being one.
func interrupted(ctx context.Context, last error) error {
	if last == nil || errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%w; last failure: %s", ctx.Err(), last.Error())
}
