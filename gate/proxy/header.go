package proxy

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// statelessVersion is the first revision in which a request repeats parts of its body in headers.
const statelessVersion = "2026-07-28"

// A schema is as much of a tool's input schema as says which arguments go into headers.
type schema struct {
	Header     string            `json:"x-mcp-header"`
	Properties map[string]schema `json:"properties"`
}

// postHeader returns the headers that describe a message under a revision of the protocol.
func postHeader(m message, version string, input schema) http.Header {
	header := http.Header{"Accept": {typeJSON + ", " + typeEvents}}
	if version != "" {
		header.Set(headerVersion, version)
	}
	if version < statelessVersion || m.method == "" {
		return header
	}
	if header.Set(headerMethod, m.method); m.subject != "" {
		header.Set(headerName, headerValue(m.subject))
	}
	input.addParams(header, m.arguments)
	return header
}

func (s schema) addParams(header http.Header, value json.RawMessage) {
	if len(value) == 0 || string(value) == "null" {
		return
	}
	if s.Header != "" {
		text := string(value) // a number or a boolean, unless it is a string
		_ = json.Unmarshal(value, &text)
		header.Set("Mcp-Param-"+s.Header, headerValue(text))
	}
	var fields map[string]json.RawMessage
	if len(s.Properties) > 0 && json.Unmarshal(value, &fields) == nil {
		for name, property := range s.Properties {
			property.addParams(header, fields[name])
		}
	}
}

// headerValue encodes a text that a header could not carry as it is.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	if strings.TrimSpace(text) != text || strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) ||
		strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}

// checkHeader refuses headers that name another method or tool than the body does, since a gateway may act on them.
func checkHeader(header http.Header, p *packet) error {
	for _, m := range p.messages {
		for _, method := range header.Values(headerMethod) {
			if method != m.method {
				return fmt.Errorf("its %s header differs from its body", headerMethod)
			}
		}
		for _, name := range header.Values(headerName) {
			if m.method == methodCall && name != m.tool && name != headerValue(m.tool) {
				return fmt.Errorf("its %s header differs from its body", headerName)
			}
		}
	}
	return nil
}
