package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	pingEvery   = 10 * time.Second
	silentFor   = 3 * pingEvery // then the socket is taken for dead
	maxEnvelope = 1 << 20
	// mostAtOnce bounds the envelopes in hand. Past it, the rest wait in the socket.
	mostAtOnce = 64
)

// errRefresh is Slack's routine request, every few hours, for a new socket.
var errRefresh = errors.New("a new socket is due")

// A socket is one Socket Mode connection. It stands in for the library's client, which queues
// acknowledgements across connections and does not tell a quiet socket from a deaf one.
type socket struct {
	*App
	conn    *websocket.Conn
	writing sync.Mutex
	working sync.WaitGroup
	room    chan struct{}
	// latest holds, for each user, what is closed when their latest deed is dealt with.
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
	return &socket{App: a, conn: conn, room: make(chan struct{}, mostAtOnce), latest: map[string]chan struct{}{}}, nil
}

// serve reads until the socket ends, and finishes what is in hand before it closes.
func (s *socket) serve(ctx context.Context) error {
	open, hangUp := context.WithCancel(ctx)
	defer hangUp()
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
			s.take(ctx, e)
		}
	}
}

func (s *socket) next() (e envelope, err error) {
	if err = s.conn.SetReadDeadline(time.Now().Add(silentFor)); err == nil {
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

// heard keeps the socket, and the channel's health, alive. An absent database is no fault of the socket's.
func (s *socket) heard(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.Messenger.Heard(ctx, name); err != nil {
		s.Log.Debug("cannot record that Slack is heard", "error", err)
	}
	return s.conn.SetReadDeadline(time.Now().Add(silentFor))
}

// take deals with one person's deeds in order, and with different people's at once, since Slack
// waits only three seconds for each.
func (s *socket) take(ctx context.Context, e envelope) {
	d := s.decode(e)
	earlier, done := s.latest[d.from.ID], make(chan struct{})
	s.latest[d.from.ID] = done
	s.room <- struct{}{}
	s.working.Go(func() {
		defer func() { <-s.room }()
		if earlier != nil {
			<-earlier
		}
		toast, settled := s.receive(ctx, d)
		close(done)
		if settled {
			s.acknowledge(e.ID)
			s.toast(ctx, d, toast)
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
