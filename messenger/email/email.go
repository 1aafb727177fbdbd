// Package email tells people of their cards by mail. A letter cannot answer: it contains the
// question and a one-time link that signs its reader in to the inbox.
package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	netmail "net/mail"
	"time"

	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/internal/postgres"
)

// Queue is the River queue of [approval.MailCard].
const Queue = rules.Email

const (
	inboxPage = "/web/inbox"
	// maxLinkLife bounds how long a link in a mailbox can sign someone in.
	maxLinkLife = 4 * time.Hour
	longestWait = 10 * time.Minute
	// sendWithin bounds the sending of a letter. Recording that may go on through an outage of the
	// database, until outageLength is over.
	sendWithin   = 20 * time.Second
	outageLength = 10 * time.Minute
)

// Config is what a [Mailer] needs.
type Config struct {
	// URL is smtp://USER:PASSWORD@HOST:PORT for STARTTLS, or smtps://... for TLS from the start.
	URL string
	// From is the sender, such as "Assent <assent@example.com>".
	From string
	// OAuth, unless it is zero, takes the place of a password in URL.
	OAuth      OAuth
	Approvals  *approval.Service
	Identities *identity.Store
	// SignInLink returns the address of a sign-in token that leads on to the page next.
	SignInLink func(token, next string) string
	Log        *slog.Logger
}

// A Mailer sends cards through one SMTP server.
type Mailer struct {
	relay *relay
	from  *netmail.Address
	cfg   Config
}

// New checks the settings, without connecting. A Mailer's errors never contain the password.
func New(cfg Config) (*Mailer, error) {
	relay, err := parseRelay(cfg.URL)
	if err != nil {
		return nil, err
	}
	from, err := netmail.ParseAddress(cfg.From)
	if err != nil {
		return nil, errors.New("the sender of mail is not set, or is not one address: give --mail-from, such as \"Assent <assent@example.com>\"")
	}
	if cfg.OAuth != (OAuth{}) {
		if err := relay.useOAuth(cfg.OAuth, from.Address); err != nil {
			return nil, err
		}
	}
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	return &Mailer{relay: relay, from: from, cfg: cfg}, nil
}

// AddWorkers registers the worker of [approval.MailCard].
func (m *Mailer) AddWorkers(workers *river.Workers) { river.AddWorker(workers, &worker{mailer: m}) }

type worker struct {
	river.WorkerDefaults[approval.MailCard]
	mailer *Mailer
}

func (w *worker) Work(ctx context.Context, job *river.Job[approval.MailCard]) error {
	err := w.mailer.mail(ctx, job.Args.Token)
	if errors.Is(err, errClosed) || errors.Is(err, approval.ErrNoCard) {
		return nil
	}
	if errors.Is(err, errRefused) {
		return river.JobSnooze(longestWait) // a restart, which may bring corrected settings, retries it at once
	}
	if err != nil && ctx.Err() == nil {
		w.mailer.cfg.Log.Warn("cannot send mail; will keep trying while the step is open", "attempt", job.Attempt, "error", err)
	}
	return err
}

func (*worker) Timeout(*river.Job[approval.MailCard]) time.Duration { return outageLength }

func (*worker) NextRetry(job *river.Job[approval.MailCard]) time.Time {
	return time.Now().Add(min(time.Second<<min(job.Attempt-1, 10), longestWait))
}

var errClosed = errors.New("the card takes no answer")

// mail sends one letter and records how that went. A crash in between leads to a second letter.
func (m *Mailer) mail(ctx context.Context, token string) error {
	sending, cancel := context.WithTimeout(ctx, sendWithin)
	defer cancel()
	card, err := m.openCard(sending, token)
	if err != nil {
		return err
	}
	err = m.relay.send(sending, func() (*letter, error) { return m.write(sending, card) })
	switch {
	case err == nil:
		return postgres.Insist(ctx, func(ctx context.Context) error { return m.cfg.Approvals.Cards.Shown(ctx, card, "", true) })
	case errors.Is(err, errUndeliverable):
		m.cfg.Log.Warn("mail was refused, and will not be tried again", "person", card.Person, "transaction", card.Transaction, "error", err)
		return m.cfg.Approvals.Cards.Failed(ctx, card, rules.Rejected)
	case errors.Is(err, errRefused):
		m.cfg.Log.Warn("mail was refused; will try again later, while the step is open", "person", card.Person, "transaction", card.Transaction, "error", err)
		return cmp.Or(m.cfg.Approvals.Cards.Failed(ctx, card, rules.Rejected), err)
	}
	return err
}

// openCard returns errClosed unless the address is still that of a person who may answer, or who is to be told of broken glass.
func (m *Mailer) openCard(ctx context.Context, token string) (approval.Card, error) {
	card, err := m.cfg.Approvals.Cards.Get(ctx, token)
	if err == nil && card.Record == "" && (!card.Answerable || !card.Entitled || card.Person == "") {
		err = errClosed
	}
	return card, err
}

// write reads the card again once the link exists. If the address is taken from the person before
// that, nothing is sent; if after, the identity store deletes the link.
func (m *Mailer) write(ctx context.Context, card approval.Card) (*letter, error) {
	now := time.Now()
	if card.Kind == rules.NoticeCard { // it asks for no answer, so it signs nobody in
		return &letter{card: card, words: wordsOf(card), from: m.from, link: card.Record, written: now}, nil
	}
	life := min(card.Deadline.Sub(now), maxLinkLife)
	token, err := m.cfg.Identities.InviteSignIn(ctx, card.Person, life)
	if err != nil {
		return nil, fmt.Errorf("write a letter: %w", err)
	}
	if card, err = m.openCard(ctx, card.Token); err != nil {
		return nil, err
	}
	return &letter{card: card, words: wordsOf(card), from: m.from, link: m.cfg.SignInLink(token, inboxPage), linkLife: life, written: now}, nil
}
