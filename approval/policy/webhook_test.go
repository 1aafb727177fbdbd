package policy_test

import (
	"fmt"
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

func TestURLThatMayHoldASecretIsPointedOut(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]int{
		"https://example.com/assent":       0,
		"https://example.com/?key=T0KEN":   1,
		"https://T0KEN@example.com/":       1,
		"https://user:T0KEN@example.com/a": 1,
	} {
		notices := parse(t, fmt.Sprintf("webhooks: [{url: %q, secret_env: S}]", address)).Notices()
		if text := fmt.Sprint(notices); len(notices) != want || strings.Count(text, "`url_env`") != want || strings.Contains(text, "T0KEN") {
			t.Errorf("%s gives %q", address, notices)
		}
	}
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
	} {
		if _, err := policy.Parse([]byte("webhooks:\n  - " + hook)); err == nil || strings.Contains(err.Error(), "T0KEN") {
			t.Errorf("%s gives %v", hook, err)
		}
	}
}
