package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"assent/gate/agent"
)

// maxPacket is the most that a client may send at once. What a server sends has no limit.
const maxPacket = 64 << 20

var errTooLarge = fmt.Errorf("it is over %d MiB; do the work in smaller calls", maxPacket>>20)

const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodCall        = "tools/call"
	methodList        = "tools/list"
)

// Since revision 2026-07-28 there is no initialize. Each request has these in its _meta instead.
const (
	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaClient       = "io.modelcontextprotocol/clientInfo"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
)

// A packet is one line or HTTP body from the client: a message, or a batch of them.
type packet struct {
	// text is all that is ever sent on, so the server gets the bytes that were judged.
	text     []byte
	isBatch  bool
	messages []message
	calls    []*call
}

// A message is as much of a client's JSON-RPC message as the proxy needs.
type message struct {
	// id is nil for a notification. key is the same for every way to write an id.
	id  json.RawMessage
	key string
	// method is empty for a response.
	method string
	// client and version are set if the message states them.
	client, version string
	meta            agent.Object
	// subject is the tool, prompt or resource that a request names.
	subject string
	// cancels is the key of the request that a cancellation names.
	cancels string

	// The rest is for a tools/call.
	tool      string
	arguments json.RawMessage
	asTask    bool
	// continues is set if the call answers the server's request for input.
	continues    bool
	requestState string
	unknownParam string
}

func (m message) isRequest() bool { return m.method != "" && m.id != nil }

// parsePacket refuses whatever two JSON parsers could read as different calls. With an error it still
// returns the requests that it found, so that they can be answered.
func parsePacket(text []byte) (*packet, error) {
	p := &packet{text: bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))}
	items := []json.RawMessage{p.text}
	if p.isBatch = bytes.HasPrefix(p.text, []byte("[")); p.isBatch {
		items = nil
		if err := json.Unmarshal(p.text, &items); err != nil || len(items) == 0 {
			return p, errors.New("it is not a valid batch")
		}
	}
	var first error
	for _, item := range items {
		m, err := parseMessage(item)
		if p.isBatch && m.method == methodInitialize { // the bridge sends it again for each new session
			err = errors.New("initialize cannot be part of a batch")
		}
		p.messages, first = append(p.messages, m), cmp.Or(first, err)
	}
	return p, first
}

func parseMessage(text []byte) (message, error) {
	o := agent.ParseObject(text)
	m := message{id: o.Raw("id"), method: o.Text("method")}
	if err := o.Err(); err != nil {
		return guessRequest(text), err
	}
	if params := o.Raw("params"); m.method == methodCall || bytes.HasPrefix(params, []byte("{")) {
		m.readParams(o.Object("params"))
	}
	switch m.key = idKey(m.id); {
	case m.method == methodCall && m.id == nil:
		o.Fail("a tools/call needs an id")
	case m.method == methodCall:
		m.unknownParam = unknownParam(o.Raw("params"))
	case resemblesCall(m.method):
		o.Fail("the method %.80q must be spelled %q", m.method, methodCall)
	}
	return m, cmp.Or(o.Err(), checkKeys(text, m.method == methodCall))
}

func (m *message) readParams(params agent.Object) {
	m.meta = params.Object("_meta")
	m.version, m.client = m.meta.Text(metaVersion), m.meta.Object(metaClient).Text("name")
	switch m.method {
	case methodInitialize:
		m.client = params.Object("clientInfo").Text("name")
	case methodCancelled:
		m.cancels = idKey(params.Raw("requestId"))
	case "prompts/get":
		m.subject = params.Text("name")
	case "resources/read":
		m.subject = params.Text("uri")
	case "tasks/get", "tasks/update", "tasks/cancel":
		m.subject = params.Text("taskId")
	case methodCall:
		m.readCall(params)
	}
}

func (m *message) readCall(params agent.Object) {
	m.tool, m.asTask, m.requestState = params.Need("name"), params.Has("task"), params.Text("requestState")
	m.subject, m.continues = m.tool, m.requestState != "" || params.Has("inputResponses")
	if m.arguments = params.Raw("arguments"); m.arguments == nil {
		m.arguments = json.RawMessage("{}")
	}
	if m.arguments[0] != '{' {
		params.Fail(`"arguments" is not an object`)
	}
	if strings.ContainsFunc(m.tool, unicode.IsControl) || strings.TrimSpace(m.tool) != m.tool {
		params.Fail("the tool's name %.80q has a control character, or space around it", m.tool)
	}
}

// unknownParam returns a parameter of a tools/call that no revision of the protocol has, or "".
func unknownParam(params json.RawMessage) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(params, &fields) // readCall reports what is not an object
	for name := range fields {
		if !slices.Contains([]string{"name", "arguments", "_meta", "task", "inputResponses", "requestState"}, name) {
			return name
		}
	}
	return ""
}

// resemblesCall reports whether a lenient server could take a method for tools/call.
func resemblesCall(method string) bool {
	return strings.Join(strings.FieldsFunc(foldKey(method), func(c rune) bool { return !unicode.IsLetter(c) }), "") == "toolscall"
}

// foldKey returns what is left of a name for a parser that ignores letter case, or whose strings end at a zero byte.
func foldKey(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return strings.ToLower(strings.ToUpper(name))
}

// checkKeys refuses an object in which a parser could take one key for another. If deep is set, it also checks the objects inside.
func checkKeys(text []byte, deep bool) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var seen []map[string]bool // for each open object
	for {
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch container, length := d.StackIndex(d.StackDepth()); {
		case token.Kind() == '{':
			seen = append(seen, map[string]bool{})
		case token.Kind() == '}':
			seen = seen[:len(seen)-1]
		case container == '{' && length%2 == 1 && (deep || d.StackDepth() == 1):
			name, keys := token.String(), seen[len(seen)-1]
			if strings.Contains(name, "\x00") {
				return fmt.Errorf("the key %.80q has a zero byte", name)
			} else if keys[foldKey(name)] {
				return fmt.Errorf("the key %.80q appears twice, perhaps in another letter case", name)
			}
			keys[foldKey(name)] = true
		}
	}
}

// guessRequest finds the id and method at the start of a message that cannot be used, so that its sender need not time out.
func guessRequest(text []byte) (m message) {
	d := json.NewDecoder(bytes.NewReader(text))
	if first, _ := d.Token(); first != json.Delim('{') {
		return m
	}
	for {
		name, err := d.Token()
		var value json.RawMessage
		if err != nil || d.Decode(&value) != nil {
			return m
		}
		switch name {
		case "id":
			m.id = value
		case "method":
			_ = json.Unmarshal(value, &m.method) // anything but a string is no method
		}
	}
}

func idKey(id json.RawMessage) string {
	var text string
	if json.Unmarshal(id, &text) == nil {
		return `"` + text
	}
	return string(id)
}
