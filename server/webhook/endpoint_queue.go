package webhook

import (
	"errors"
	"sync"
	"time"
)

const (
	// maxInFlight is how many requests one replica has in flight to one endpoint.
	maxInFlight = 4
	// stallAfter is how long a full queue may go without progress before workers stop waiting in it.
	stallAfter = 200 * time.Millisecond
)

// retryLater is the error of an endpoint that accepts no request for at least this long.
type retryLater time.Duration

func (retryLater) Error() string { return "the endpoint is busy, or asked for a pause" }

// An endpointQueue keeps an endpoint that hangs from occupying the workers that the others need.
type endpointQueue struct {
	slots chan struct{}

	mu        sync.Mutex
	lastStart time.Time // when a request last began
	resumes   time.Time // from Retry-After
	failing   bool
}

func (s *Sender) queueOf(endpoint string) *endpointQueue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues[endpoint] == nil {
		s.queues[endpoint] = &endpointQueue{slots: make(chan struct{}, maxInFlight)}
	}
	return s.queues[endpoint]
}

// enter takes a slot, or returns a [retryLater] within stallAfter.
func (q *endpointQueue) enter() error {
	q.mu.Lock()
	pause, stalls := time.Until(q.resumes), q.lastStart.Add(stallAfter)
	q.mu.Unlock()
	if pause > 0 {
		return retryLater(pause)
	}
	select {
	case q.slots <- struct{}{}:
	case <-time.After(max(time.Until(stalls), time.Millisecond)):
		return retryLater(time.Second)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.lastStart = time.Now()
	return nil
}

// leave frees a slot, and reports whether the endpoint has just started or stopped failing.
func (q *endpointQueue) leave(result error) (changed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	<-q.slots
	if pause, ok := errors.AsType[retryLater](result); ok {
		q.resumes = time.Now().Add(time.Duration(pause))
	}
	changed, q.failing = q.failing != (result != nil), result != nil
	return changed
}
