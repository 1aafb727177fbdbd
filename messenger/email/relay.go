package email

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wneessen/go-mail"
)

const smtpTimeout = 15 * time.Second

var (
	// errRefused marks a letter that the server has refused for a reason that the operator can
	// fix, such as a missing sign-in or a sender that the account may not use.
	errRefused = errors.New("refused")
	// errUndeliverable marks one that can never arrive.
	errUndeliverable = errors.New("undeliverable")
)

// A relay is an SMTP server, and how to sign in to it.
type relay struct {
	host           string
	port           int
	implicitTLS    bool
	user, password string
	tokens         *tokenCache  // in place of the password, if set
	refusals       atomic.Int64 // of sign-ins
}

// parseRelay leaves the cause out of its error: it can quote the password.
func parseRelay(address string) (*relay, error) {
	unreadable := errors.New("SMTP_URL cannot be read: it should look like smtp://USER:PASSWORD@HOST:587 or smtps://USER:PASSWORD@HOST:465, with any odd characters percent-encoded")
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return nil, unreadable
	}
	usual, known := map[string]string{"smtp": "587", "smtps": "465"}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usual), 10, 16)
	if !known || err != nil || port == 0 {
		return nil, unreadable
	}
	password, _ := u.User.Password()
	return &relay{host: u.Hostname(), port: int(port), implicitTLS: u.Scheme == "smtps", user: u.User.Username(), password: password}, nil
}

// useOAuth signs in with tokens, as SMTP_URL's user or else as the sender.
func (r *relay) useOAuth(o OAuth, sender string) (err error) {
	if r.password != "" {
		return errors.New("SMTP_URL has a password, and OAuth is set up too: take the password out, or the --mail-oauth settings")
	}
	r.user = cmp.Or(r.user, sender)
	r.tokens, err = newTokenCache(o)
	return err
}

func loopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// client uses TLS for any server but one on this machine, whose certificate would rarely verify.
func (r *relay) client(l *smtpLogin) (*mail.Client, error) {
	policy := mail.TLSMandatory
	if !r.implicitTLS && loopback(r.host) {
		policy = mail.NoTLS
	}
	options := []mail.Option{mail.WithPort(r.port), mail.WithTimeout(smtpTimeout), mail.WithTLSPolicy(policy)}
	if r.implicitTLS {
		options = append(options, mail.WithSSL())
	}
	if l.user != "" {
		options = append(options, mail.WithSMTPAuthCustom(l))
	}
	return mail.NewClient(r.host, options...)
}

func (r *relay) login(ctx context.Context) (l *smtpLogin, err error) {
	l = &smtpLogin{user: r.user, secret: r.password, mechanisms: passwordMechanisms, refusals: r.refusals.Load()}
	if r.tokens != nil {
		l.mechanisms = tokenMechanisms
		l.secret, err = r.tokens.get(ctx)
	}
	return l, err
}

// send calls write only once the server is listening, so that an outage makes no sign-in links.
// An earlier failure, even a wrong password, is never errRefused.
func (r *relay) send(ctx context.Context, write func() (*letter, error)) error {
	login, err := r.login(ctx)
	if err != nil {
		return err
	}
	client, err := r.client(login)
	if err != nil {
		return login.explain(err)
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return login.explain(r.noteRefusal(login, err))
	}
	defer func() { _ = client.CloseWithSMTPClient(session) }()
	l, err := write()
	if err != nil {
		return err
	}
	message, err := l.message()
	if err != nil {
		return fmt.Errorf("%w: %w", errUndeliverable, err)
	}
	err = client.SendWithSMTPClient(session, message)
	if err == nil || message.IsDelivered() {
		return nil
	}
	if refusal := refusalIn(err); refusal != nil {
		return fmt.Errorf("%w: %w", refusal, login.explain(err))
	}
	return login.explain(err)
}

// noteRefusal makes the next attempt use another mechanism and a new token, if this one got as far as signing in.
func (r *relay) noteRefusal(l *smtpLogin, err error) error {
	if l.tried == "" {
		return err
	}
	r.refusals.CompareAndSwap(l.refusals, l.refusals+1) // logins that fail together skip no mechanism
	if r.tokens != nil {
		r.tokens.forget()
	}
	return fmt.Errorf("sign in with %s: %w", l.tried, err)
}

// badRecipient lists the enhanced status codes that blame the recipient's address (RFC 3463 and 7505).
var badRecipient = []string{"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"}

// refusalIn classifies the 5xx replies, and returns nil for a demand to sign in or any other error.
func refusalIn(err error) error {
	const signInRequired = 530
	switch failed, ok := errors.AsType[*mail.SendError](err); {
	case !ok || failed.ErrorCode() < 500 || failed.ErrorCode() == signInRequired:
		return nil
	case slices.Contains(badRecipient, failed.EnhancedStatusCode()):
		return errUndeliverable
	}
	return errRefused
}

// explain redacts the secret and any link, since a server may quote what it was sent.
func (l *smtpLogin) explain(err error) error {
	text := regexp.MustCompile(`token=\S+`).ReplaceAllString(err.Error(), "[link]")
	if l.secret != "" {
		for _, sent := range []string{"\x00" + l.user + "\x00" + l.secret, "user=" + l.user + "\x01auth=Bearer " + l.secret + "\x01\x01", l.secret} {
			text = redact(text, base64.StdEncoding.EncodeToString([]byte(sent)))
		}
		text = redact(text, l.secret)
	}
	return fmt.Errorf("talk to the SMTP server: %s", text)
}

func redact(text, secret string) string {
	const mark = "[password]"
	return strings.NewReplacer(secret, mark, strings.Trim(strconv.Quote(secret), `"`), mark, url.QueryEscape(secret), mark).Replace(text)
}
