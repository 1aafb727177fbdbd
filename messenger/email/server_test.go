package email_test

import (
	"errors"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"assent/internal/host"
	"assent/internal/hosttest"
	"assent/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const password = "p@ss/w:rd of-a-test"

const policyText = `
people:
  developer: {email: developer@example.com}
  translator: {email: translator@example.com, language: ru}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [push]}
actions:
  push:
    slots:
      branch: {type: string, max_length: 256, required: true}
      command: {type: text, max_length: 16000, label: Command}
      force: {type: boolean}
    wordings:
      en: ["The agent wants to push {branch}."]
      ru: ["Агент хочет отправить {branch}."]
    channels: [email]
    max_ttl: 24h
    steps:
      - {name: developer, approvers: [requester]}
      - {name: team, approvers: [translator], when: {branch: {matches: [main]}}}
`

// A letter is a message as its reader's mail program decodes it.
type letter struct {
	header        mail.Header
	to            []string
	subject, body string
}

var linkLine = regexp.MustCompile(`(?m)^http\S+$`)

func (l letter) link() string { return linkLine.FindString(l.body) }

// A server is a real SMTP server on loopback, which takes mail only after a sign-in.
type server struct {
	address string
	letters chan letter

	mu sync.Mutex
	// reply, if set, is the answer to the next recipient.
	reply func() error
}

func newServer(t *testing.T) *server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &server{address: listener.Addr().String(), letters: make(chan letter, 16)}
	daemon := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{server: s}, nil }))
	daemon.AllowInsecureAuth, daemon.MaxLineLength = true, 1000
	go func() { _ = daemon.Serve(listener) }()
	t.Cleanup(func() { _ = daemon.Close() })
	return s
}

func (s *server) replyOnce(reply func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply = reply
}

func (s *server) withPassword(password string) hosttest.Option {
	return s.as(url.UserPassword("assent", password))
}

func (s *server) as(user *url.Userinfo) hosttest.Option {
	address := url.URL{Scheme: "smtp", User: user, Host: s.address}
	return func(c *host.Config) { c.Mail = host.Mail{URL: address.String(), From: "Assent <assent@example.com>"} }
}

func (s *server) next(h *hosttest.Host) (l letter) {
	select {
	case l = <-s.letters:
	case <-h.Ctx.Done():
		h.Must(errors.New("no letter came"))
	}
	return l
}

type session struct {
	*server
	signedIn bool
	to       []string
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, given string) error {
		if s.signedIn = user == "assent" && given == password; !s.signedIn {
			return &smtp.SMTPError{Code: 535, Message: "wrong password: " + given}
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return &smtp.SMTPError{Code: 530, Message: "sign in first"}
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reply := s.reply; reply != nil {
		s.reply = nil
		return reply()
	}
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	m, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, bodyErr := io.ReadAll(quotedprintable.NewReader(m.Body))
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
	s.letters <- letter{m.Header, s.to, subject, strings.ReplaceAll(string(body), "\r\n", "\n")}
	return errors.Join(bodyErr, subjectErr)
}

func (s *session) Reset()      { s.to = nil }
func (*session) Logout() error { return nil }

func newHost(t *testing.T) (*hosttest.Host, *server) {
	t.Helper()
	s := newServer(t)
	return hosttest.New(t, hosttest.WithPolicy(policyText), hosttest.WithoutBot(), s.withPassword(password)), s
}

// settle waits until no letter is left to send.
func settle(h *hosttest.Host) {
	for tick, busy := time.Tick(20*time.Millisecond), true; busy; <-tick {
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM river_job WHERE kind = 'mail_card' AND finalized_at IS NULL)`).Scan(&busy))
	}
}

// postpone waits until a letter has failed, and puts its next attempt as far off as many failures would.
func postpone(h *hosttest.Host) {
	for tick, done := time.Tick(20*time.Millisecond), false; !done; <-tick {
		tag, err := h.DB.Exec(h.Ctx, `UPDATE river_job SET state = 'retryable', scheduled_at = now() + '10 minutes'
			WHERE kind = 'mail_card' AND attempt > 0 AND state IN ('available', 'retryable')`)
		h.Must(err)
		done = tag.RowsAffected() > 0
	}
}
