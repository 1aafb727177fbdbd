// Package telegramsim simulates the part of Telegram's Bot API that Assent uses, and the phones and
// groups at the other end. It refuses what Telegram's documentation says Telegram refuses, because a lenient
// fake hides limits until production. It also refuses what it does not model, such as parse modes.
package telegramsim

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"assent/internal/wait"
)

// Config describes the one bot that a Server knows.
type Config struct {
	Token    string // default [DefaultToken]
	Username string // default "assent_bot"
	// RateLimits answers 429 past one message a second in a chat, after a short burst, 20 a minute
	// in a group, or 30 a second overall.
	RateLimits bool
}

// DefaultToken has the shape of a bot token and belongs to no bot.
const DefaultToken = "100000:simulated-token-that-opens-nothing-0"

// A Server is the Bot API: give its address to the bot in place of https://api.telegram.org.
// It and its phones are safe for concurrent use.
type Server struct {
	config Config
	self   wireUser
	closed context.Context
	close  context.CancelFunc

	mu         sync.Mutex
	changed    wait.Signal
	phones     map[int64]*Phone
	groups     map[int64]*Group
	chats      map[int64]*chat // of both
	presses    map[string]*Press
	commands   map[string][]string // by language
	calls      []Call
	faults     []*plannedFault
	overall    *rate.Limiter
	queue      []wireUpdate // not yet confirmed by the bot
	lastUpdate wireUpdate
	allowed    []string // kinds of update that the bot asked for; empty means all
	poll       *http.Request
	hook       hookState
	delivering bool
}

// New returns a Server with no chats. Call [Server.Close] before closing whatever serves it.
func New(c Config) *Server {
	c.Token = cmp.Or(c.Token, DefaultToken)
	c.Username = cmp.Or(c.Username, "assent_bot")
	prefix, _, _ := strings.Cut(c.Token, ":")
	id, _ := strconv.ParseInt(prefix, 10, 64) // a test may want a malformed token
	s := &Server{
		config:     c,
		self:       wireUser{ID: id, IsBot: true, FirstName: "Assent", Username: c.Username},
		phones:     map[int64]*Phone{},
		groups:     map[int64]*Group{},
		chats:      map[int64]*chat{},
		presses:    map[string]*Press{},
		commands:   map[string][]string{},
		overall:    rate.NewLimiter(30, 30),
		lastUpdate: wireUpdate{ID: 500_000},
	}
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// Close ends open polls and webhook deliveries.
func (s *Server) Close() { s.close() }

// Changed returns a channel that is closed at the next change to any chat, or the next call by the
// bot. Take it before reading the state, so that nothing falls in between.
func (s *Server) Changed() <-chan struct{} { return s.changed.Next() }

// Wait returns once done reports true, asking it again after every change.
func (s *Server) Wait(ctx context.Context, done func() bool) error { return s.changed.Until(ctx, done) }

// ServeHTTP answers /bot<token>/<method>, with parameters as a query, a form or JSON.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token, method, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/bot"), "/")
	if token != s.config.Token {
		reply(w, nil, refuse(http.StatusUnauthorized, ""))
		return
	}
	p, refused := readParams(w, r)
	if refused != nil {
		reply(w, nil, refused)
		return
	}
	s.mu.Lock()
	result, refused, lost := s.attempt(r, method, p)
	s.mu.Unlock()
	if lost {
		// What a proxy in between would say. It echoes the path, and so the token.
		http.Error(w, "<html>Bad Gateway for "+r.URL.EscapedPath()+"</html>", http.StatusBadGateway)
		return
	}
	reply(w, result, refused)
}

// attempt runs one call, or the fault planned for it, and records it.
func (s *Server) attempt(r *http.Request, method string, p params) (result any, refused *refusal, lost bool) {
	call := Call{Method: method, At: time.Now(), Status: http.StatusOK}
	call.Chat, _ = strconv.ParseInt(p["chat_id"], 10, 64) // the method checks it
	fault := s.takeFault(call)
	if refused = s.failure(fault, call); refused == nil {
		result, refused = s.dispatch(r, method, p)
	}
	if refused != nil {
		call.Status, call.Error = refused.Code, refused.Description
	}
	s.calls = append(s.calls, call)
	s.changed.Notify()
	return result, refused, fault.LoseReply
}

func (s *Server) dispatch(r *http.Request, method string, p params) (any, *refusal) {
	switch strings.ToLower(method) {
	case "getme":
		return s.self, nil
	case "getupdates":
		return s.getUpdates(r, p)
	case "setwebhook":
		return true, s.setWebhook(p)
	case "deletewebhook":
		return true, s.setWebhook(params{"drop_pending_updates": p["drop_pending_updates"]})
	case "getwebhookinfo":
		return s.webhookInfo(), nil
	case "setmycommands":
		return true, s.setCommands(p)
	case "sendmessage":
		return s.sendMessage(p)
	case "editmessagetext":
		return s.editText(p)
	case "answercallbackquery":
		return true, s.answerPress(p)
	}
	return nil, refuse(http.StatusNotFound, "")
}

func reply(w http.ResponseWriter, result any, refused *refusal) {
	w.Header().Set("Content-Type", "application/json")
	body := wireReply{OK: true, Result: result}
	if refused != nil {
		w.WriteHeader(refused.Code)
		body = wireReply{refusal: refused}
	}
	_ = json.NewEncoder(w).Encode(body) // the bot has hung up
}
