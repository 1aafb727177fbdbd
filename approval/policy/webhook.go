package policy

import (
	"net/url"
	"slices"
	"strings"
)

// A Webhook is an address that is told of events. It has either a URL or a URLEnv.
type Webhook struct {
	URL       string
	URLEnv    string // the environment variable that holds the URL
	SecretEnv string
	Events    []string // none means all
}

// Webhooks returns the webhooks in file order. Their slices must not be modified.
func (p *Policy) Webhooks() []Webhook { return slices.Clone(p.webhooks) }

// webhook repeats the URL in no fault or notice, since it may hold a token.
func (r *reader) webhook(n *node) Webhook {
	if slices.ContainsFunc(n.children, func(entry *node) bool { return strings.Contains(entry.key, "://") }) {
		r.fault(n, "a web address stands where a key should; write `url: ADDRESS`, with a space after the colon")
		return Webhook{}
	}
	sound := r.watch()
	f := r.fields(n, "webhook", "url", "url_env", "secret_env!", "events")
	if sound() && len(f.present("url", "url_env")) != 1 {
		r.fault(n, "a webhook needs either `url` or `url_env`; use `url_env` if the address holds a token")
	}
	return Webhook{
		URL: r.address(f["url"]), URLEnv: r.variable(f["url_env"]),
		SecretEnv: r.variable(f["secret_env"]), Events: some(r, f["events"], r.event),
	}
}

func (r *reader) address(n *node) string {
	text := r.line(n)
	switch u, err := url.Parse(text); {
	case text == "":
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		r.fault(n, "`url` is not a web address; write it whole, such as https://example.com/assent, or name a variable in `url_env`")
	case u.User != nil || u.RawQuery != "":
		r.notice(n, "`url` has user info or a query, and the policy's text goes into the audit log, exports and backups; "+
			"if that is a secret, put the address in a variable and name it in `url_env`")
	}
	return text
}

func (r *reader) event(n *node) string {
	return r.oneOf(n, "event", "created", "step_started", "delivered", "delivery_failed", "approved", "denied", "refused",
		"confirmed", "declined", "expired", "failed", "consumed", "exchanged", "reminded", "escalated", "granted", "grant_started", "grant_ended",
		"policy_loaded", "invited", "enrolled", "unenrolled", "links_voided", "credential_added", "credential_revoked",
		"login_confirmed", "login_refused", "signin_invited", "signed_in", "signed_out", "key_rotated", "restored", "voided", "checkpoint")
}
