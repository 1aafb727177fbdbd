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
	maxAttempts  = 4
	retryWindow  = 5 * time.Second // no attempt starts later than this after the first
	firstBackoff = 200 * time.Millisecond
	maxBackoff   = 3 * time.Second
)

// retry repeats the call until it succeeds, fails permanently, or runs out of attempts. A Retry-After beyond
// retryWindow ends it at once.
func (c *Client) retry(ctx context.Context, k apiCall) (reply, error) {
	end := time.Now().Add(retryWindow)
	for attempt := 1; ; attempt++ {
		r, err := c.try(ctx, k)
		if err == nil {
			return r, nil
		}
		if ctx.Err() != nil {
			return reply{}, interrupted(ctx, err)
		}
		pause := r.backoff(attempt)
		if !isTransient(err) || attempt == maxAttempts || pause > time.Until(end) {
			return reply{}, err
		}
		if !sleep(ctx, pause) {
			return reply{}, interrupted(ctx, err)
		}
	}
}

// isTransient reports whether the same call may succeed later.
func isTransient(err error) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && (p.Code == codeUnreachable || p.Status >= 500 ||
		p.Status == http.StatusTooManyRequests || p.Status == http.StatusRequestTimeout)
}

// backoff returns the backoff after a number of consecutive failures, of which r is the last. It is jittered, so that
// callers do not all retry at the same moment.
func (r reply) backoff(failures int) time.Duration {
	backoff := min(firstBackoff<<min(failures-1, 8), maxBackoff)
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

// interrupted returns ctx's error. It mentions the last failure, if any, but does not wrap it.
func interrupted(ctx context.Context, last error) error {
	if last == nil || errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%w; last failure: %s", ctx.Err(), last.Error())
}
