package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"
)

// The codes of problems that the client finds by itself.
const (
	codeUnreachable = "host_unreachable"
	codeUntrusted   = "host_untrusted"
	codeUnexpected  = "reply_unexpected"
)

// A reply is an HTTP response. It may come from a proxy instead of the host.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// refusal returns nil for a success, and reads the API's problems and OAuth's errors alike.
func (r reply) refusal() error {
	if len(r.body) > maxReply {
		return &Problem{Code: codeUnexpected, Status: r.status, Detail: "the reply is over 16 MiB; check that the URL is an Assent host's"}
	}
	if r.status/100 == 2 {
		return nil
	}
	if r.status/100 == 3 {
		return &Problem{Code: codeUnexpected, Status: r.status, Detail: fmt.Sprintf(
			"the URL redirects to %.200q, and redirects are not followed; use the host's final address", r.header.Get("Location"))}
	}
	var said struct {
		Title       string `json:"title"`
		Detail      string `json:"detail"`
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	if json.Unmarshal(r.body, &said) != nil || said.Title+said.Error == "" {
		return r.unexpected()
	}
	return &Problem{Code: cmp.Or(said.Title, said.Error), Detail: cmp.Or(said.Detail, said.Description), Status: r.status}
}

func (r reply) unexpected() *Problem {
	return &Problem{Code: codeUnexpected, Status: r.status, Detail: fmt.Sprintf(
		"the reply (HTTP %d) is not one that Assent gives; check the URL and any proxy in front of the host", r.status)}
}

// decode returns the zero T and an error unless the reply is JSON that valid accepts.
func decode[T any](r reply, valid func(T) bool) (T, error) {
	var value, zero T
	if json.Unmarshal(r.body, &value) != nil || !valid(value) {
		return zero, r.unexpected()
	}
	return value, nil
}

func decodeResult(r reply, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	return decode(r, func(r Result) bool {
		return slices.Contains([]Outcome{Pending, Confirmed, Declined, Expired, Failed}, r.Outcome)
	})
}

// checkText refuses what JSON would silently alter: two different actions must never be sent as one.
func checkText(slots Slots, binding string) error {
	for name, value := range slots {
		if !utf8.ValidString(value) {
			return malformed(fmt.Sprintf("slot %.64q is not valid UTF-8; convert or escape it", name))
		}
	}
	if !utf8.ValidString(binding) {
		return malformed("the binding is not valid UTF-8; write a hash in hexadecimal")
	}
	return nil
}

func malformed(detail string) *Problem { return &Problem{Code: "request_malformed", Detail: detail} }
