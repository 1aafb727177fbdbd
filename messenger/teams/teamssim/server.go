// Package teamssim is a strict stand-in for one organisation in Microsoft Teams: Entra's token endpoint,
// the Bot Connector with its signing keys, and the people at the other end. It shares no code with the
// bot, and refuses what Microsoft documents that it refuses.
package teamssim

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"

	"assent/internal/wait"
)

// The bot's app registration.
const (
	AppID     = "0000b070-0000-4000-a000-00000000000a"
	AppSecret = "simulated~app.secret"
	Tenant    = "00007e4a-0000-4000-a000-00000000000b"
)

// A Server listens on loopback.
type Server struct {
	// LoginURL, MetadataURL and ServiceURL stand for Microsoft's public addresses. RegionalURL is the
	// service address that activities name.
	LoginURL, MetadataURL, ServiceURL, RegionalURL string

	http    *httptest.Server
	ctx     context.Context
	stop    context.CancelFunc
	sending sync.WaitGroup
	changed wait.Signal

	mu            sync.Mutex
	serial        int64
	endpoint      string
	tokens        map[string]bool
	keyID         string
	keyFetches    int
	people        map[string]*Person
	conversations map[string]*Conversation
	faults        []Fault
	calls         []Call
	pending       int // activities that the bot has not acknowledged
	loseAcks      bool
}

// Start returns an empty organisation.
func Start() *Server {
	s := &Server{tokens: map[string]bool{}, keyID: "first", people: map[string]*Person{}, conversations: map[string]*Conversation{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("POST /login/{tenant}/oauth2/v2.0/token", s.issueToken)
	routes.HandleFunc("GET /openidconfiguration", s.serveMetadata)
	routes.HandleFunc("GET /keys", s.serveKeys)
	for _, base := range []string{"/teams", "/emea/" + Tenant} {
		routes.Handle("POST "+base+"/v3/conversations", s.connector(s.createConversation))
		routes.Handle("POST "+base+"/v3/conversations/{conversation}/activities", s.connector(s.write))
		routes.Handle("PUT "+base+"/v3/conversations/{conversation}/activities/{activity}", s.connector(s.write))
	}
	s.http = httptest.NewServer(routes)
	root := s.http.URL
	s.LoginURL, s.MetadataURL, s.ServiceURL, s.RegionalURL = root+"/login", root+"/openidconfiguration", root+"/teams/", root+"/emea/"+Tenant+"/"
	return s
}

// Close stops listening and sending.
func (s *Server) Close() {
	s.stop()
	s.sending.Wait()
	s.http.Close()
}

// SetEndpoint says where the bot takes activities.
func (s *Server) SetEndpoint(url string) { s.change(func() { s.endpoint = url }) }

// Wait returns once done reports true, asking it again after every change.
func (s *Server) Wait(ctx context.Context, done func() bool) error { return s.changed.Until(ctx, done) }

func (s *Server) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.changed.Notify()
	f()
}

func read[T any](s *Server, f func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return f()
}

// nextID needs the lock. Teams's ids are times in milliseconds.
func (s *Server) nextID() string {
	s.serial++
	return strconv.FormatInt(1_700_000_000_000+s.serial, 10)
}

// An Object is JSON that a test may change before it is sent.
type Object = map[string]any

func reply(w http.ResponseWriter, status int, body Object) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the bot may have hung up
}
