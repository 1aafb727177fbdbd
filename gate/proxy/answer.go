package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// JSON-RPC's error codes.
const (
	codeInvalidRequest = -32600
	codeNoSuchMethod   = -32601
	codeInternal       = -32603
)

// A response is one that the proxy gives in the server's place.
type response struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  *toolError      `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type toolError struct {
	ResultType string        `json:"resultType,omitempty"`
	Content    []textContent `json:"content"`
	IsError    bool          `json:"isError"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *rpcError) Error() string { return fmt.Sprintf("%.300s (error %d)", e.Message, e.Code) }

// refused answers a packet that the gate has kept from the server. A call gets a tool's error, which the
// model reads, unless the client expects a task in answer and would not show it.
func (p *packet) refused(cause error) []byte {
	text := fmt.Sprintf("Assent did not let this run: %v.", cause)
	if reason, ok := errors.AsType[refusal](cause); ok {
		text = string(reason)
	}
	m := p.messages[0]
	if p.isBatch || m.asTask {
		return p.failed(&rpcError{Code: codeInternal, Message: text})
	}
	result := &toolError{Content: []textContent{{"text", text}}, IsError: true}
	if m.version != "" {
		result.ResultType = "complete"
	}
	return encode(response{JSONRPC: "2.0", ID: m.id, Result: result})
}

// invalid answers a packet that cannot be read safely. With no request in it, the answer's id is null.
func (p *packet) invalid(cause error) []byte {
	e := &rpcError{Code: codeInvalidRequest, Message: fmt.Sprintf("Assent did not pass this message on: %v.", cause)}
	if !p.hasRequest() {
		return encode(response{JSONRPC: "2.0", Error: e})
	}
	return p.failed(e)
}

// unanswered is the error for a packet that the proxy tried to send. A nil packet is a request with no body.
func (p *packet) unanswered(cause error) *rpcError {
	text := fmt.Sprintf("Assent's proxy got no answer from the server: %v.", cause)
	if p != nil && len(p.calls) == 1 && p.calls[0].approved {
		text += " The call's approval is used up, so repeating it asks again."
	}
	return &rpcError{Code: codeInternal, Message: text}
}

// failed gives each request in a packet the same error. It returns nil if there is none.
func (p *packet) failed(e *rpcError) []byte {
	var all []response
	for _, m := range p.messages {
		if m.isRequest() {
			all = append(all, response{JSONRPC: "2.0", ID: m.id, Error: e})
		}
	}
	switch {
	case all == nil:
		return nil
	case p.isBatch:
		return encode(all)
	}
	return encode(all[0])
}

func (p *packet) hasRequest() bool { return slices.ContainsFunc(p.messages, message.isRequest) }

func encode[T any](value T) []byte {
	text, _ := json.Marshal(value) // its raw parts have been parsed
	return text
}

// A serverMessage is as much of a server's JSON-RPC message as the proxy needs.
type serverMessage struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Error  *rpcError       `json:"error"`
	Result struct {
		ProtocolVersion string       `json:"protocolVersion"`
		Tools           []listedTool `json:"tools"`
		NextCursor      string       `json:"nextCursor"`
		ResultType      string       `json:"resultType"`
		RequestState    string       `json:"requestState"`
	} `json:"result"`
}

// parseServerMessages reads a message or a batch. It skips each field of an unexpected type, and all that is not JSON.
func parseServerMessages(text []byte) []serverMessage {
	var batch []serverMessage
	for _, c := range text {
		switch c {
		case '[':
			_ = json.Unmarshal(text, &batch)
			return batch
		case '{':
			batch = make([]serverMessage, 1)
			_ = json.Unmarshal(text, &batch[0])
			return batch
		}
	}
	return nil
}

// answers returns the key of the request that a message responds to, or "".
func (m serverMessage) answers() string {
	if m.Method != "" || cmp.Or(string(m.ID), "null") == "null" {
		return ""
	}
	return idKey(m.ID)
}
