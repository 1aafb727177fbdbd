// Package push tells people of their cards through their browsers' push services. A notification cannot
// answer: it has the question without its values, and opens the card in the inbox.
package push

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	webpush "github.com/SherClockHolmes/webpush-go"
	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/internal/postgres"
	"assent/internal/visible"
)

// Queue is the River queue of [approval.PushCard].
const Queue = rules.Push

const (
	sendWithin  = 15 * time.Second
	longestWait = 5 * time.Minute
	// noticeLife is how long a push service keeps a notice of broken glass for a phone that is off.
	noticeLife = 7 * 24 * time.Hour
)

// Config is what a [Sender] needs.
type Config struct {
	Approvals  *approval.Service
	Identities *identity.Store
	Keys       *identity.Keys
	// Services are the only origins that anything is sent to. See [DefaultServices].
	Services  []string
	PublicURL string
	Log       *slog.Logger
}

// A Sender sends notifications.
type Sender struct {
	cfg     Config
	options webpush.Options
}

// New checks the settings, without connecting.
func New(cfg Config) (*Sender, error) {
	key, err := cfg.Keys.PushKey()
	if err = errors.Join(err, checkServices(cfg.Services)); err != nil {
		return nil, err
	}
	contact := cfg.PublicURL // which a service needs as an https address, or else as one for mail
	if !strings.HasPrefix(contact, "https:") {
		contact = "assent@example.com"
	}
	encode := base64.RawURLEncoding.EncodeToString
	return &Sender{cfg, webpush.Options{
		HTTPClient: &http.Client{Timeout: sendWithin, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		Subscriber: contact, Urgency: webpush.UrgencyHigh, VAPIDPrivateKey: encode(key.Bytes()), VAPIDPublicKey: encode(key.PublicKey().Bytes()),
	}}, nil
}

// PublicKey is what a browser subscribes with. It is empty if there is no service to subscribe at.
func (s *Sender) PublicKey() string {
	if len(s.cfg.Services) == 0 {
		return ""
	}
	return s.options.VAPIDPublicKey
}

// AddWorkers registers the worker of [approval.PushCard].
func (s *Sender) AddWorkers(workers *river.Workers) { river.AddWorker(workers, &worker{sender: s}) }

type worker struct {
	river.WorkerDefaults[approval.PushCard]
	sender *Sender
}

func (w *worker) Work(ctx context.Context, job *river.Job[approval.PushCard]) error {
	card, err := w.sender.cfg.Approvals.Cards.Get(ctx, job.Args.Token)
	switch {
	case errors.Is(err, approval.ErrNoCard), err == nil && !card.Due():
		return nil
	case err == nil:
		err = w.sender.notify(ctx, card)
	}
	if err != nil && ctx.Err() == nil {
		w.sender.cfg.Log.Warn("cannot send a notification; will keep trying while the step is open", "attempt", job.Attempt, "error", err)
	}
	return err
}

func (*worker) NextRetry(job *river.Job[approval.PushCard]) time.Time {
	return time.Now().Add(min(time.Second<<min(job.Attempt-1, 10), longestWait))
}

var (
	errGone     = errors.New("the subscription has ended")
	errRejected = errors.New("the notification was refused")
)

// notify sends one notification and records how that went. A crash in between sends it again, and the
// browser then replaces the first.
func (s *Sender) notify(ctx context.Context, card approval.Card) error {
	cards := s.cfg.Approvals.Cards
	switch err := s.send(ctx, card); {
	case err == nil:
		return postgres.Insist(ctx, func(ctx context.Context) error { return cards.Shown(ctx, card, "", true) })
	case errors.Is(err, errGone):
		if err := s.cfg.Identities.Unsubscribe(ctx, card.Person, card.Chat, identity.Gone); err != nil {
			return err
		}
	case errors.Is(err, errRejected):
		s.cfg.Log.Warn("a notification will not be tried again", "person", card.Person, "transaction", card.Transaction, "error", err)
	case !errors.Is(err, identity.ErrNoDevice):
		return err
	}
	return cards.Failed(ctx, card, rules.Rejected)
}

// send returns no error that contains the endpoint, which is a secret.
func (s *Sender) send(ctx context.Context, card approval.Card) error {
	sub, err := s.cfg.Identities.Subscription(ctx, card.Chat)
	if err != nil {
		return err
	}
	if err := s.Check(sub); err != nil { // the list may have changed
		return fmt.Errorf("%w: %w", errRejected, err)
	}
	message, err := json.Marshal(notificationOf(card))
	if err != nil {
		return err
	}
	options := s.options
	options.TTL = max(int(time.Until(card.Deadline).Seconds()), 1)
	if card.Kind == rules.NoticeCard {
		options.TTL = int(noticeLife.Seconds())
	}
	reply, err := webpush.SendNotificationWithContext(ctx, message,
		&webpush.Subscription{Endpoint: sub.Endpoint, Keys: webpush.Keys{P256dh: sub.Keys.P256dh, Auth: sub.Keys.Auth}}, &options)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	} else if err != nil {
		return err
	}
	defer reply.Body.Close()
	return replyError(reply.StatusCode)
}

func replyError(status int) error {
	switch {
	case status/100 == 2:
		return nil
	case status == http.StatusNotFound, status == http.StatusGone:
		return errGone
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status/100 == 5:
		return fmt.Errorf("HTTP %d", status)
	}
	return fmt.Errorf("%w: HTTP %d", errRejected, status)
}

// A notification is what the pages' service worker reads.
type notification struct {
	Title    string `json:"title"`
	Body     string `json:"body"`
	Language string `json:"lang"`
	// URL is a path on the host. It also keeps a reminder from adding a second notification.
	URL string `json:"url"`
}

// notificationOf cuts its texts to fit the 4 KB of a message, even if JSON escapes every character.
func notificationOf(card approval.Card) notification {
	n := notification{
		Title: fmt.Sprintf("%.100s", card.Action), Body: fmt.Sprintf("%.400s", visible.String(card.Preview())),
		Language: card.Question.Language, URL: approval.InboxCardPath + card.Transaction,
	}
	if card.Kind == rules.NoticeCard {
		n.Title, n.URL = fmt.Sprintf("🚨 %.40s: %.50s", visible.String(card.Glass.By), card.Action), approval.RecordPath+path.Base(card.Record)
	}
	return n
}
