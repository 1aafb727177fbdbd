package policy_test

import (
	"strings"
	"testing"

	"assent/approval/policy"
)

func TestWebhookMayNameItsURLByAVariable(t *testing.T) {
	t.Parallel()
	p := parse(t, "webhooks: [{url_env: SIEM_URL, secret_env: SIEM_SECRET}]")
	equal(t, p.Webhooks(), []policy.Webhook{{URLEnv: "SIEM_URL", SecretEnv: "SIEM_SECRET"}})
	equal(t, p.Notices(), nil)
}

func TestMistypedWebhookDoesNotRepeatItsURL(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{
		`https://example.com/T0KEN`,
		`url:https://example.com/T0KEN`,
		`{url: example.com/T0KEN, secret_env: S}`,
		`{url: "https://example.com:T0KEN", secret_env: S}`,
		`{url: "https://example.com/T0KEN, secret_env: S}`,
		`{url_env: "https://example.com/T0KEN", secret_env: S}`,
		`{url https://example.com/T0KEN, secret_env: S}`,
		`{url: https://example.com/T0KEN secret_env: S}`,
		`{"https://example.com/T0KEN", secret_env: S}`,
		`{url: https://example.com/?a=1,T0KEN, secret_env: S}`,
		`{url example.com/T0KEN, secret_env: S}`,
		`{url: https://example.com/, secret_env: S, events: [https://example.com/T0KEN]}`,
		"{url: &u https://example.com/T0KEN, secret_env: S}\nauditors: [*u]",
		"secret_env: S\nhttps://example.com/T0KEN: x",
		"url: |https://example.com/T0KEN",
		"url: *https://example.com/T0KEN",
		"url: !https://example.com/T0KEN",
		"url: @https://example.com/T0KEN",
	} {
		if _, err := policy.Parse([]byte("webhooks:\n  - " + hook)); err == nil || strings.Contains(err.Error(), "T0KEN") {
			t.Errorf("%s gives %v", hook, err)
		}
	}
}
