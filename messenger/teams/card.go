package teams

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"assent/messenger"
)

// An outgoing is a message with one Adaptive Card. It has no text of its own: Teams would send that
// as a second message, and then refuse to redraw either.
type outgoing struct {
	Type        string           `json:"type"`
	Summary     string           `json:"summary"`
	Attachments []cardAttachment `json:"attachments"`
}

type cardAttachment struct {
	ContentType string `json:"contentType"`
	Content     card   `json:"content"`
}

type card struct {
	Type    string    `json:"type"`
	Version string    `json:"version"`
	Body    []element `json:"body"`
	Teams   struct {
		Width string `json:"width"`
	} `json:"msteams"`
}

// An element is a RichTextBlock, a Container, an ActionSet or an Input.Text. It is never a TextBlock,
// which renders Markdown.
type element struct {
	Type      string    `json:"type"`
	Spacing   string    `json:"spacing,omitempty"`
	Inlines   []run     `json:"inlines,omitempty"`
	Style     string    `json:"style,omitempty"`
	Items     []element `json:"items,omitempty"`
	Actions   []action  `json:"actions,omitempty"`
	ID        string    `json:"id,omitempty"`
	Multiline bool      `json:"isMultiline,omitempty"`
}

type run struct {
	Type   string  `json:"type"`
	Text   string  `json:"text"`
	Weight string  `json:"weight,omitempty"`
	Font   string  `json:"fontType,omitempty"`
	Marked bool    `json:"highlight,omitempty"`
	Color  string  `json:"color,omitempty"`
	Link   *action `json:"selectAction,omitempty"`
}

type action struct {
	Type  string     `json:"type"`
	Title string     `json:"title,omitempty"`
	Verb  string     `json:"verb,omitempty"`
	Data  actionData `json:"data,omitzero"`
	URL   string     `json:"url,omitempty"`
}

// actionData comes back with a press. Cards outlive versions: keep the keys.
type actionData struct {
	Button string `json:"button,omitempty"`
	// Prompt is the text above a reply box. Teams adds what was typed there as Reply.
	Prompt string `json:"prompt,omitempty"`
	Reply  string `json:"reply,omitempty"`
}

func (b *Bot) draw(m messenger.Message) outgoing {
	c := card{Type: "AdaptiveCard", Version: "1.4", Body: b.paragraphs(m.Text)}
	c.Teams.Width = "Full"
	for _, row := range m.Buttons {
		set := element{Type: "ActionSet"}
		for _, button := range row {
			set.Actions = append(set.Actions, execute(button.Label, actionData{Button: button.Data}))
		}
		c.Body = append(c.Body, set)
	}
	if m.WantsReply {
		send := execute("Send", actionData{Prompt: textOf(m.Text)})
		c.Body = append(c.Body, element{Type: "Input.Text", ID: "reply", Multiline: true}, element{Type: "ActionSet", Actions: []action{send}})
	}
	return outgoing{"message", summary(m.Text), []cardAttachment{{"application/vnd.microsoft.card.adaptive", c}}}
}

func execute(title string, data actionData) action {
	return action{Type: "Action.Execute", Title: title, Verb: "press", Data: data}
}

// paragraphs makes an element of each of the host's lines, because Teams's apps disagree about
// a line break at the edge of a run. Each block of text gets a box.
func (b *Bot) paragraphs(spans []messenger.Span) (body []element) {
	breaks := 2 // since the last text
	begin := func(e element) {
		if breaks < 2 {
			e.Spacing = "None"
		}
		body = append(body, e)
	}
	for _, s := range spans {
		if s.Style == messenger.Block {
			begin(element{Type: "Container", Style: "emphasis", Items: []element{{Type: "RichTextBlock", Inlines: b.runs(s)}}})
			breaks = 0
			continue
		}
		for i, line := range strings.Split(s.Text, "\n") {
			if breaks += min(i, 1); line == "" {
				continue
			}
			if breaks > 0 || body[len(body)-1].Inlines == nil {
				begin(element{Type: "RichTextBlock"})
			}
			s.Text, breaks = line, 0
			last := &body[len(body)-1]
			last.Inlines = append(last.Inlines, b.runs(s)...)
		}
	}
	return body
}

func (b *Bot) runs(s messenger.Span) (runs []run) {
	r := run{Type: "TextRun"}
	switch {
	case !s.At.IsZero():
		r.Text = fmt.Sprintf("{{DATE(%[1]s, SHORT)}} {{TIME(%[1]s)}}", s.At.UTC().Format(time.RFC3339))
		return []run{r}
	case s.Style == messenger.Value, s.Style == messenger.Block:
		r.Font, r.Marked, s.Text = "Monospace", s.Style == messenger.Value, keepVisible(s.Text) // within a line, the font alone is easy to miss
	case s.Style == messenger.Strong:
		r.Weight = "Bolder"
	case strings.HasPrefix(s.Text, b.PublicURL+"/") && !strings.Contains(s.Text, " "): // the host's link to itself
		r.Color, r.Link = "Accent", &action{Type: "Action.OpenUrl", URL: s.Text}
	}
	for _, r.Text = range splitFunctions(s.Text) {
		runs = append(runs, r)
	}
	return runs
}

func textOf(spans []messenger.Span) string {
	var all strings.Builder
	for _, s := range spans {
		all.WriteString(s.Text)
	}
	return all.String()
}

// summary is the first line, for notifications. Microsoft does not say what is markup there, so it keeps
// only words and their punctuation.
func summary(spans []messenger.Span) string {
	line, _, _ := strings.Cut(strings.TrimSpace(textOf(spans)), "\n")
	words := strings.FieldsFunc(line, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Sc) && !strings.ContainsRune(".,:?!-/'’", r)
	})
	line = strings.Join(words, " ")
	if short := fmt.Sprintf("%.120s", line); short != line {
		return short + "…"
	}
	return line
}
