package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	headerSession   = "Mcp-Session-Id"
	headerVersion   = "Mcp-Protocol-Version"
	headerMethod    = "Mcp-Method"
	headerName      = "Mcp-Name"
	headerLastEvent = "Last-Event-Id"

	typeJSON   = "application/json"
	typeEvents = "text/event-stream"
)

// A Remote is a Streamable HTTP server. No error contains its URL or its headers, since both may be secret.
type Remote struct {
	url    string
	header http.Header
	client *http.Client
}

// NewRemote returns the server at a URL. Every request to it gets the given headers.
func NewRemote(address string, header http.Header) (*Remote, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the server's URL must start with http:// or https://, as in https://example.com/mcp")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	return &Remote{address, header, &http.Client{Transport: transport, CheckRedirect: checkRedirect}}, nil
}

// checkRedirect follows a server from /mcp to /mcp/, but takes its headers and calls nowhere else.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if first := via[0]; len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return errors.New("it redirects elsewhere; give the proxy the final URL")
	}
	return nil
}

// address is what tells this server from others with its name.
func (r *Remote) address() string { return fmt.Sprintf("%q %q", r.url, r.header) }

// do sends a packet, or with a nil one a request with no body. It changes header.
func (r *Remote) do(ctx context.Context, method string, header http.Header, p *packet) (*http.Response, error) {
	var body io.Reader
	maps.Copy(header, r.header)
	if p != nil {
		body = bytes.NewReader(p.text)
		header.Set("Content-Type", typeJSON)
	}
	// With either of these, net/http would send a call again after a lost connection.
	header.Del("Idempotency-Key")
	header.Del("X-Idempotency-Key")
	request, err := http.NewRequestWithContext(ctx, method, r.url, body)
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header = header
	reply, err := r.client.Do(request)
	return reply, withoutURL(err)
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// A statusError is a reply whose status is not a success.
type statusError struct {
	status int
	header http.Header
	body   []byte
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("it answered with HTTP status %d", e.status)
	if e.status == http.StatusUnauthorized {
		text += "; the proxy cannot sign in with OAuth, so give it a token in a header"
	}
	return text
}

// rpcError returns the JSON-RPC error in the reply, or nil.
func (e *statusError) rpcError() *rpcError {
	if messages := parseServerMessages(e.body); len(messages) == 1 && messages[0].Error != nil && messages[0].Error.Code != 0 {
		return messages[0].Error
	}
	return nil
}

// readReply closes a reply once it has passed each message in it to events.emit.
func readReply(reply *http.Response, events *eventReader) error {
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20)) // the status says enough
		return &statusError{reply.StatusCode, reply.Header, body}
	}
	if mediaType(reply.Header) == typeEvents {
		events.data, events.kind, events.id = nil, "", "" // an earlier stream may have ended inside an event
		_, err := io.Copy(&lineWriter{emit: events.line}, reply.Body)
		return err
	}
	body, err := io.ReadAll(reply.Body)
	if err == nil && mediaType(reply.Header) == typeJSON && reply.StatusCode != http.StatusAccepted && len(body) > 0 {
		events.emit(body)
	}
	return err
}

func mediaType(header http.Header) string {
	name, _, _ := mime.ParseMediaType(header.Get("Content-Type")) // a malformed one is none that the proxy knows
	return name
}

// An eventReader finds the messages in a stream of server-sent events.
type eventReader struct {
	emit func(message []byte)
	// lastID and retry are what the server has said about resuming the stream.
	lastID string
	retry  time.Duration

	id, kind string
	data     [][]byte
}

func (e *eventReader) line(line []byte) {
	line = bytes.TrimPrefix(bytes.TrimSuffix(line, []byte("\r")), []byte("\uFEFF"))
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
	case "data":
		e.data = append(e.data, value)
	case "event":
		e.kind = string(value)
	case "id":
		e.id = string(value)
	case "retry":
		if milliseconds, err := strconv.ParseUint(string(value), 10, 31); err == nil {
			e.retry = time.Duration(milliseconds) * time.Millisecond
		}
	}
	if len(line) > 0 {
		return
	}
	if data := bytes.Join(e.data, []byte("\n")); len(data) > 0 && cmp.Or(e.kind, "message") == "message" {
		e.emit(data)
	}
	e.lastID, e.id, e.kind, e.data = cmp.Or(e.id, e.lastID), "", "", nil
}
