package telegramsim

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Fault is a way for a call to go wrong. Set one of Status, RetryAfter and LoseReply.
type Fault struct {
	// Status refuses the call, with Description if there is one.
	Status      int
	Description string
	// RetryAfter refuses it with 429, and so every call to that chat for this many seconds.
	RetryAfter int
	// LoseReply does the call's work, and then answers 502 with a page that echoes the path.
	LoseReply bool

	// Chat, if set, limits the fault to calls to that chat.
	Chat int64
	// After lets this many calls succeed first.
	After int
}

type plannedFault struct {
	Fault
	method string
	left   int
}

// Fail makes the next n calls of a method, such as "sendMessage", fail with f.
func (s *Server) Fail(method string, n int, f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &plannedFault{f, method, n})
}

// Heal drops the faults that have yet to happen.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

func (s *Server) takeFault(c Call) Fault {
	for _, f := range s.faults {
		if f.left <= 0 || !strings.EqualFold(f.method, c.Method) || f.Chat != 0 && f.Chat != c.Chat {
			continue
		}
		if f.After > 0 {
			f.After--
			continue
		}
		f.left--
		return f.Fault
	}
	return Fault{}
}

// failure is how f refuses the call, if it does.
func (s *Server) failure(f Fault, c Call) *refusal {
	switch {
	case f.RetryAfter > 0:
		wait := time.Duration(f.RetryAfter) * time.Second
		if target := s.chats[c.Chat]; target != nil {
			target.quietUntil = c.At.Add(wait)
		}
		return tooManyRequests(wait)
	case f.Status != 0:
		return refuse(f.Status, f.Description)
	}
	return nil
}

func (s *Server) throttle(c *chat) *refusal {
	if wait := time.Until(c.quietUntil); wait > 0 {
		return tooManyRequests(wait)
	}
	if !s.config.RateLimits || c.limit.Allow() && s.overall.Allow() {
		return nil
	}
	wait := time.Duration(float64(time.Second) / float64(c.limit.Limit())).Round(time.Second)
	c.quietUntil = time.Now().Add(wait)
	return tooManyRequests(wait)
}

func tooManyRequests(wait time.Duration) *refusal {
	seconds := int(math.Ceil(wait.Seconds()))
	r := refuse(http.StatusTooManyRequests, "retry after "+strconv.Itoa(seconds))
	r.Parameters.RetryAfter = seconds
	return r
}

// A Call is one finished request by the bot.
type Call struct {
	Method string
	Chat   int64 // 0 if it named none
	Status int   // 200 if the work was done, even if the reply was then lost
	Error  string
	At     time.Time
}

// Calls lists the bot's calls of a method, oldest first; "" lists all.
func (s *Server) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool {
		return method != "" && !strings.EqualFold(c.Method, method)
	})
}
