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

// errRetry marks a temporary failure of Slack's API, which may be over when the envelope is sent again.
var errRetry = errors.New("cannot ask Slack just now")

// receive acts on one interaction. It reports handled as false after an outage, so that Slack
// sends the envelope again. Any other failure is logged and dropped.
func (a *App) receive(ctx context.Context, it interaction) (toast string, handled bool) {
	if it.act == nil || it.from.ID == "" {
		return "", true
	}
	err := a.checkMember(ctx, it)
	if err == nil {
		toast, err = it.do(ctx)
	}
	switch {
	case err == nil:
		return toast, true
	case errors.Is(err, errOutsider):
		a.Log.Warn("ignored a user of another Slack workspace", "workspace", it.team, "user", it.from.ID, "cause", err)
		return otherWorkspace, true
	case postgres.Unavailable(err) || errors.Is(err, errRetry) || ctx.Err() != nil:
		a.Log.Warn("left a Slack envelope unacknowledged", "error", err)
		return "", false
	}
	a.Log.Error("dropped a Slack envelope that cannot be handled", "error", err)
	return "", true
}

func (it interaction) do(ctx context.Context) (toast string, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, handleTimeout)
	defer cancel()
	return it.act(ctx)
}

// toast shows text only to the person who acted. Their action is already committed, whether or not this arrives.
func (a *App) toast(ctx context.Context, it interaction, words string) {
	if words == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, toastTimeout)
	defer cancel()
	content := a.content(messenger.Message{Text: []messenger.Span{{Text: words}}})
	if _, err := a.api.PostEphemeralContext(ctx, it.conversation, it.from.ID, content); err != nil {
		a.Log.Debug("cannot show a toast in Slack", "error", a.redact(err))
	}
}

// runCommand acts on what follows /assent: nothing, a command's name, or a link's token.
func (a *App) runCommand(ctx context.Context, from identity.Account, ref, text string) error {
	word := cmp.Or(strings.Trim(text, "`/ \t\n\u00a0"), "help")
	if name, argument, _ := strings.Cut(strings.ReplaceAll(word, "\u00a0", " "), " "); messenger.TakesArgument(name) {
		return a.Messenger.Read(ctx, messenger.Incoming{From: from, Ref: ref, Command: strings.ToLower(name), Text: argument})
	}
	named := func(c messenger.MenuItem) bool { return strings.EqualFold(c.Name, word) }
	if !slices.ContainsFunc(messenger.Menus()[""], named) && couldBeToken(word) {
		return a.Messenger.Open(ctx, from, word)
	}
	return a.Messenger.Read(ctx, messenger.Incoming{From: from, Ref: ref, Command: strings.ToLower(word)})
}

var (
	// Slack sends a command as a message if it was pasted as code, or typed after a space.
	typedCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^[`\\s]*/(?:assent[ \u00a0]+([\\w-]+)|(\\w+))((?:[ \u00a0]+\\w+)*)[`\\s]*$")
	})
	// Slack writes a link as <address> or <address|what was typed>.
	linkMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(?:[^<>|]*\|)?([^<>]*)>`) })
)

func (a *App) read(ctx context.Context, from identity.Account, m messageEvent) (err error) {
	if match := typedCommand().FindStringSubmatch(m.Text); match != nil && (match[3] == "" || messenger.TakesArgument(match[1]+match[2])) {
		return a.runCommand(ctx, from, m.Ref, match[1]+match[2]+match[3])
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
func (a *App) threadHead(ctx context.Context, m messageEvent) (string, error) {
	const unknown = "…"
	thread, _, _, err := a.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{ChannelID: m.Conversation, Timestamp: m.Thread, Limit: 1})
	if err != nil && !refusedWith(err, gone) {
		return "", fmt.Errorf("%w: %w", errRetry, a.redact(err))
	}
	if len(thread) == 0 || thread[0].Timestamp != m.Thread || thread[0].User != a.home.Load().Bot {
		return unknown, nil
	}
	return cmp.Or(textOf(thread[0].Blocks), unknown), nil
}

var errOutsider = errors.New("not known to be a member")

// checkMember returns errOutsider unless an interaction is by a member of the app's workspace or, on Enterprise Grid,
// of its organisation. There Slack may name any of a member's workspaces, or the organisation itself.
// People from Slack Connect come with another workspace too, so it asks Slack for the user's organisation.
func (a *App) checkMember(ctx context.Context, it interaction) error {
	home := a.home.Load()
	switch {
	case it.team == home.ID:
		return nil
	case home.Organisation == "":
		return errOutsider
	case it.team == home.Organisation:
		return nil
	}
	user, err := a.api.GetUserInfoContext(ctx, it.from.ID)
	switch {
	case refusedWith(err, []string{"missing_scope"}):
		return fmt.Errorf("%w: on Enterprise Grid the app needs the scope users:read to tell; add it, and install the app again", errOutsider)
	case refusedWith(err, []string{"user_not_found", "user_not_visible"}):
		return errOutsider
	case err != nil:
		return fmt.Errorf("%w: %w", errRetry, a.redact(err))
	case user.Enterprise.EnterpriseID != home.Organisation || user.IsStranger || user.Deleted:
		return errOutsider
	}
	return nil
}
