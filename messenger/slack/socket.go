package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"assent/internal/wait"
	"assent/messenger"
)

const (
	pingEvery   = 10 * time.Second
	readTimeout = 3 * pingEvery // a socket that is silent for this long counts as dead
	maxEnvelope = 1 << 20
	// maxInFlight limits the envelopes being handled at once. The rest wait in the socket.
	maxInFlight = 64
)

// errRefresh is Slack's routine request, every few hours, for a new socket.
var errRefresh = errors.New("a new socket is due")

// A socket is one Socket Mode connection. It replaces the library's client, which queues
// acknowledgements across connections and cannot tell an idle socket from a broken one.
type socket struct {
	*App
	conn    *websocket.Conn
	writing sync.Mutex
	working sync.WaitGroup
	slots   chan struct{}
	// latest has a channel for each user, which is closed once their latest interaction is handled.
	latest map[string]chan struct{}
}

type envelope struct {
	Type    string          `json:"type"`
	ID      string          `json:"envelope_id"`
	Reason  string          `json:"reason"`
	Payload json.RawMessage `json:"payload"`
}

func (a *App) dial(ctx context.Context) (*socket, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	address, err := a.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	conn, _, err := websocket.DefaultDialer.DialContext(ctx, address, nil) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, fmt.Errorf("open Slack's socket: %w", a.redact(err))
	}
	conn.SetReadLimit(maxEnvelope)
	return &socket{App: a, conn: conn, slots: make(chan struct{}, maxInFlight), latest: map[string]chan struct{}{}}, nil
}

// serve reads until the socket ends, and finishes the envelopes in flight before it closes.
func (s *socket) serve(ctx context.Context) error {
	open, closeSocket := context.WithCancel(ctx)
	defer closeSocket()
	context.AfterFunc(open, func() { _ = s.conn.Close() })
	go s.ping(open)
	defer s.working.Wait()
	s.conn.SetPongHandler(func(string) error { return s.heard(ctx) })
	for {
		e, err := s.next()
		switch {
		case err != nil:
			return fmt.Errorf("read Slack's socket: %w", s.redact(err))
		case e.Type == "hello":
			if err := s.heard(ctx); err != nil {
				return err
			}
		case e.Type == "disconnect" && e.Reason == "link_disabled":
			return errors.New("the app's Socket Mode was turned off; turn it on in the app's settings")
		case e.Type == "disconnect":
			return errRefresh
		case e.ID != "":
			s.dispatch(ctx, e)
		}
	}
}

func (s *socket) next() (e envelope, err error) {
	if err = s.conn.SetReadDeadline(time.Now().Add(readTimeout)); err == nil {
		err = s.conn.ReadJSON(&e)
	}
	return e, err
}

func (s *socket) ping(ctx context.Context) {
	for ticks := time.Tick(pingEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks: // a ping that fails brings no pong, and so ends the socket
			_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(callTimeout))
		}
	}
}

// heard reports the channel healthy and extends the read deadline. A database error does not end the socket.
func (s *socket) heard(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.Messenger.Heard(ctx, name); err != nil {
		s.Log.Debug("cannot record that the Slack channel is healthy", "error", err)
	}
	return s.conn.SetReadDeadline(time.Now().Add(readTimeout))
}

// dispatch handles one person's interactions in order, and different people's concurrently, since Slack
// waits only three seconds for each.
func (s *socket) dispatch(ctx context.Context, e envelope) {
	it := s.decode(e)
	earlier, done := s.latest[it.from.ID], make(chan struct{})
	s.latest[it.from.ID] = done
	s.slots <- struct{}{}
	s.working.Go(func() {
		defer func() { <-s.slots }()
		if earlier != nil {
			<-earlier
		}
		toast, handled := s.receive(ctx, it)
		close(done)
		if handled {
			s.acknowledge(e.ID)
			s.toast(ctx, it, toast)
		}
	})
}

// acknowledge may fail: Slack or the person then sends it again, and a repeat changes nothing.
func (s *socket) acknowledge(id string) {
	s.writing.Lock()
	defer s.writing.Unlock()
	err := s.conn.SetWriteDeadline(time.Now().Add(callTimeout))
	if err == nil {
		err = s.conn.WriteJSON(map[string]string{"envelope_id": id})
	}
	if err != nil {
		s.Log.Debug("cannot acknowledge an envelope to Slack", "error", err)
	}
}

const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 15 * time.Second
)

// Run implements [messenger.Bot]. It reports the channel healthy only while its socket answers pings.
func (a *App) Run(ctx context.Context) {
	defer a.http.CloseIdleConnections()
	var logged time.Time
	for pause := shortestPause; ; pause = min(2*pause+shortestPause, longestPause) {
		began := time.Now()
		err := a.listen(ctx)
		if ctx.Err() != nil {
			return
		}
		if !errors.Is(err, errRefresh) && time.Since(logged) > time.Minute {
			a.Log.Warn("not hearing Slack; will keep trying", "error", err)
			logged = time.Now()
		}
		if time.Since(began) > longestPause {
			pause = 0 // a press fails while no socket is open
		}
		if limit, ok := errors.AsType[*messenger.RetryAfterError](err); ok {
			pause = limit.Wait
		}
		if !wait.Sleep(ctx, pause) {
			return
		}
	}
}

// listen serves one socket, and returns why it ended.
func (a *App) listen(ctx context.Context) error {
	if a.home.Load() == nil {
		if err := a.Connect(ctx); err != nil {
			return err
		}
	}
	s, err := a.dial(ctx)
	if err != nil {
		return err
	}
	return s.serve(ctx)
}
