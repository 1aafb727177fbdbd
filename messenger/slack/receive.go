package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"assent/approval/identity"
	"assent/internal/postgres"
	"assent/messenger"
)

const (
	slashCommand = "/assent"

	handleTimeout = 30 * time.Second
	toastTimeout  = 3 * time.Second

	answeredInPrivate = "Assent answers in its direct messages with you."
	otherWorkspace    = "Nothing was done: Assent takes answers only from members of its own workspace or organisation."
)

// errAgain marks a failure of Slack's that may be over when the envelope comes again.
var errAgain = errors.New("cannot ask Slack just now")

// receive acts on one deed. Unless it is settled, it must come again. One that failed for any cause
// but an outage is logged and dropped.
func (a *App) receive(ctx context.Context, d deed) (toast string, settled bool) {
	if d.act == nil || d.from.ID == "" {
		return "", true
	}
	err := a.admit(ctx, d)
	if err == nil {
		toast, err = d.do(ctx)
	}
	switch {
	case err == nil:
		return toast, true
	case errors.Is(err, errOutsider):
		a.Log.Warn("ignored a user of another Slack workspace", "workspace", d.team, "user", d.from.ID, "cause", err)
		return otherWorkspace, true
	case postgres.Unavailable(err) || errors.Is(err, errAgain) || ctx.Err() != nil:
		a.Log.Warn("left a Slack envelope unacknowledged", "error", err)
		return "", false
	}
	a.Log.Error("dropped a Slack envelope that cannot be handled", "error", err)
	return "", true
}

func (d deed) do(ctx context.Context) (toast string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, handleTimeout)
	defer cancel()
	return d.act(ctx)
}

// toast shows words to the doer alone. What they did is committed, and stands whether or not this arrives.
func (a *App) toast(ctx context.Context, d deed, words string) {
	if words == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, toastTimeout)
	defer cancel()
	content := a.content(messenger.Message{Text: []messenger.Span{{Text: words}}})
	if _, err := a.api.PostEphemeralContext(ctx, d.conversation, d.from.ID, content); err != nil {
		a.Log.Debug("cannot show a toast in Slack", "error", a.redact(err))
	}
}

// obey acts on what follows /assent: nothing, a command's name, or a link's token.
func (a *App) obey(ctx context.Context, from identity.Account, ref, text string) error {
	word := cmp.Or(strings.Trim(text, "`/ \t\n\u00a0"), "help")
	named := func(c messenger.Command) bool { return strings.EqualFold(c.Name, word) }
	if !slices.ContainsFunc(messenger.Menus()[""], named) && couldBeToken(word) {
		return a.Messenger.Open(ctx, from, word)
	}
	return a.Messenger.Read(ctx, messenger.Incoming{From: from, Ref: ref, Command: strings.ToLower(word), Text: text})
}

var (
	// Slack sends a command as a message if it was pasted as code, or typed after a space. It must
	// stand alone, because a note may well begin with a path.
	typedCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^[`\\s]*/(?:assent[ \u00a0]+([\\w-]+)|(\\w+))[`\\s]*$")
	})
	// Slack writes a link as <address> or <address|what was typed>.
	linkMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(?:[^<>|]*\|)?([^<>]*)>`) })
)

func (a *App) read(ctx context.Context, from identity.Account, m message) (err error) {
	if match := typedCommand().FindStringSubmatch(m.Text); match != nil {
		return a.obey(ctx, from, m.Ref, match[1]+match[2])
	}
	in := messenger.Incoming{From: from, Ref: m.Ref, Text: html.UnescapeString(linkMarkup().ReplaceAllString(m.Text, "$1"))}
	if m.Thread != "" && m.Thread != m.Ref {
		if in.Quoted, err = a.threadHead(ctx, m); err != nil {
			return err
		}
	}
	return a.Messenger.Read(ctx, in)
}

// threadHead returns the text that m replies to. It is never empty, since a reply to something
// unknown must not pass for a message that quotes nothing.
func (a *App) threadHead(ctx context.Context, m message) (string, error) {
	const unknown = "…"
	thread, _, _, err := a.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{ChannelID: m.Conversation, Timestamp: m.Thread, Limit: 1})
	if err != nil && !refusedWith(err, gone) {
		return "", fmt.Errorf("%w: %w", errAgain, a.redact(err))
	}
	if len(thread) == 0 || thread[0].Timestamp != m.Thread || thread[0].User != a.home.Load().Bot {
		return unknown, nil
	}
	return cmp.Or(textOf(thread[0].Blocks), unknown), nil
}
