// Package slacksim is a strict stand-in for one Slack workspace: the Web API methods that Assent
// calls, Socket Mode, and the people at the other end. It shares no code with a Slack client, and
// refuses what Slack is documented to refuse.
package slacksim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"assent/internal/wait"
)

// The app's credentials, and the ids of its workspace and its bot user.
const (
	BotToken = "xoxb-simulated-bot-token"
	AppToken = "xapp-simulated-app-token"
	Team     = "T0HOME"
	Bot      = "U0BOT"
)

// Organisation is the id of the one that [Server.JoinGrid] puts the workspace in.
const Organisation = "E0HOME"

// A Server is an [http.Handler] whose root is the API's address.
type Server struct {
	mu      sync.Mutex
	changed wait.Signal
	serial  int
	onGrid  bool

	people        map[string]*Person
	conversations map[string]*Conversation
	faults        []*plannedFault
	calls         []Call

	tickets   map[string]bool
	sockets   []*socket
	envelopes []*Envelope // not yet acknowledged
	loseAcks  bool
}

// New returns an empty workspace. Call [Server.Disconnect] before closing whatever serves it.
func New() *Server {
	return &Server{people: map[string]*Person{}, conversations: map[string]*Conversation{}, tickets: map[string]bool{}}
}

// JoinGrid makes the workspace part of an Enterprise Grid organisation.
func (s *Server) JoinGrid() { s.change(func() { s.onGrid = true }) }

// Wait returns once done reports true, asking it again after every change.
func (s *Server) Wait(ctx context.Context, done func() bool) error { return s.changed.Until(ctx, done) }

func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	s.changed.Notify()
}

func read[T any](s *Server, f func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f()
}

// timestamp returns a new message id. Its trailing zero is lost by a client that reads it as a number.
func (s *Server) timestamp() string {
	s.serial++
	return fmt.Sprintf("1700000000.%05d0", s.serial)
}

// A jsonObject is a reply or an event, before it is encoded.
type jsonObject = map[string]any

// A refusal is one of Slack's error codes.
type refusal string

// ServeHTTP answers /<method>, whose parameters are a form, and opens sockets at /link.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/link" {
		s.serveSocket(w, r)
		return
	}
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var (
		reply jsonObject
		call  Call
		fault Fault
	)
	s.change(func() { reply, call, fault = s.attempt(r) })
	switch {
	case fault.LoseReply || fault.Status != 0:
		http.Error(w, "<html>Cannot serve "+token(r), cmp.Or(fault.Status, http.StatusBadGateway))
		return
	case call.retryAfter > 0:
		w.Header().Set("Retry-After", strconv.Itoa(call.retryAfter))
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		w.Header().Set("Content-Type", "application/json")
	}
	if call.Error != "" {
		reply = jsonObject{"error": call.Error}
	}
	reply["ok"] = call.Error == ""
	_ = json.NewEncoder(w).Encode(reply) // the client may have gone
}

// attempt runs one call, or the fault planned for it, and records it.
func (s *Server) attempt(r *http.Request) (reply jsonObject, call Call, fault Fault) {
	call = Call{Method: strings.TrimPrefix(r.URL.Path, "/"), Conversation: r.Form.Get("channel"), At: time.Now()}
	fault = s.takeFault(call)
	switch call.retryAfter = s.throttle(call, fault); {
	case call.retryAfter > 0:
		call.Error = "ratelimited"
	case fault.Error != "" || fault.Status != 0:
		call.Error = cmp.Or(fault.Error, "service_unavailable")
	default:
		var refused refusal
		reply, refused = s.dispatch(call.Method, r)
		call.Error = string(refused)
	}
	s.calls = append(s.calls, call)
	return reply, call, fault
}

func token(r *http.Request) string {
	return cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))
}
