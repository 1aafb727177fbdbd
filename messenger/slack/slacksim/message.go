package slacksim

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// Slack's limits. It states none for rich text, so the limit of a text object applies here.
const (
	maxBlocks   = 50
	maxText     = 3000
	maxFallback = 4000
	maxButtons  = 25 // in a block
	maxLabel    = 75
	maxValue    = 2000
)

// A Message is a snapshot of one message.
type Message struct {
	Conversation, TS, Thread, User string
	// Text is what a reader sees. Code has its runs in the code style and its preformatted boxes,
	// and Links what can be clicked in it.
	Text        string
	Code, Links []string
	// Times has the dates that a reader's app shows in its own zone. Text has their fallbacks.
	Times   []time.Time
	Buttons []Button
	// Fallback is the top-level text as it was sent, markup and all.
	Fallback string
	Unfurls  bool

	blocks json.RawMessage
}

// A Button is an element of an actions block.
type Button struct{ Label, Value string }

// An element is a block, or anything inside one.
type element struct {
	Type     string
	Elements []element
	Text     json.RawMessage // a string in rich text, and a text object on a button
	URL      string
	Value    string
	ActionID string `json:"action_id"`
	Style    struct{ Code bool }

	Timestamp        int64 // of a date, with its Format and Fallback
	Format, Fallback string
}

// parseMessage knows only the blocks in which text stays text, and so refuses mrkdwn.
func parseMessage(form url.Values) (Message, refusal) {
	m := Message{User: Bot, Thread: form.Get("thread_ts"), Fallback: form.Get("text"), blocks: json.RawMessage(form.Get("blocks"))}
	var blocks []element
	switch {
	case json.Unmarshal(m.blocks, &blocks) != nil:
		return m, "invalid_blocks_format"
	case len(blocks) == 0 && m.Fallback == "":
		return m, "no_text"
	case size(m.Fallback) > maxFallback:
		return m, "msg_too_long"
	case len(blocks) > maxBlocks || !all(blocks, m.addBlock):
		return m, "invalid_blocks"
	case size(m.Text) > maxText:
		return m, "msg_blocks_too_long"
	}
	return m, ""
}

// all reports whether there are elements, and add takes every one.
func all(elements []element, add func(element) bool) bool {
	return len(elements) > 0 && !slices.ContainsFunc(elements, func(e element) bool { return !add(e) })
}

func (m *Message) addBlock(b element) bool {
	if b.Type == "rich_text" {
		return all(b.Elements, m.addSection)
	}
	ids := map[string]bool{}
	for _, e := range b.Elements {
		ids[e.ActionID] = true
	}
	return b.Type == "actions" && len(ids) == len(b.Elements) && len(ids) <= maxButtons && all(b.Elements, m.addButton)
}

func (m *Message) addSection(s element) bool {
	boxed := s.Type == "rich_text_preformatted"
	return (boxed || s.Type == "rich_text_section") && all(s.Elements, func(e element) bool {
		if e.Type == "link" {
			m.Text, m.Links = m.Text+e.URL, append(m.Links, e.URL)
			return e.URL != ""
		}
		if e.Type == "date" {
			m.Text, m.Times = m.Text+e.Fallback, append(m.Times, time.Unix(e.Timestamp, 0))
			return !boxed && e.Timestamp > 0 && e.Format != ""
		}
		var text string
		if e.Type != "text" || json.Unmarshal(e.Text, &text) != nil {
			return false
		}
		if m.Text += text; boxed || e.Style.Code {
			m.Code = append(m.Code, text)
		}
		return text != ""
	})
}

func (m *Message) addButton(b element) bool {
	var label struct{ Type, Text string }
	if b.Type != "button" || json.Unmarshal(b.Text, &label) != nil {
		return false
	}
	m.Buttons = append(m.Buttons, Button{label.Text, b.Value})
	return label.Type == "plain_text" && label.Text != "" && size(label.Text) <= maxLabel && size(b.Value) <= maxValue
}

func size(s string) int { return len(utf16.Encode([]rune(s))) }

// escape is what Slack does to all that people type.
func escape(s string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(s)
}
