package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

const (
	pollTimeout     = 50 * time.Second // under the minute that common proxies allow
	minPollInterval = time.Second      // the least time between polls that bring no news
)

// Wait returns the transaction's final result. It goes on through outages and restarts of the host
// until ctx ends, and with an error it returns no outcome: not even a deadline long past is
// reported as [Expired] unless the host says so.
//
// If progress is not nil, Wait calls it with the pending transaction at first and after each change.
func (c *Client) Wait(ctx context.Context, id string, progress func(Result)) (Result, error) {
	var last Result
	for {
		start := time.Now()
		result, err := c.next(ctx, id, last, progress != nil)
		if err != nil || result.Outcome != Pending {
			return result, err
		}
		if last.Outcome == "" || result.Revision != last.Revision {
			if progress != nil {
				progress(result)
			}
		} else if !sleep(ctx, minPollInterval-time.Since(start)) {
			return Result{}, ctx.Err()
		}
		last = result
	}
}

// next polls until the host gives a result or a permanent error. Once the host has answered at this address, next uses
// long polls, which return when the transaction ends or, with everyChange, when it is newer than last.
func (c *Client) next(ctx context.Context, id string, last Result, everyChange bool) (Result, error) {
	k := apiCall{method: http.MethodGet, path: route(id, "result")}
	seen := last.Outcome != "" || c.reached.Load() && !everyChange
	if seen {
		k.longPoll = pollTimeout
		k.path += fmt.Sprintf("?wait=%d", pollTimeout/time.Second)
		if everyChange {
			k.path += fmt.Sprintf("&after=%d", last.Revision)
		}
	}
	var failure error
	for failures := 1; ; failures++ {
		r, err := c.try(ctx, k)
		result, err := decodeResult(r, err)
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil:
			return Result{}, interrupted(ctx, failure)
		case !isTransient(err) && (!seen || !fromProxy(err)):
			return Result{}, err
		}
		failure = err
		if !sleep(ctx, r.backoff(failures)) {
			return Result{}, interrupted(ctx, failure)
		}
	}
}

// fromProxy reports whether a reply came from something other than the host. If the host has answered at this address
// before, that is a proxy's error page during a restart, whatever its status.
func fromProxy(err error) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Code == codeUnexpected
}
