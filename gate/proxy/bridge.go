package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// acceptWithin is how long a server has to accept a message that later ones wait behind.
	acceptWithin = time.Minute
	// finishWithin is how long requests may go on after the client has closed its output.
	finishWithin = 10 * time.Second
	// drainWithin is how long a server has to end a stream after its last answer, so that the connection is used again.
	drainWithin = time.Second
	// maxResumes is how many times in a row the proxy tries in vain to resume the stream of a request.
	maxResumes = 3
)

// A bridge is the HTTP client that a stdio client lacks.
type bridge struct {
	ctx      context.Context
	remote   *Remote
	client   *stdioClient
	requests sync.WaitGroup
	renewing sync.Mutex

	mu               sync.Mutex
	session, version string
	// handshake has the client's initialize and initialized, with which the bridge can start another session.
	handshake []*packet
	// inFlight ends a request, by its key.
	inFlight map[string]context.CancelCauseFunc
}

// ServeRemote connects the client on in and out to a server, until the client leaves or ctx ends.
func (g *Guard) ServeRemote(ctx context.Context, in io.Reader, out io.Writer, remote *Remote) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	b := &bridge{ctx: ctx, remote: remote, client: g.newStdioClient(remote.address(), out), inFlight: map[string]context.CancelCauseFunc{}}
	b.client.send = b.send
	b.client.serve(ctx, in)
	defer time.AfterFunc(finishWithin, stop).Stop()
	b.requests.Wait()
	stop()
	b.endSession()
}

// send waits for the server to accept anything but an ordinary request, since the order of those matters.
func (b *bridge) send(p *packet) {
	switch m := p.messages[0]; {
	case m.method == methodInitialize:
		b.setState(func() { b.session, b.version, b.handshake = "", "", []*packet{p} })
		b.report(p, b.postAndWait(p, b.deliver))
	case p.hasRequest():
		b.start(p)
	case m.method == methodCancelled:
		b.cancel(p)
	case m.method == methodInitialized:
		b.setState(func() { b.handshake = append(b.handshake, p) })
		b.report(p, b.postAndWait(p, b.deliver))
		go b.listen()
	default:
		b.report(p, b.postAndWait(p, b.deliver))
	}
}

func (b *bridge) setState(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *bridge) start(p *packet) {
	m := p.messages[0]
	ctx, cancel := context.WithCancelCause(b.ctx)
	b.setState(func() {
		if b.version = cmp.Or(m.version, b.version); !p.isBatch {
			b.inFlight[m.key] = cancel
		}
	})
	header := b.header(m)
	run := func() {
		defer cancel(nil)
		err := b.post(ctx, p, header, b.deliver)
		b.setState(func() { delete(b.inFlight, m.key) })
		if failure, ok := errors.AsType[*statusError](err); ok && failure.status == http.StatusNotFound && header.Get(headerSession) != "" {
			err = b.renew(header.Get(headerSession))
		}
		if ctx.Err() == nil {
			b.report(p, err)
		}
	}
	if m.method == "subscriptions/listen" { // it has no end to wait for
		go run()
	} else {
		b.requests.Go(run)
	}
}

// cancel closes the request's stream. In a stateless revision, that is all that cancelling means.
func (b *bridge) cancel(p *packet) {
	b.mu.Lock()
	end, stateless := b.inFlight[p.messages[0].cancels], b.version >= statelessVersion
	b.mu.Unlock()
	if !stateless {
		b.report(p, b.postAndWait(p, b.deliver))
	}
	if end != nil {
		end(errCancelled)
	}
}

func (b *bridge) header(m message) http.Header {
	tool, _ := b.client.tools.known(m.tool)
	b.mu.Lock()
	defer b.mu.Unlock()
	header := postHeader(m, b.version, tool.InputSchema)
	if b.session != "" && m.method != methodInitialize {
		header.Set(headerSession, b.session)
	}
	return header
}

func (b *bridge) postAndWait(p *packet, emit func([]byte)) error {
	ctx, cancel := context.WithTimeout(b.ctx, acceptWithin)
	defer cancel()
	return b.post(ctx, p, b.header(p.messages[0]), emit)
}

