package approval

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// changesChannel carries the id of each transaction that changes.
const changesChannel = "assent_changes"

// waiters wakes this replica's callers when their transactions change on any replica.
// A wake-up only means "read again".
type waiters struct {
	mu   sync.Mutex
	byID map[string][]chan struct{}

	released chan struct{}
	release  func()
}

func newWaiters() *waiters {
	w := &waiters{byID: map[string][]chan struct{}{}, released: make(chan struct{})}
	w.release = sync.OnceFunc(func() { close(w.released) })
	return w
}

func (w *waiters) subscribe(id string) (changed <-chan struct{}, stop func()) {
	ch := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byID[id] = append(w.byID[id], ch)
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byID[id] = slices.DeleteFunc(w.byID[id], func(other chan struct{}) bool { return other == ch })
		if len(w.byID[id]) == 0 {
			delete(w.byID, id)
		}
	}
}

func (w *waiters) wake(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	nudge(w.byID[id])
}

func (w *waiters) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, subscribers := range w.byID {
		nudge(subscribers)
	}
}

func nudge(subscribers []chan struct{}) {
	for _, ch := range subscribers {
		select {
		case ch <- struct{}{}:
		default:
		}
	}
}

// listen passes notifications to the waiters, on a connection of its own, until that fails.
func (s *Service) listen(ctx context.Context) error {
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
		if err := s.hearOne(ctx, conn); err != nil {
			return err
		}
	}
}

// hearOne waits for a notification. After a silence it checks that the connection still lives.
func (s *Service) hearOne(ctx context.Context, conn *pgx.Conn) error {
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
