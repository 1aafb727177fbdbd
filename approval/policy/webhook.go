package policy

import (
	"net/url"
	"slices"
)

// A Webhook is an address that is told of events.
type Webhook struct {
	URL       string
	SecretEnv string
	Events    []string // none means all
}

// Webhooks returns the webhooks in file order. Their slices must not be modified.
func (p *Policy) Webhooks() []Webhook { return slices.Clone(p.webhooks) }

func (r *reader) webhook(n *node) Webhook {
	f := r.fields(n, "webhook", "url!", "secret_env!", "events")
	return Webhook{r.address(f["url"]), r.variable(f["secret_env"]), some(r, f["events"], r.event)}
}

// address does not repeat a bad URL, which may hold a token.
func (r *reader) address(n *node) string {
	text := r.line(n)
	if u, err := url.Parse(text); text != "" && (err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http") {
		r.fault(n, "`url` is not a web address; write it whole, such as https://example.com/assent")
	}
	return text
}

func (r *reader) event(n *node) string {
	return r.oneOf(n, "event", "created", "step_started", "delivered", "delivery_failed", "approved", "denied", "refused",
		"confirmed", "declined", "expired", "failed", "consumed", "exchanged", "reminded", "escalated", "granted", "grant_started", "grant_ended",
		"policy_loaded", "invited", "enrolled", "unenrolled", "links_voided", "credential_added", "credential_revoked",
		"login_confirmed", "login_refused", "signin_invited", "signed_in", "signed_out", "key_rotated", "restored", "voided", "checkpoint")
}
