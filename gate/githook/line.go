package githook

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"assent/gate"
)

const (
	beatEvery = 100 * time.Millisecond
	// missedBeats is how many beats in a row may lie unread before the pusher counts as gone.
	missedBeats = 10
)

// A Line carries a server hook's output to the pusher, and notices when they are gone. Git does
// not end a hook whose pusher is cut off; it only stops reading from it.
type Line struct {
	out *os.File

	mu       sync.Mutex
	lastBeat time.Time
}

// Watch returns a context that ends, with the cause [gate.ErrCutOff], when parent does or the pusher is gone.
func Watch(parent context.Context, out *os.File) (_ context.Context, _ *Line, stop func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	connected, stop := signal.NotifyContext(parent, syscall.SIGHUP, syscall.SIGPIPE)
	l := &Line{out: out}
	go func() {
		l.beatUntilGone(connected)
		cancel(gate.ErrCutOff)
	}()
	return ctx, l, stop
}

func (l *Line) beatUntilGone(ctx context.Context) {
	for missed := 0; missed < missedBeats; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(beatEvery):
		}
		if unread(l.out) {
			missed++
			continue
		}
		if missed = 0; l.beat() != nil {
			return
		}
	}
}

// beat sends a NUL, of which the pusher's git prints nothing.
func (l *Line) beat() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastBeat = time.Now()
	_, err := l.out.Write([]byte{0})
	return err
}

// Write lets a beat get ahead first, because git drops whatever follows a NUL in the same packet.
func (l *Line) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	time.Sleep(beatEvery/2 - time.Since(l.lastBeat))
	for unread(l.out) && time.Since(l.lastBeat) < missedBeats*beatEvery {
		time.Sleep(time.Millisecond)
	}
	return l.out.Write(text)
}
