package teams

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"assent/approval/policy"
	"assent/internal/postgres"
	"assent/messenger"
)

const (
	// openCommand comes before a link's token.
	openCommand = "start"
	// retryFor leaves time for a last attempt within the 15 seconds that the Bot Connector waits.
	retryFor = 9 * time.Second
	// unknownQuote stands for a quoted message whose text is not known, so that the reply cannot
	// pass for one that quotes nothing.
	unknownQuote = "…"
)

// ServeHTTP takes activities from Teams, and serves the app's package.
func (b *Bot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + strings.TrimPrefix(r.URL.Path, route) {
	case "POST messages":
		b.serveActivity(w, r)
	case "GET app.zip":
		b.serveApp(w)
	default:
		http.Error(w, "Teams posts to /teams/messages, and the app's package is at /teams/app.zip.", http.StatusNotFound)
	}
}

func (b *Bot) serveActivity(w http.ResponseWriter, r *http.Request) {
	a, err := b.verify(w, r)
	if err != nil {
		b.refuse(w, err)
		return
	}
	// Teams does not promise to send anything again, so this outlasts a short outage, and a caller that hangs up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), retryFor)
	defer cancel()
	var toast string
	err = postgres.Insist(ctx, func(ctx context.Context) (err error) {
		toast, err = b.act(ctx, a)
		return err
	})
	switch {
	case errors.Is(err, errUnknownInvoke):
		http.Error(w, err.Error(), http.StatusNotImplemented)
	case err != nil:
		b.Log.Error("cannot handle an activity from Teams", "type", a.Type, "error", err)
		http.Error(w, "The host cannot handle this just now.", http.StatusServiceUnavailable)
	case a.Type == "invoke":
		b.toast(w, toast)
	}
}

// refuse tells only the log why, and not every time: anyone can send such requests.
func (b *Bot) refuse(w http.ResponseWriter, cause error) {
	b.refusals.Do(func() { b.Log.Warn("refused a request to the Teams endpoint", "cause", cause) })
	status := http.StatusForbidden
	switch {
	case errors.Is(cause, errNoKeys):
		status = http.StatusServiceUnavailable
	case errors.Is(cause, errUnreadable):
		status = http.StatusBadRequest
	}
	http.Error(w, http.StatusText(status), status)
}

// toast answers a press with a line that only the presser sees. Their action is already committed,
// whether or not this arrives.
func (b *Bot) toast(w http.ResponseWriter, line string) {
	w.Header().Set("Content-Type", "application/json")
	err := json.NewEncoder(w).Encode(struct {
		Status int    `json:"statusCode"`
		Type   string `json:"type"`
		Value  string `json:"value"`
	}{http.StatusOK, "application/vnd.microsoft.activity.message", cmp.Or(line, "Sent.")})
	if err != nil {
		b.Log.Debug("cannot answer a press in Teams", "error", err)
	}
}

var errUnknownInvoke = errors.New("the bot takes no invoke but a person's press on a card")

func (b *Bot) act(ctx context.Context, a activity) (toast string, err error) {
	from := a.account()
	person := policy.IsGUID(from.ID) // bots and anonymous visitors have none
	if a.Type == "message" && person && a.direct() && !a.embeds("Forward") {
		return "", b.read(ctx, a)
	} else if a.Type != "invoke" {
		return "", nil
	}
	switch data, ok := a.submitted(); {
	case !ok || !person:
		return "", errUnknownInvoke
	case data.Prompt != "" && a.direct():
		return "", b.Messenger.Read(ctx, messenger.Incoming{From: from, Ref: a.ID, Quoted: data.Prompt, Text: data.Reply})
	default:
		return b.Messenger.Press(ctx, messenger.Press{From: from, Chat: a.chat(), Ref: a.ReplyTo, Data: data.Button})
	}
}

var (
	quoteMarkup  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<quoted messageId="[^"]*" ?/>`) })
	typedCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^/(\w+)(?:[\s\x{A0}]+(.*))?$`) })
)

func (b *Bot) read(ctx context.Context, a activity) error {
	in := messenger.Incoming{From: a.account(), Ref: a.ID, Quoted: b.quoted(a), Text: strings.TrimSpace(quoteMarkup().ReplaceAllString(a.Text, ""))}
	match := typedCommand().FindStringSubmatch(in.Text)
	if match == nil {
		return b.Messenger.Read(ctx, in)
	}
	command, rest := strings.ToLower(match[1]), match[2]
	switch {
	case command == openCommand && rest != "":
		return b.Messenger.Open(ctx, in.From, rest)
	case rest == "" || messenger.TakesArgument(command):
		in.Command, in.Text = command, rest
	}
	return b.Messenger.Read(ctx, in)
}

// quoted returns the text that a message replies to. Teams sends only the beginning of it, and lets
// no bot look it up, so it is known only for a prompt that this replica sent lately.
func (b *Bot) quoted(a activity) string {
	refs := a.quotes()
	if len(refs) == 1 {
		if text, ok := b.prompts.Load(sentPrompt{a.chat(), refs[0]}); ok {
			return text.(string)
		}
	}
	if len(refs) > 0 || a.embeds("Reply") || quoteMarkup().MatchString(a.Text) {
		return unknownQuote
	}
	return ""
}
