package githook

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"assent/gate"
	"assent/internal/wait"
)

const (
	heartbeatInterval = 100 * time.Millisecond
	// maxMissedHeartbeats is how many heartbeats in a row may stay unread before the pusher counts as disconnected.
	maxMissedHeartbeats = 10
)

// A Connection carries a server hook's output to the pusher, and detects a disconnect by sending heartbeats. Git does not
// stop a hook whose pusher has disconnected; it only stops reading from it.
type Connection struct {
	out *os.File

	mu            sync.Mutex
	lastHeartbeat time.Time
}

// Watch returns a context that ends, with the cause [gate.ErrCutOff], when parent does or the pusher is gone.
func Watch(parent context.Context, out *os.File) (_ context.Context, _ *Connection, stop func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	connected, stop := signal.NotifyContext(parent, syscall.SIGHUP, syscall.SIGPIPE)
	c := &Connection{out: out}
	go func() {
		c.heartbeatUntilGone(connected)
		cancel(gate.ErrCutOff)
	}()
	return ctx, c, stop
}

func (c *Connection) heartbeatUntilGone(ctx context.Context) {
	for missed := 0; missed < maxMissedHeartbeats; {
		if !wait.Sleep(ctx, heartbeatInterval) {
			return
		}
		if unread(c.out) {
			missed++
			continue
		}
		if missed = 0; c.heartbeat() != nil {
			return
		}
	}
}

// heartbeat sends a NUL byte as a heartbeat. The pusher's git does not print it.
func (c *Connection) heartbeat() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastHeartbeat = time.Now()
	_, err := c.out.Write([]byte{0})
	return err
}

// Write waits until the last heartbeat has been read, because git drops whatever follows a NUL in the same packet.
func (c *Connection) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	time.Sleep(heartbeatInterval/2 - time.Since(c.lastHeartbeat))
	for unread(c.out) && time.Since(c.lastHeartbeat) < maxMissedHeartbeats*heartbeatInterval {
		time.Sleep(time.Millisecond)
	}
	return c.out.Write(text)
}
