package policy

import "net/url"

// A webhook is an address that is told of events.
type webhook struct {
	url       string
	secretEnv string
	events    []string
}

func (r *reader) webhook(n *node) webhook {
	f := r.fields(n, "webhook", "url!", "secret_env!", "events")
	return webhook{r.address(f["url"]), r.variable(f["secret_env"]), some(r, f["events"], r.event)}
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
		"confirmed", "declined", "expired", "failed", "consumed", "checkpoint")
}
