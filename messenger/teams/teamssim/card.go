package teamssim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Message is one of the bot's cards, as a person sees it.
type Message struct {
	ID           string
	Conversation *Conversation
	// Card is the JSON that the bot sent, and Summary what a notification shows.
	Card    json.RawMessage
	Summary string
	// Text is all that can be read, and Monospace the part of it in that font.
	Text, Monospace string
	// Links are the addresses that a click opens.
	Links   []string
	Buttons []Button
	// Input is the id of its text box, if it has one.
	Input string
}

// A Button is an Action.Execute.
type Button struct {
	Type, Title, Verb string
	Data              map[string]string
}

// An element has the part of the Adaptive Card schema that is simulated. Anything else is refused.
type element struct {
	Type, Spacing, Style, ID string
	IsMultiline              bool
	Items                    []element
	Actions                  []Button
	Inlines                  []struct {
		Type, Text, Weight, FontType, Color string
		Highlight                           bool
		SelectAction                        *struct{ Type, URL string }
	}
}

func decodeStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func render(body []byte) (m Message, err error) {
	var activity struct {
		Type, Summary string
		Attachments   []struct {
			ContentType string
			Content     json.RawMessage
		}
	}
	if err := decodeStrictly(body, &activity); err != nil {
		return m, err
	}
	if activity.Type != "message" || len(activity.Attachments) != 1 || activity.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive" {
		return m, errors.New("want a message with one Adaptive Card")
	}
	var card struct {
		Type, Version string
		Body          []element
		MSTeams       struct{ Width string }
	}
	m.Card, m.Summary = activity.Attachments[0].Content, activity.Summary
	if err := decodeStrictly(m.Card, &card); err != nil {
		return m, err
	}
	if card.Type != "AdaptiveCard" || !slices.Contains([]string{"1.4", "1.5"}, card.Version) || len(card.Body) == 0 {
		return m, errors.New("want a card with a body, of a version that has Action.Execute and works on phones")
	}
	err = m.add(card.Body)
	m.Text = strings.TrimSuffix(m.Text, "\n")
	return m, err
}

func (m *Message) add(elements []element) (err error) {
	for _, e := range elements {
		switch {
		case e.Type == "Container" && len(e.Items) > 0:
			err = m.add(e.Items)
		case e.Type == "RichTextBlock" && len(e.Inlines) > 0:
			err = m.addText(e)
		case e.Type == "Input.Text" && e.ID != "":
			m.Input = e.ID
		case e.Type == "ActionSet" && len(e.Actions) > 0 && len(e.Actions) <= 6:
			m.Buttons = append(m.Buttons, e.Actions...)
			if slices.ContainsFunc(e.Actions, func(b Button) bool { return b.Type != "Action.Execute" || b.Title == "" }) {
				err = errors.New("want only Action.Execute, with a title")
			}
		default:
			err = fmt.Errorf("a %q is unknown, empty or too full", e.Type)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	dateFunction = regexp.MustCompile(`\{\{(?:DATE|TIME)\((\d{4}-[^(),]+)(?:, ?(?:COMPACT|SHORT|LONG))?\)\}\}`)
	collapsing   = regexp.MustCompile(`[ \t]+`)
	offTheCard   = regexp.MustCompile(`([^ \n\x{2003}\x{200B}]{60})[^ \n\x{2003}\x{200B}]+`)
	// asRead gives each special space the meaning that it has to the eye.
	asRead = strings.NewReplacer("\u00A0", " ", "\u2003\u2003\u2003\u2003", "\t", "\u200B", "")
)

// addText does to each run what Microsoft's renderer does.
func (m *Message) addText(block element) error {
	for _, run := range block.Inlines {
		if run.Type != "TextRun" || run.Text == "" {
			return errors.New("want only TextRun, with text")
		}
		text := collapsing.ReplaceAllString(dateFunction.ReplaceAllString(run.Text, "[local $1]"), " ")
		if run.FontType == "Monospace" {
			text = offTheCard.ReplaceAllString(strings.ReplaceAll(text, "\n ", "\n"), "$1")
			m.Monospace += asRead.Replace(text)
		}
		m.Text += asRead.Replace(text)
		if run.SelectAction != nil {
			m.Links = append(m.Links, run.SelectAction.URL)
		}
	}
	m.Text += "\n"
	return nil
}
