package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"assent/gate/install"
)

const (
	replyLimit   = 4 << 20
	replyTimeout = 2 * time.Minute
)

// A Gateway stands between an agent and its model.
type Gateway struct {
	// URL is the base address that an agent is given, with or without its /v1.
	URL, Model string
	// Format is "openai" or "anthropic".
	Format string
	// Key is optional, and is in no finding.
	Key string
}

// A format is one API's way to ask for tool calls and to return them.
type format interface {
	// path follows the API's /v1.
	path() string
	authorise(h http.Header, key string)
	request(model, prompt string, stream bool) any
	// whole reads a reply that is not streamed, and event the data of one event of a stream.
	whole(body []byte, r *modelReply) error
	event(data []byte, r *modelReply) error
}

// Check asks the model for one tool call, and then for two in a stream, and reports whether they arrived intact.
// An error means that nothing was sent.
func (g Gateway) Check(ctx context.Context) ([]install.Diagnosis, error) {
	f, ok := map[string]format{"openai": openAI{}, "anthropic": anthropic{}}[g.Format]
	if !ok {
		return nil, fmt.Errorf("the format %q is neither openai nor anthropic", g.Format)
	}
	endpoint, err := g.endpoint(f)
	if err != nil {
		return nil, err
	}
	var findings []install.Diagnosis
	for _, p := range []probe{
		{name: "one tool call", words: []string{"alpha"}},
		{name: "two streamed tool calls", words: []string{"alpha", "bravo"}, stream: true},
	} {
		r, fault := g.ask(ctx, f, endpoint, p)
		if fault == nil {
			fault = p.judge(r)
		}
		if fault != nil {
			findings = append(findings, failure(g.redact(p.name+": "+fault.Text), fault.Fix))
		} else {
			findings = append(findings, fine(p.name+" arrived intact"))
		}
		if r == nil {
			break // a second request would be refused likewise
		}
	}
	return findings, nil
}

func (g Gateway) endpoint(f format) (string, error) {
	u, err := url.Parse(strings.TrimSpace(g.URL))
	if err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return "", errors.New("--gateway must be an address with no password in it, such as https://gateway.example.com/v1")
	}
	if u.Scheme == "http" && g.Key != "" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return "", errors.New("plain HTTP would expose ASSENT_GATEWAY_KEY: use the gateway's https address")
	}
	base := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), f.path())
	// As in their makers' libraries, an OpenAI base includes the version and an Anthropic one does not.
	if base == "" || g.Format == "anthropic" && !strings.HasSuffix(base, "/v1") {
		base += "/v1"
	}
	u.Path = base + f.path()
	return u.String(), nil
}

func (g Gateway) ask(ctx context.Context, f format, endpoint string, p probe) (*modelReply, *install.Diagnosis) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	response, err := g.post(ctx, f, endpoint, p)
	if err != nil {
		return nil, new(failure("no reply: "+err.Error(), "check --gateway, and that the gateway is running"))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, replyLimit))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, new(failure(fmt.Sprintf("the gateway answered %s: %.300s", response.Status, g.excerpt(body)), statusFix(response.StatusCode)))
	case err != nil:
		return nil, new(failure("truncated: the reply broke off: "+err.Error(), fixCutOff))
	case p.stream && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		return nil, new(failure("not streamed: the reply is no event stream", "switch on streaming for this model in the gateway"))
	}
	r := &modelReply{}
	if p.stream {
		err = readEvents(f, body, r)
	} else {
		err = f.whole(body, r)
	}
	if err != nil {
		return nil, new(failure(err.Error(), "check --gateway and --format, and read the gateway's log"))
	}
	return r, nil
}

func (g Gateway) post(ctx context.Context, f format, endpoint string, p probe) (*http.Response, error) {
	body, err := json.Marshal(f.request(g.Model, p.prompt(), p.stream))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	f.authorise(request.Header, g.Key)
	// A redirect would take an x-api-key header along to wherever it leads.
	noRedirects := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := noRedirects.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // without the address, whose query may contain a secret
	}
	return response, err
}

// readEvents gives f the data of each server-sent event. One that no blank line ends was cut off.
func readEvents(f format, stream []byte, r *modelReply) error {
	var data [][]byte
	for line := range bytes.Lines(stream) {
		line = bytes.TrimRight(line, "\r\n")
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, bytes.TrimSpace(value))
		} else if len(line) == 0 && data != nil {
			if err := f.event(bytes.Join(data, []byte("\n")), r); err != nil {
				return err
			}
			data = nil
		}
	}
	return nil
}

func statusFix(status int) string {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return "put a key that may use this model in ASSENT_GATEWAY_KEY"
	case http.StatusTooManyRequests:
		return "try again later, or raise the key's limit"
	}
	return "check --gateway, --model and --format, and read the gateway's log"
}

// excerpt redacts before anything is cut, which could leave part of the key.
func (g Gateway) excerpt(body []byte) string {
	return strings.Join(strings.Fields(g.redact(string(body))), " ")
}

func (g Gateway) redact(text string) string {
	if g.Key == "" {
		return text
	}
	return strings.ReplaceAll(text, g.Key, "[key]")
}
