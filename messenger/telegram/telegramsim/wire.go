package telegramsim

import (
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strconv"
)

const maxRequest = 1 << 20

type wireReply struct {
	OK     bool `json:"ok"`
	Result any  `json:"result,omitempty"`
	*refusal
}

type refusal struct {
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after,omitempty"`
		MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
	} `json:"parameters,omitzero"`
}

func refuse(status int, why string) *refusal {
	r := &refusal{Code: status, Description: http.StatusText(status)}
	if why != "" {
		r.Description += ": " + why
	}
	return r
}

func badRequest(why string) *refusal { return refuse(http.StatusBadRequest, why) }

type wireUser struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	Username  string `json:"username,omitempty"`
	Language  string `json:"language_code,omitempty"`
}

type wireChat struct {
	ID   int64  `json:"id"`
	Type string `json:"type"`
}

type wireMessage struct {
	ID       int          `json:"message_id"`
	From     wireUser     `json:"from"`
	Chat     wireChat     `json:"chat"`
	Date     int64        `json:"date"`
	Text     string       `json:"text"`
	Entities []Entity     `json:"entities,omitempty"`
	ReplyTo  *wireMessage `json:"reply_to_message,omitempty"`
	Origin   *wireOrigin  `json:"forward_origin,omitempty"`
	Markup   markup       `json:"reply_markup,omitzero"`
}

type wireOrigin struct {
	Type   string `json:"type"`
	Date   int64  `json:"date"`
	Sender string `json:"sender_user_name"`
}

type wirePress struct {
	ID       string       `json:"id"`
	From     wireUser     `json:"from"`
	Message  *wireMessage `json:"message"`
	Instance string       `json:"chat_instance"`
	Data     string       `json:"data"`
}

type wireUpdate struct {
	ID      int64        `json:"update_id"`
	Message *wireMessage `json:"message,omitempty"`
	Press   *wirePress   `json:"callback_query,omitempty"`
	raw     map[string]json.RawMessage
}

// MarshalJSON writes an injected update's fields as they were given.
func (u wireUpdate) MarshalJSON() ([]byte, error) {
	if u.raw != nil {
		fields := map[string]json.RawMessage{"update_id": strconv.AppendInt(nil, u.ID, 10)}
		for name, value := range u.raw {
			fields[name] = value
		}
		return json.Marshal(fields)
	}
	type plain wireUpdate
	return json.Marshal(plain(u))
}

type markup struct {
	Keyboard   [][]Button `json:"inline_keyboard,omitempty"`
	ForceReply bool       `json:"force_reply,omitempty"`
}

// params contains a call's parameters as a form carries them: strings bare, all else as JSON.
type params map[string]string

func readParams(w http.ResponseWriter, r *http.Request) (params, *refusal) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
	if err := r.ParseMultipartForm(maxRequest); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, badRequest("can't parse the form")
	}
	p := params{}
	for name := range r.Form {
		p[name] = r.Form.Get(name)
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return p, nil
	}
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		return nil, badRequest("can't parse JSON")
	}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		p[name] = text
	}
	return p, nil
}

// decode fills each destination from the parameter of that name, if it was sent.
func (p params) decode(into map[string]any) *refusal {
	for name, dest := range into {
		if p[name] != "" && json.Unmarshal([]byte(p[name]), dest) != nil {
			return badRequest("can't parse " + name)
		}
	}
	return nil
}
