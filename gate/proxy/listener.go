package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// Path is the only path that a listener serves.
const Path = "/mcp"

// maxSessions is how many sessions a listener remembers. One that it forgets only costs another tools/list.
const maxSessions = 1000

// Listen opens an address on this machine only, since whoever can connect acts with the proxy's headers.
func Listen(address string) (net.Listener, error) {
	if !isLoopback(address) {
		return nil, fmt.Errorf("the proxy listens only on this machine, not on %q: give an address such as 127.0.0.1:8931", address)
	}
	return net.Listen("tcp", address)
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// A relay passes HTTP clients' requests to a server.
type relay struct {
	guard  *Guard
	remote *Remote

	mu       sync.Mutex
	sessions map[string]*session
}

// ServeListener connects HTTP clients to a server until ctx ends, and then withdraws the questions that calls are waiting on.
func (g *Guard) ServeListener(ctx context.Context, listener net.Listener, remote *Remote) error {
	server := &http.Server{
		Handler:           &relay{guard: g, remote: remote, sessions: map[string]*session{}},
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 30 * time.Second,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	_ = server.Shutdown(ctx) // Close ends what is left
	return server.Close()
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if status, err := checkRequest(request); err != nil {
		writeJSON(w, status, new(packet).invalid(err))
		return
	}
	s := r.session(request.Header, request.Header.Get(headerSession))
	if request.Method != http.MethodPost {
		r.forward(w, request, s, nil, nil)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxPacket))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		writeJSON(w, http.StatusRequestEntityTooLarge, new(packet).invalid(errTooLarge))
		return
	}
	p, unreadable := parsePacket(body)
	if err = cmp.Or(err, unreadable, checkHeader(request.Header, p)); err != nil {
		writeJSON(w, http.StatusBadRequest, p.invalid(err))
		return
	}
	r.post(w, request, s, p)
}

// checkRequest admits only what an MCP client on this machine sends. A browser marks each request of a page with
// Origin or Sec-Fetch-Site, and a page that has had its own name resolve to this machine still sends that name as Host.
func checkRequest(r *http.Request) (status int, err error) {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	switch {
	case !isLoopback(r.Host), origin != "" && origin != "http://"+r.Host, site != "" && site != "none":
		return http.StatusForbidden, errors.New("the proxy serves only programs on this machine, and no web page")
	case r.URL.Path != Path || r.URL.RawQuery != "":
		return http.StatusNotFound, fmt.Errorf("the proxy serves only %s, with no query", Path)
	case r.Method != http.MethodPost && r.Method != http.MethodGet && r.Method != http.MethodDelete:
		return http.StatusMethodNotAllowed, errors.New("the method must be POST, GET or DELETE")
	case r.Method != http.MethodPost && r.ContentLength != 0, r.Header.Get("Upgrade") != "":
		return http.StatusBadRequest, errors.New("a message must be the body of a POST")
	case r.Method == http.MethodPost && (mediaType(r.Header) != typeJSON || cmp.Or(r.Header.Get("Content-Encoding"), "identity") != "identity"):
		return http.StatusUnsupportedMediaType, errors.New("the body must be application/json, and not compressed")
	}
	return 0, nil
}

// session keeps apart clients with different credentials, since a server may list other tools for each.
func (r *relay) session(header http.Header, id string) *session {
	credentials := header.Clone()
	maps.DeleteFunc(credentials, func(name string, _ []string) bool { return !isCredential(name) })
	address := fmt.Sprintf("%s %q", r.remote.address(), credentials)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sessions[address+id] == nil {
		if len(r.sessions) >= maxSessions {
			maps.DeleteFunc(r.sessions, func(_ string, s *session) bool { return s.isIdle() })
		}
		r.sessions[address+id] = r.guard.newSession(address)
	}
	return r.sessions[address+id]
}

func isCredential(header string) bool {
	has := func(word string) bool { return strings.Contains(strings.ToLower(header), word) }
	return (has("auth") || has("key") || has("token")) && !has("idempotency") && !has("mcp-param-")
}

// perRequest has the start of a word in the name of each header that may change when a client repeats a call.
const perRequest = "mcp-session-id mcp-param- trace span baggage b3 request-id correlation idempotency date timestamp retry content-length"

// sender returns every other header. Any of them may choose the account that a call acts on, so an approval is bound to them all.
func sender(header http.Header) string {
	header = header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		words := "-" + strings.ToLower(name)
		return slices.ContainsFunc(strings.Fields(perRequest), func(part string) bool { return strings.Contains(words, "-"+part) })
	})
	return fmt.Sprintf("%q", header)
}

