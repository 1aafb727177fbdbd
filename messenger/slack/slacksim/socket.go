package slacksim

import (
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

// ackWithin is how long an envelope waits for its acknowledgement before it is sent again.
const ackWithin = 3 * time.Second

// An Envelope is an event on its way to the app. It is sent until it is acknowledged: again after three
// seconds, and at once to each new socket. Slack promises repeats only of events, but an app must tolerate any.
type Envelope struct {
	server  *Server
	id      string
	kind    string
	payload jsonObject
	sent    int
	timer   *time.Timer
}

// Acknowledged reports whether Slack has had the app's acknowledgement.
func (e *Envelope) Acknowledged() bool {
	return read(e.server, func() bool { return !slices.Contains(e.server.envelopes, e) })
}

type socket struct{ conn *websocket.Conn }

// send needs the server's lock. A failure shows when the socket is next read.
func (k *socket) send(message jsonObject) {
	_ = k.conn.SetWriteDeadline(time.Now().Add(ackWithin))
	_ = k.conn.WriteJSON(message)
}

func (s *Server) pushEvent(event jsonObject) *Envelope {
	return s.push("events_api", jsonObject{"type": "event_callback", "team_id": Team, "event_id": "Ev" + rand.Text(), "event": event})
}

func (s *Server) push(kind string, payload jsonObject) *Envelope {
	e := &Envelope{server: s, id: rand.Text(), kind: kind, payload: payload}
	s.envelopes = append(s.envelopes, e)
	s.deliver(e)
	return e
}

// deliver sends e to one of the open sockets, taking them in turn.
func (s *Server) deliver(e *Envelope) {
	if len(s.sockets) == 0 || !slices.Contains(s.envelopes, e) {
		return
	}
	s.sockets = append(s.sockets[1:], s.sockets[0])
	s.sockets[0].send(jsonObject{"envelope_id": e.id, "type": e.kind, "payload": e.payload, "retry_attempt": e.sent})
	e.sent++
	if e.timer == nil {
		e.timer = time.AfterFunc(ackWithin, func() { s.change(func() { s.deliver(e) }) })
	}
	e.timer.Reset(ackWithin)
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	ticket := r.URL.Query().Get("ticket")
	if !read(s, func() bool { defer delete(s.tickets, ticket); return s.tickets[ticket] }) {
		http.Error(w, "The ticket is unknown or used.", http.StatusUnauthorized)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(r *http.Request) bool {
		return slices.Contains([]string{"", "https://api.slack.com"}, r.Header.Get("Origin"))
	}}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn}
	s.change(func() { s.greet(k) })
	defer s.change(func() { s.drop(k) })
	for {
		var ack struct {
			ID string `json:"envelope_id"`
		}
		if conn.ReadJSON(&ack) != nil {
			return
		}
		s.change(func() { s.acknowledge(ack.ID) })
	}
}

func (s *Server) greet(k *socket) {
	s.sockets = append(s.sockets, k)
	k.send(jsonObject{"type": "hello", "num_connections": len(s.sockets), "connection_info": jsonObject{"app_id": "A0APP"}})
	for _, e := range s.envelopes {
		s.deliver(e)
	}
}

func (s *Server) drop(k *socket) {
	_ = k.conn.Close()
	s.sockets = slices.DeleteFunc(s.sockets, func(open *socket) bool { return open == k })
}

func (s *Server) acknowledge(id string) {
	i := slices.IndexFunc(s.envelopes, func(e *Envelope) bool { return e.id == id })
	if i < 0 {
		return
	}
	e := s.envelopes[i]
	if s.loseAcks && e.kind == "interactive" {
		return
	}
	e.timer.Stop()
	s.envelopes = slices.Delete(s.envelopes, i, i+1)
}

// LoseAcknowledgements sets whether the acknowledgements of presses are lost on their way.
func (s *Server) LoseAcknowledgements(lose bool) { s.change(func() { s.loseAcks = lose }) }

// Sockets counts those that are open.
func (s *Server) Sockets() int { return read(s, func() int { return len(s.sockets) }) }

// Refresh asks the app for new sockets, as Slack does every few hours, and sends the old ones no more.
func (s *Server) Refresh() {
	s.change(func() {
		for _, k := range s.sockets {
			k.send(jsonObject{"type": "disconnect", "reason": "refresh_requested"})
		}
		s.sockets = nil
	})
}

// Disconnect closes every socket without warning.
func (s *Server) Disconnect() {
	s.change(func() {
		for len(s.sockets) > 0 {
			s.drop(s.sockets[0])
		}
	})
}

// Unacknowledged counts the envelopes that will be sent again.
func (s *Server) Unacknowledged() int { return read(s, func() int { return len(s.envelopes) }) }