// post sends a packet once, and returns nil when the server has answered every request in it.
func (b *bridge) post(ctx context.Context, p *packet, header http.Header, emit func([]byte)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reply, err := b.remote.do(ctx, http.MethodPost, header, p)
	if err != nil {
		return err
	}
	initializes := p.messages[0].method == methodInitialize
	if initializes && reply.StatusCode == http.StatusOK {
		b.setState(func() { b.session = reply.Header.Get(headerSession) })
	}
	unanswered := slices.DeleteFunc(slices.Clone(p.messages), func(m message) bool { return !m.isRequest() })
	events := &eventReader{emit: func(text []byte) {
		for _, answer := range parseServerMessages(text) {
			unanswered = slices.DeleteFunc(unanswered, func(m message) bool { return m.key == answer.answers() })
			if initializes && answer.Result.ProtocolVersion != "" {
				b.setState(func() { b.version = answer.Result.ProtocolVersion })
			}
		}
		if emit(text); len(unanswered) == 0 {
			time.AfterFunc(drainWithin, cancel)
		}
	}}
	err = readReply(reply, events)
	for failures := 0; len(unanswered) > 0 && events.lastID != "" && failures < maxResumes && ctx.Err() == nil; {
		if failures++; b.resume(ctx, events) == nil {
			failures = 0
		}
	}
	switch _, rejected := errors.AsType[*statusError](err); {
	case rejected || !p.hasRequest():
		return err
	case len(unanswered) > 0:
		return errors.New("the connection ended before the answer, so the request may or may not have been carried out")
	}
	return nil
}

// resume reads a stream from where it ended, after the pause that the server has asked for.
func (b *bridge) resume(ctx context.Context, events *eventReader) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(cmp.Or(events.retry, time.Second)):
		return b.get(ctx, b.header(message{}), events)
	}
}

func (b *bridge) get(ctx context.Context, header http.Header, events *eventReader) error {
	if header.Set("Accept", typeEvents); events.lastID != "" {
		header.Set(headerLastEvent, events.lastID)
	}
	reply, err := b.remote.do(ctx, http.MethodGet, header, nil)
	if err != nil {
		return err
	}
	if reply.StatusCode < http.StatusMultipleChoices && mediaType(reply.Header) != typeEvents {
		reply.StatusCode = http.StatusMethodNotAllowed // some servers show a page instead of saying so
	}
	return readReply(reply, events)
}

// listen passes on what the server sends of its own accord, for as long as it offers that and the session lasts.
func (b *bridge) listen() {
	header, events := b.header(message{}), &eventReader{emit: b.deliver}
	err := b.get(b.ctx, header, events)
	for b.ctx.Err() == nil && b.header(message{}).Get(headerSession) == header.Get(headerSession) {
		if failure, ok := errors.AsType[*statusError](err); ok && failure.status < http.StatusInternalServerError && failure.status != http.StatusConflict {
			return
		}
		err = b.resume(b.ctx, events)
	}
}

// renew replaces a session that the server has ended, since a stdio client knows nothing of sessions.
// It returns the error for the request that found out.
func (b *bridge) renew(ended string) error {
	b.renewing.Lock()
	defer b.renewing.Unlock()
	b.mu.Lock()
	current, handshake := b.session, b.handshake
	b.mu.Unlock()
	if current == ended {
		for _, p := range handshake {
			if err := b.postAndWait(p, func([]byte) {}); err != nil {
				return fmt.Errorf("it ended the session, and did not start another: %w", err)
			}
		}
		b.deliver([]byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)) // it may have been upgraded
		go b.listen()
	}
	return errors.New("it had ended the session; a new one has started, so send the request again")
}

func (b *bridge) endSession() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), drainWithin)
	defer cancel()
	if header := b.header(message{}); header.Get(headerSession) != "" {
		if reply, err := b.remote.do(ctx, http.MethodDelete, header, nil); err == nil {
			_ = reply.Body.Close()
		}
	}
}

// deliver puts a message on one line. In JSON a line break can only stand where a space can.
func (b *bridge) deliver(text []byte) {
	text = bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte(" "))
	b.client.deliver(bytes.ReplaceAll(text, []byte("\r"), []byte(" ")))
}

// report answers the requests in a packet that failed, with the server's own error if it gave one.
func (b *bridge) report(p *packet, err error) {
	if err == nil {
		return
	}
	e := p.unanswered(err)
	if failure, ok := errors.AsType[*statusError](err); ok && failure.status != http.StatusUnauthorized {
		e = cmp.Or(failure.rpcError(), e)
	}
	if answer := p.failed(e); answer != nil {
		b.client.deliver(answer)
	} else {
		b.client.Log.Warn("the server did not accept a message", "method", p.messages[0].method, "error", err)
	}
}
