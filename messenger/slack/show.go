package slack

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"assent/messenger"
)

// Name implements [messenger.Channel].
func (a *App) Name() string { return name }

// Limits implements [messenger.Channel]. It stays under the 3000 characters of a text object, with
// room for the longer names that commands have here.
func (a *App) Limits() messenger.Limits { return messenger.Limits{Size: 2900, Spans: 100} }

// Show implements [messenger.Channel]. A ref is a message's timestamp. It ignores m.ReplyTo: Slack
// folds a reply away in a thread, where part of a card could be missed.
func (a *App) Show(ctx context.Context, chat, ref string, m messenger.Message) (string, error) {
	conversation, err := a.conversation(ctx, chat)
	if err != nil {
		return "", err
	}
	if ref == "" {
		_, ref, err = a.api.PostMessageContext(ctx, conversation, a.content(m))
	} else {
		_, ref, _, err = a.api.UpdateMessageContext(ctx, conversation, ref, a.content(m))
	}
	if err != nil {
		return "", fmt.Errorf("write to Slack: %w", a.translate(err))
	} else if ref == "" { // the library takes a reply that says nothing for success
		return "", errors.New("write to Slack: its reply names no message")
	}
	return ref, nil
}

// conversation returns Slack's id for a chat. Assent names a direct chat by its user's id, which chat.update refuses.
func (a *App) conversation(ctx context.Context, chat string) (string, error) {
	if !strings.HasPrefix(chat, "U") && !strings.HasPrefix(chat, "W") {
		return chat, nil
	}
	if id, ok := a.directs.Load(chat); ok {
		return id.(string), nil
	}
	direct, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{chat}})
	if err != nil {
		return "", fmt.Errorf("open a conversation in Slack: %w", a.translate(err))
	} else if direct == nil || direct.ID == "" {
		return "", errors.New("open a conversation in Slack: its reply names none")
	}
	a.directs.Store(chat, direct.ID)
	return direct.ID, nil
}

// content draws m as rich text, in which nothing is markup. Only the fallback, which notifications
// show, is parsed by Slack: it is escaped, and nothing in it is unfurled.
func (a *App) content(m messenger.Message) slack.MsgOption {
	blocks := []slack.Block{slack.NewRichTextBlock("", a.richText(m.Text)...)}
	for _, row := range m.Buttons {
		blocks = append(blocks, actions(row))
	}
	return slack.MsgOptionCompose(
		slack.MsgOptionBlocks(blocks...), slack.MsgOptionText(fallback(m.Text), true),
		slack.MsgOptionDisableMarkdown(), slack.MsgOptionParse(false),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	)
}

// richText puts each block of text in a box of its own, and what lies between them in sections.
func (a *App) richText(spans []messenger.Span) []slack.RichTextElement {
	var (
		all     []slack.RichTextElement
		section *slack.RichTextSection
	)
	for _, s := range spans {
		if s.Style == messenger.Block {
			box := &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{a.inline(s)}}
			all, section = append(all, box), nil
			continue
		}
		if section == nil {
			section = slack.NewRichTextSection()
			all = append(all, section)
		}
		section.Elements = append(section.Elements, a.inline(s))
	}
	return all
}

func (a *App) inline(s messenger.Span) slack.RichTextSectionElement {
	switch {
	case !s.At.IsZero():
		return slack.NewRichTextSectionDateElement(s.At.Unix(), "{date_short_pretty} {time}", nil, &s.Text)
	case s.Style == messenger.Block:
		return slack.NewRichTextSectionTextElement(s.Text, nil)
	case s.Style == messenger.Value:
		return slack.NewRichTextSectionTextElement(s.Text, &slack.RichTextSectionTextStyle{Code: true})
	case s.Style == messenger.Strong:
		return slack.NewRichTextSectionTextElement(s.Text, &slack.RichTextSectionTextStyle{Bold: true})
	case strings.HasPrefix(s.Text, a.PublicURL+"/") && !strings.ContainsAny(s.Text, " \n"): // the host's link to itself
		return slack.NewRichTextSectionLinkElement(s.Text, "", nil)
	}
	return slack.NewRichTextSectionTextElement(renameCommands(s.Text), nil)
}

// renameCommands rewrites "/pending" as "/assent pending" in the host's text, because all the apps of
// a workspace share one set of command names.
func renameCommands(words string) string {
	for _, c := range messenger.Menus()[""] {
		words = strings.ReplaceAll(words, " /"+c.Name, " "+slashCommand+" "+c.Name)
	}
	return words
}

func actions(row []messenger.Button) slack.Block {
	buttons := make([]slack.BlockElement, len(row))
	for i, b := range row {
		label := slack.NewTextBlockObject(slack.PlainTextType, fmt.Sprintf("%.75s", b.Label), false, false)
		buttons[i] = slack.NewButtonBlockElement(fmt.Sprint("button", i), b.Data, label)
	}
	return slack.NewActionBlock("", buttons...)
}

// fallback is the first line, cut short. Escaping may make it five times longer, and it still fits.
func fallback(spans []messenger.Span) string {
	var all strings.Builder
	for _, s := range spans {
		all.WriteString(s.Text)
	}
	line, _, _ := strings.Cut(strings.TrimSpace(all.String()), "\n")
	if short := fmt.Sprintf("%.200s", line); short != line {
		return short + "…"
	}
	return line
}

// textOf reads back what [App.content] drew.
func textOf(blocks slack.Blocks) string {
	var all strings.Builder
	for _, block := range blocks.BlockSet {
		if rich, ok := block.(*slack.RichTextBlock); ok {
			for _, part := range rich.Elements {
				writeSection(&all, part)
			}
		}
	}
	return all.String()
}

// writeSection leaves out boxes, which contain only callers' text.
func writeSection(to *strings.Builder, part slack.RichTextElement) {
	if section, ok := part.(*slack.RichTextSection); ok {
		for _, e := range section.Elements {
			if text, ok := e.(*slack.RichTextSectionTextElement); ok {
				to.WriteString(text.Text)
			}
		}
	}
}
