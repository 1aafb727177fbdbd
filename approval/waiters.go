package approval

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// changesChannel carries a notice of each transaction that changes: its id, and endedMark if it is over.
const (
	changesChannel = "assent_changes"
	endedMark      = " ended"
)

func notice(id string, pending bool) string {
	if pending {
		return id
	}
	return id + endedMark
}

// waiters wakes this replica's waiting clients when their transactions change on any replica.
type waiters struct {
	mu   sync.Mutex
	byID map[string][]*waiter

	released chan struct{} // closed at shutdown
}

// A waiter is one waiting request. A wake-up only means "read again".
type waiter struct {
	everyChange bool // or else only an ending wakes it
	woken       chan struct{}
}

func newWaiters() *waiters {
	return &waiters{byID: map[string][]*waiter{}, released: make(chan struct{})}
}

func (w *waiters) subscribe(id string, everyChange bool) *waiter {
	one := &waiter{everyChange: everyChange, woken: make(chan struct{}, 1)}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byID[id] = append(w.byID[id], one)
	return one
}

func (w *waiters) unsubscribe(id string, one *waiter) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byID[id] = slices.DeleteFunc(w.byID[id], func(other *waiter) bool { return other == one })
	if len(w.byID[id]) == 0 {
		delete(w.byID, id)
	}
}

func (w *waiters) wake(notice string) {
	id, ended := strings.CutSuffix(notice, endedMark)
	w.mu.Lock()
	defer w.mu.Unlock()
	wakeEach(w.byID[id], ended)
}

func (w *waiters) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, subscribers := range w.byID {
		wakeEach(subscribers, true)
	}
}

func wakeEach(subscribers []*waiter, mayHaveEnded bool) {
	for _, one := range subscribers {
		if mayHaveEnded || one.everyChange {
			select {
			case one.woken <- struct{}{}:
			default:
			}
		}
	}
}

// listen passes notifications to the waiters, on a connection of its own, until that fails.
func (s *store) listen(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.db.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if _, err := conn.Exec(ctx, `LISTEN `+changesChannel); err != nil {
		return err
	}
	s.waiters.wakeAll() // anything may have changed while nobody listened
	for {
		if err := s.receiveOne(ctx, conn); err != nil {
			return err
		}
	}
}

// receiveOne waits for a notification. After a silence it checks that the connection still lives.
func (s *store) receiveOne(ctx context.Context, conn *pgx.Conn) error {
	const silence = 15 * time.Second
	quiet, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	note, err := conn.WaitForNotification(quiet)
	if err == nil {
		s.waiters.wake(note.Payload)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	probe, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	return conn.Ping(probe)
}
