package slacksim

import (
	"math"
	"slices"
	"time"
)

// A Fault is a way for a call to go wrong. Set one field.
type Fault struct {
	// Error refuses the call with one of Slack's codes.
	Error string
	// Status refuses it with a page that echoes the token.
	Status int
	// RetryAfter refuses it with 429, and so every call to its conversation for this many seconds.
	RetryAfter int
	// LoseReply does the call's work, and then answers 502.
	LoseReply bool
}

type plannedFault struct {
	Fault
	method string
	left   int
}

// Fail makes the next n calls of a method, such as "chat.update", fail with f.
func (s *Server) Fail(method string, n int, f Fault) {
	s.change(func() { s.faults = append(s.faults, &plannedFault{f, method, n}) })
}

func (s *Server) takeFault(c Call) Fault {
	for _, f := range s.faults {
		if f.left > 0 && f.method == c.Method {
			f.left--
			return f.Fault
		}
	}
	return Fault{}
}

// throttle returns the seconds that a call must wait, if any.
func (s *Server) throttle(call Call, f Fault) int {
	c := s.conversations[call.Conversation]
	if c == nil {
		return f.RetryAfter
	}
	if f.RetryAfter > 0 {
		c.quietUntil = call.At.Add(time.Duration(f.RetryAfter) * time.Second)
	}
	return int(math.Ceil(max(c.quietUntil.Sub(call.At), 0).Seconds()))
}

// A Call is one finished request by the app.
type Call struct {
	Method, Conversation string
	Error                string // "" if the work was done, even if the reply was then lost
	At                   time.Time

	retryAfter int
}

// Calls lists the app's calls of a method, oldest first; "" lists all.
func (s *Server) Calls(method string) []Call {
	calls := read(s, func() []Call { return slices.Clone(s.calls) })
	return slices.DeleteFunc(calls, func(c Call) bool { return method != "" && c.Method != method })
}
