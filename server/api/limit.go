package api

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A limiter gives each client so many calls a minute, which it may spend at once.
// It counts on this replica only.
type limiter struct {
	perMinute int // 0 for no limit

	mu      sync.Mutex
	buckets map[string]*rate.Limiter // never emptied, so strangers must not choose the keys
}

func newLimiter(perMinute int) *limiter {
	return &limiter{perMinute: perMinute, buckets: map[string]*rate.Limiter{}}
}

// take spends one call and returns 0, or spends nothing and returns how long until there is one.
func (l *limiter) take(credential string) time.Duration {
	if l.perMinute <= 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[credential]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
		l.buckets[credential] = bucket
	}
	now := time.Now()
	reservation := bucket.ReserveN(now, 1)
	delay := reservation.DelayFrom(now)
	if delay > 0 {
		reservation.CancelAt(now)
	}
	return delay
}
