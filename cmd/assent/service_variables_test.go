package main

import (
	"maps"
	"slices"
	"testing"
)

func TestServiceInstallTakesEveryFlagOfServe(t *testing.T) {
	t.Parallel()
	flagsOf := func(args ...string) (variables []string) {
		parsed, err := grammar(&cli{}).Parse(args)
		if err != nil {
			t.Fatal(err)
		}
		for _, flag := range parsed.Selected().Flags {
			if args[0] == "serve" || flag.Group != nil {
				variables = append(variables, flag.Envs...)
			}
		}
		return variables
	}
	serve, install := flagsOf("serve"), append([]string{"ASSENT_DATA", "ASSENT_POLICY"}, flagsOf("service", "install")...)
	if !slices.Equal(serve, install) {
		t.Errorf("serve has %q, and service install %q", serve, install)
	}
}

func TestServiceInstallKeepsOnlyTheFlagsThatWereGiven(t *testing.T) {
	t.Setenv("ASSENT_LOG_FORMAT", "text")
	parsed, err := grammar(&cli{}).Parse([]string{"service", "install", "--no-wait", "--max-pending", "0", "--telegram-webhook", "--trusted-proxies", "::1", "--trusted-proxies", "10.0.0.0/8"})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"ASSENT_LOG_FORMAT": "text", "ASSENT_MAX_PENDING": "0", "ASSENT_TELEGRAM_WEBHOOK": "true", "ASSENT_TRUSTED_PROXIES": "::1,10.0.0.0/8"}
	if got := givenFlags(parsed); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for _, name := range []string{"DATABASE_URL", "TELEGRAM_BOT_TOKEN", "TEAMS_APP_PASSWORD", "SMTP_URL", "ASSENT_OIDC_CLIENT_SECRET"} {
		if !slices.Contains(hostSecrets(), name) {
			t.Errorf("%s would not reach the service", name)
		}
	}
}
