package webhook

import (
	"errors"
	"sync"
	"time"
)

const (
	// laneWidth is how many requests one replica has in flight to one endpoint.
	laneWidth = 4
	// stallAfter is how long a full lane may stand still before workers stop queueing for it.
	stallAfter = 200 * time.Millisecond
)

// putOff is the error of an endpoint that can take nothing for at least this long.
type putOff time.Duration

func (putOff) Error() string { return "the endpoint is busy, or asked for a pause" }

// A lane keeps an endpoint that hangs from occupying the workers that the others need.
type lane struct {
	slots chan struct{}

	mu      sync.Mutex
	moved   time.Time // when a request last began
	resumes time.Time // from Retry-After
	failing bool
}

func (s *Sender) lane(endpoint string) *lane {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lanes[endpoint] == nil {
		s.lanes[endpoint] = &lane{slots: make(chan struct{}, laneWidth)}
	}
	return s.lanes[endpoint]
}

// enter takes a slot, or returns a [putOff] within stallAfter.
func (l *lane) enter() error {
	l.mu.Lock()
	pause, stalls := time.Until(l.resumes), l.moved.Add(stallAfter)
	l.mu.Unlock()
	if pause > 0 {
		return putOff(pause)
	}
	select {
	case l.slots <- struct{}{}:
	case <-time.After(max(time.Until(stalls), time.Millisecond)):
		return putOff(time.Second)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.moved = time.Now()
	return nil
}

// leave frees a slot, and reports whether the endpoint has just begun or ceased to fail.
func (l *lane) leave(result error) (changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	<-l.slots
	if pause, ok := errors.AsType[putOff](result); ok {
		l.resumes = time.Now().Add(time.Duration(pause))
	}
	changed, l.failing = l.failing != (result != nil), result != nil
	return changed
}
