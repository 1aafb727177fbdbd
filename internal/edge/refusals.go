package edge

import (
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// A Limit names why a caller was refused, in the metrics and the log.
type Limit string

const (
	limitConnections    Limit = "connections"
	limitAddress        Limit = "address_connections"
	limitWaiters        Limit = "waiters"
	limitAddressWaiters Limit = "address_waiters"
	limitClientWaiters  Limit = "client_waiters"
)

type refusalCount struct {
	total atomic.Int64
	log   rate.Sometimes
}

func newRefusalCounts() map[Limit]*refusalCount {
	all := map[Limit]*refusalCount{}
	for _, limit := range []Limit{limitConnections, limitAddress, limitWaiters, limitAddressWaiters, limitClientWaiters} {
		all[limit] = &refusalCount{log: rate.Sometimes{Interval: time.Minute}}
	}
	return all
}

// countRefusal also logs the refusal with the attributes in who, at most once a minute for each limit.
func (c *Connections) countRefusal(limit Limit, who ...any) {
	count := c.refusals[limit]
	total := count.total.Add(1)
	count.log.Do(func() {
		c.limits.Log.With(who...).Warn("refusing callers at a limit on connections", "limit", limit, "max_connections", c.limits.Max, "refused_so_far", total)
	})
}

// Usage is how full a listener is, and how many callers each limit has refused.
type Usage struct {
	Max, Open, Waiting int
	Refused            map[Limit]int64
}

// Usage has an entry for every limit, even one that has refused nobody.
func (c *Connections) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	u := Usage{Max: c.limits.Max, Open: c.open, Waiting: c.waiting, Refused: map[Limit]int64{}}
	for limit, count := range c.refusals {
		u.Refused[limit] = count.total.Load()
	}
	return u
}
