package policy

import (
	"net/url"
	"slices"
)

// A Webhook is an address that is told of events. It has either a URL or a URLEnv.
type Webhook struct {
	URL       string
	URLEnv    string // the environment variable that contains the URL
	SecretEnv string
	Events    []string // none means all
}

// Webhooks returns the webhooks in file order. Their slices must not be modified.
func (p *Policy) Webhooks() []Webhook { return slices.Clone(p.webhooks) }

// webhook repeats the URL in no fault, since it may contain a token. It does not name an unknown key
// either: a missing space or an unquoted comma turns part of the URL into one.
func (r *reader) webhook(n *node) Webhook {
	known := []string{"url", "url_env", "secret_env", "events"}
	if i := slices.IndexFunc(n.children, func(entry *node) bool { return !slices.Contains(known, entry.key) }); i >= 0 && n.shape == mapping {
		r.fault(n.children[i], "unknown webhook key, or part of an address that needs quotes round it and a space after `url:`; %s",
			suggest(n.children[i].key, known))
		return Webhook{}
	}
	noFaults := r.watchFaults()
	f := r.fields(n, "webhook", "url", "url_env", "secret_env!", "events")
	if noFaults() && len(f.present("url", "url_env")) != 1 {
		r.fault(n, "a webhook needs either `url` or `url_env`; give it one of them")
	}
	return Webhook{
		URL: r.address(f["url"]), URLEnv: r.variable(f["url_env"]),
		SecretEnv: r.variable(f["secret_env"]), Events: nonEmptyList(r, f["events"], r.event),
	}
}

func (r *reader) address(n *node) string {
	text := r.line(n)
	if _, ok := webAddress(text); text != "" && !ok {
		r.fault(n, "`url` is not a web address; write it whole, such as https://example.com/assent, or name a variable in `url_env`")
	}
	return text
}

func webAddress(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Hostname() != "" && (u.Scheme == "https" || u.Scheme == "http")
}

func (r *reader) event(n *node) string {
	return r.oneOf(n, "event", "created", "step_started", "delivered", "delivery_failed", "approved", "denied", "refused",
		"allowed", "lowered", "away", "back", "glass_broken", "notified", "glass_reviewed",
		"confirmed", "declined", "expired", "failed", "consumed", "exchanged", "reminded", "escalated", "granted", "grant_started", "grant_ended",
		"policy_loaded", "invited", "enrolled", "unenrolled", "links_voided", "credential_added", "credential_revoked",
		"login_confirmed", "login_refused", "signin_invited", "signed_in", "signed_out", "key_rotated", "keys_revoked", "redacted", "restored", "voided", "checkpoint",
		"policy_refused", "row_rejected", "access_suspended", "access_resumed", "webhook_dropped")
}