func (r *relay) post(w http.ResponseWriter, request *http.Request, s *session, p *packet) {
	s.receive(request.Context(), p)
	defer s.finish(p)
	held, err := s.screen(p, func(ctx context.Context, own *packet) (serverMessage, error) { return r.ask(ctx, request, s, own) })
	if held != nil {
		held.judged.Proxied.Address += sender(request.Header)
		err = s.approve(held)
	}
	switch failure, rejected := errors.AsType[*statusError](err); {
	case p.isCancelled():
		w.Header().Set("Content-Type", typeEvents) // a stream with no answer in it
	case rejected: // the client has to learn that its session or its token has expired
		copyHeader(w.Header(), failure.header)
		w.WriteHeader(failure.status)
		_, _ = w.Write(failure.body)
	case err != nil:
		writeJSON(w, http.StatusOK, p.refused(err))
	default:
		r.forward(w, request, s, p, held)
	}
}

// ask sends a request of the proxy's own, with the session and credentials of a client's request.
func (r *relay) ask(ctx context.Context, beside *http.Request, s *session, own *packet) (answer serverMessage, err error) {
	header := http.Header{}
	copyHeader(header, beside.Header)
	maps.DeleteFunc(header, func(name string, _ []string) bool { return name == headerName || strings.HasPrefix(name, "Mcp-Param-") })
	maps.Copy(header, postHeader(own.messages[0], header.Get(headerVersion), schema{}))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reply, err := r.remote.do(ctx, http.MethodPost, header, own)
	if err != nil {
		return answer, err
	}
	err = readReply(reply, &eventReader{emit: func(text []byte) {
		for _, m := range parseServerMessages(text) {
			if s.tools.observe(m); m.answers() == own.messages[0].key {
				answer = m
				cancel()
			}
		}
	}})
	if answer.ID != nil {
		return answer, nil
	}
	return answer, cmp.Or(err, errors.New("the server sent no answer"))
}

// forward sends a request on, and streams the reply back. approved is the call in it that people approved, if any.
func (r *relay) forward(w http.ResponseWriter, request *http.Request, s *session, p *packet, approved *call) {
	header := http.Header{}
	copyHeader(header, request.Header)
	reply, err := r.remote.do(request.Context(), request.Method, header, p)
	if err != nil {
		http.Error(w, p.unanswered(err).Message, http.StatusBadGateway)
		return
	}
	defer reply.Body.Close()
	if id := reply.Header.Get(headerSession); id != "" && p != nil && p.messages[0].method == methodInitialize {
		s = r.session(request.Header, id)
		s.receive(request.Context(), &packet{messages: p.messages[:1]})
	}
	copyHeader(w.Header(), reply.Header)
	err = copyReply(w, reply, func(text []byte) {
		if approved == nil && !mayConcernTools(text) {
			return
		}
		for _, m := range parseServerMessages(text) {
			if s.tools.observe(m); approved != nil && m.answers() == approved.key {
				s.noteAnswer(approved, m)
			}
		}
	})
	if err != nil {
		panic(http.ErrAbortHandler) // so that the client, too, sees the reply break off
	}
}

// copyReply shows observe each message before the client has all of it.
func copyReply(w http.ResponseWriter, reply *http.Response, observe func([]byte)) error {
	w.WriteHeader(reply.StatusCode)
	if mediaType(reply.Header) == typeEvents {
		events, client := &eventReader{emit: observe}, flushingWriter{w}
		_, _ = client.Write(nil) // the client waits for the headers; a failure shows at the next write
		_, err := io.Copy(io.MultiWriter(&lineWriter{emit: events.line}, client), reply.Body)
		return err
	}
	body, err := io.ReadAll(reply.Body)
	if err == nil && len(body) > 0 {
		observe(body)
		_, err = w.Write(body)
	}
	return err
}

type flushingWriter struct{ w http.ResponseWriter }

func (f flushingWriter) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	return n, cmp.Or(err, http.NewResponseController(f.w).Flush())
}

// copyHeader leaves out the headers that describe one connection or its encoding, and those that could change where a request goes.
func copyHeader(to, from http.Header) {
	maps.Copy(to, from)
	for name := range strings.FieldsSeq(`Connection Keep-Alive Proxy-Authorization Proxy-Connection Te Trailer Upgrade Expect
		Content-Length Content-Encoding Accept-Encoding Origin Location
		X-HTTP-Method X-HTTP-Method-Override X-Method-Override X-Original-URL X-Rewrite-URL`) {
		to.Del(name)
	}
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", typeJSON)
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has left
}
