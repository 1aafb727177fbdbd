package email_test

import (
	"crypto/hmac"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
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

// An smtpServer is a real SMTP server on loopback, which takes mail only after a sign-in.
type smtpServer struct {
	address string
	letters chan letter

	mu sync.Mutex
	// reply, if set, is the answer to the next recipient.
	reply func() error
	// offered lists the mechanisms, of which only working can succeed.
	offered []string
	working string
	tried   []string
	// token is the one that XOAUTH2 takes.
	token string
}

func newServer(t *testing.T) *smtpServer {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &smtpServer{address: listener.Addr().String(), letters: make(chan letter, 16), offered: []string{sasl.Plain}, working: sasl.Plain}
	daemon := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{smtpServer: s}, nil }))
	daemon.AllowInsecureAuth, daemon.MaxLineLength = true, 1000
	go func() { _ = daemon.Serve(listener) }()
	t.Cleanup(func() { _ = daemon.Close() })
	return s
}

func (s *smtpServer) replyOnce(reply func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply = reply
}

func (s *smtpServer) withPassword(password string) servertest.Option {
	return s.as(url.UserPassword("assent", password))
}

func (s *smtpServer) as(user *url.Userinfo) servertest.Option {
	address := url.URL{Scheme: "smtp", User: user, Host: s.address}
	return func(c *server.Config) {
		c.Mail = server.Mail{URL: address.String(), From: "Assent <assent@example.com>"}
	}
}

func (s *smtpServer) next(h *servertest.Host) (l letter) {
	select {
	case l = <-s.letters:
	case <-h.Ctx.Done():
		h.Must(errors.New("no letter came"))
	}
	return l
}

type session struct {
	*smtpServer
	signedIn bool
	to       []string
}

func (s *smtpServer) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *session) AuthMechanisms() (offered []string) {
	s.locked(func() { offered = s.offered })
	return offered
}

func (s *session) Auth(mechanism string) (sasl.Server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tried = append(s.tried, mechanism)
	token := s.token
	switch {
	case mechanism != s.working:
		return nil, &smtp.SMTPError{Code: 535, Message: "authentication unsuccessful"}
	case mechanism == sasl.Plain:
		return sasl.NewPlainServer(func(_, user, given string) error { return s.check(user == "assent" && given == password, given) }), nil
	case mechanism == "CRAM-MD5":
		return &dialogue{prompts: []string{"<1@example.com>"}, check: func(replies []string) error {
			mac := hmac.New(md5.New, []byte(password))
			mac.Write([]byte("<1@example.com>"))
			return s.check(replies[0] == fmt.Sprintf("assent %x", mac.Sum(nil)), "")
		}}, nil
	case mechanism == "XOAUTH2":
		return &dialogue{prompts: []string{""}, check: func(replies []string) error {
			quoted := base64.StdEncoding.EncodeToString([]byte(replies[0])) + " " + strconv.Quote(replies[0])
			return s.check(replies[0] == "user=assent@example.com\x01auth=Bearer "+token+"\x01\x01", quoted)
		}}, nil
	}
	return &dialogue{prompts: []string{"Username:", "Password:"}, check: func(replies []string) error {
		return s.check(slices.Equal(replies, []string{"assent", password}), replies[1])
	}}, nil
}

// check quotes a wrong secret, as a careless server might.
func (s *session) check(right bool, given string) error {
	if s.signedIn = right; !right {
		return &smtp.SMTPError{Code: 535, Message: "wrong password: " + given}
	}
	return nil
}

// A dialogue is a mechanism that takes one reply to each prompt. The first may come unprompted.
type dialogue struct {
	prompts, replies []string
	check            func(replies []string) error
}

func (d *dialogue) Next(reply []byte) (prompt []byte, done bool, err error) {
	if reply != nil {
		d.replies = append(d.replies, string(reply))
	}
	if len(d.replies) < len(d.prompts) {
		return []byte(d.prompts[len(d.replies)]), false, nil
	}
	return nil, true, d.check(d.replies)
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

func newHost(t *testing.T) (*servertest.Host, *smtpServer) {
	t.Helper()
	s := newServer(t)
	return servertest.New(t, servertest.WithPolicy(policyText), servertest.WithoutBot(), s.withPassword(password)), s
}

// settle waits until no letter is left to send.
func settle(h *servertest.Host) {
	for tick, busy := time.Tick(20*time.Millisecond), true; busy; <-tick {
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM river_job WHERE kind = 'mail_card' AND finalized_at IS NULL)`).Scan(&busy))
	}
}

// postpone waits until a letter has failed, and puts its next attempt as far off as many failures would.
func postpone(h *servertest.Host) {
	for tick, done := time.Tick(20*time.Millisecond), false; !done; <-tick {
		tag, err := h.DB.Exec(h.Ctx, `UPDATE river_job SET state = 'retryable', scheduled_at = now() + '10 minutes'
			WHERE kind = 'mail_card' AND attempt > 0 AND state IN ('available', 'retryable')`)
		h.Must(err)
		done = tag.RowsAffected() > 0
	}
}
