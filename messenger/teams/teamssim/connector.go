package teamssim

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// maxMessage is the size in UTF-16 up to which Teams promises to deliver a message.
const maxMessage = 80_000

// A Call is one request to the Bot Connector.
type Call struct {
	Path   string
	At     time.Time
	Status int
}

// Calls returns them all, oldest first.
func (s *Server) Calls() []Call { return read(s, func() []Call { return slices.Clone(s.calls) }) }

// A Fault is a refusal.
type Fault struct {
	Status     int
	Code       string
	RetryAfter int // seconds
	Location   string
	// Late carries the request out first, so that only the reply is lost.
	Late bool

	detail string
}

// FailNextWrite applies f to the next message that is sent or redrawn.
func (s *Server) FailNextWrite(f Fault) { s.change(func() { s.faults = append(s.faults, f) }) }

func badArgument(detail string) *Fault {
	return &Fault{Status: http.StatusBadRequest, Code: "BadArgument", detail: detail}
}

// A method runs with the lock, and returns the id of what it made.
type method func(r *http.Request, body []byte) (id string, refusal *Fault)

func (s *Server) connector(m method) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		s.change(func() {
			id, refusal := s.admit(m, r, body)
			status, result := http.StatusCreated, Object{"id": id}
			if refusal != nil {
				status, result = refusal.Status, Object{"error": Object{"code": refusal.Code, "message": refusal.detail}}
				refusal.setHeaders(w.Header())
			}
			s.calls = append(s.calls, Call{r.URL.Path, time.Now(), status})
			reply(w, status, result)
		})
	})
}

func (f *Fault) setHeaders(h http.Header) {
	if f.RetryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(f.RetryAfter))
	}
	if f.Location != "" {
		h.Set("Location", f.Location)
	}
}

func (s *Server) admit(m method, r *http.Request, body []byte) (string, *Fault) {
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case !bearer || !s.tokens[token]:
		return "", &Fault{Status: http.StatusUnauthorized, Code: "BotNotRegistered", detail: token}
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return "", badArgument("the body is not JSON")
	case 2*len(utf16.Encode([]rune(string(body)))) > maxMessage:
		return "", &Fault{Status: http.StatusRequestEntityTooLarge, Code: "MessageSizeTooBig"}
	case len(s.faults) == 0 || r.PathValue("conversation") == "":
		return m(r, body)
	}
	fault := s.faults[0]
	if s.faults = s.faults[1:]; fault.Late {
		_, _ = m(r, body)
	}
	return "", &fault
}

func (s *Server) createConversation(_ *http.Request, body []byte) (string, *Fault) {
	var asked struct {
		Bot         struct{ ID string }
		Members     []struct{ ID string }
		ChannelData struct{ Tenant struct{ ID string } }
	}
	if json.Unmarshal(body, &asked) != nil || asked.Bot.ID != "28:"+AppID || len(asked.Members) != 1 || asked.ChannelData.Tenant.ID != Tenant {
		return "", badArgument("a one-to-one conversation takes the bot, one member and the tenant")
	}
	p := s.people[asked.Members[0].ID]
	if p == nil {
		return "", &Fault{Status: http.StatusForbidden, Code: "ForbiddenOperationException", detail: "the app is not installed for this user"}
	}
	return p.ID, nil
}

// write sends a message or, if the path names one, redraws it.
func (s *Server) write(r *http.Request, body []byte) (string, *Fault) {
	c := s.conversations[r.PathValue("conversation")]
	m, err := render(body)
	switch {
	case c == nil:
		return "", &Fault{Status: http.StatusNotFound, Code: "ConversationNotFound"}
	case c.shut && c.kind == "personal":
		return "", &Fault{Status: http.StatusForbidden, Code: "ConversationBlockedByUser"}
	case c.shut:
		return "", &Fault{Status: http.StatusForbidden, Code: "BotNotInConversationRoster"}
	case err != nil:
		return "", badArgument(err.Error())
	}
	if m.ID, m.Conversation = r.PathValue("activity"), c; m.ID == "" {
		m.ID = s.nextID()
		c.messages = append(c.messages, m)
		return m.ID, nil
	}
	at := slices.IndexFunc(c.messages, func(old Message) bool { return old.ID == m.ID })
	if at < 0 {
		return "", &Fault{Status: http.StatusNotFound, Code: "ActivityNotFoundInConversation"}
	}
	c.messages[at] = m
	return m.ID, nil
}
