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
	"strconv"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
)

const smtpTimeout = 15 * time.Second

// errRefused marks a failure that sending again would not cure.
var errRefused = errors.New("refused")

// A relay is an SMTP server, and how to sign in to it.
type relay struct {
	host           string
	port           int
	implicitTLS    bool
	user, password string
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

// cleartext is only for a server on this machine, whose certificate would rarely verify.
func (r *relay) cleartext() bool {
	return !r.implicitTLS && (strings.EqualFold(r.host, "localhost") || net.ParseIP(r.host).IsLoopback())
}

func (r *relay) client() (*mail.Client, error) {
	policy, auth := mail.TLSMandatory, mail.SMTPAuthAutoDiscover
	if r.cleartext() {
		policy, auth = mail.NoTLS, mail.SMTPAuthPlainNoEnc
	}
	options := []mail.Option{mail.WithPort(r.port), mail.WithTimeout(smtpTimeout), mail.WithTLSPolicy(policy)}
	if r.implicitTLS {
		options = append(options, mail.WithSSL())
	}
	if r.user != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(r.user), mail.WithPassword(r.password))
	}
	return mail.NewClient(r.host, options...)
}

// send calls write only once the server is listening, so that an outage makes no sign-in links.
// No failure up to then, a wrong password included, is errRefused: the operator can cure it.
func (r *relay) send(ctx context.Context, write func() (*letter, error)) error {
	client, err := r.client()
	if err != nil {
		return r.explain(err)
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return r.explain(err)
	}
	defer func() { _ = client.CloseWithSMTPClient(session) }()
	l, err := write()
	if err != nil {
		return err
	}
	message, err := l.message()
	if err != nil {
		return fmt.Errorf("%w: %w", errRefused, err)
	}
	if err := client.SendWithSMTPClient(session, message); err != nil && !message.IsDelivered() {
		if refusesLetter(err) {
			return fmt.Errorf("%w: %w", errRefused, r.explain(err))
		}
		return r.explain(err)
	}
	return nil
}

// refusesLetter reports whether err is a 5xx reply other than a demand to sign in.
func refusesLetter(err error) bool {
	const signInRequired = 530
	failed, ok := errors.AsType[*mail.SendError](err)
	return ok && failed.ErrorCode() >= 500 && failed.ErrorCode() != signInRequired
}

// explain strikes out the password and any link, since a server may quote what it was sent.
func (r *relay) explain(err error) error {
	text := regexp.MustCompile(`token=\S+`).ReplaceAllString(err.Error(), "[link]")
	if r.password != "" {
		encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
		for _, form := range []string{encode("\x00" + r.user + "\x00" + r.password), encode(r.password), r.password, strings.Trim(strconv.Quote(r.password), `"`)} {
			text = strings.ReplaceAll(text, form, "[password]")
		}
	}
	return fmt.Errorf("talk to the SMTP server: %s", text)
}
