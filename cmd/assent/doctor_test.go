package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withoutAgents keeps the agents installed where the tests run out of the doctor's sight.
func (m *machine) withoutAgents() { m.set("PATH=" + m.dir) }

func TestDoctorFollowsThePathAndNamesEachFix(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	m.assent("doctor").exits(1, "FAIL  login", "Fix: run: assent login URL")

	h := m.hostOfAgent(pricedPolicy)
	m.assent("doctor").exits(0, "ok    login", "developer is registered on telegram", "ok    rules", "warn  host     it runs on this machine as this user")

	m.write(".assent.yaml", "rules: [{id: schema, path: /db/migrations/*.sql, deny: No.}]")
	m.assent("doctor").exits(0, "ok    rules")
	m.must(os.MkdirAll(filepath.Join(m.dir, "db", "migrations"), 0o700))
	m.assent("doctor").exits(0, "warn  rules", "rule schema", "take the first / away")

	m.write(".assent.yaml", "rules: [")
	m.assent("doctor").exits(1, "FAIL  rules", ".assent.yaml")

	m.set("ASSENT_CLIENT_SECRET=not-the-secret")
	m.assent("doctor").exits(1, "FAIL  host", "wrong or revoked").stdout.lacks("not-the-secret")

	h.Close()
	m.assent("doctor").exits(1, "FAIL  host", "start the host")
}

func TestDoctorFailsWhileTheHostRefusesItsPolicy(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	host, err := url.Parse(m.hostOfAgent(pricedPolicy).URL)
	m.must(err)
	front := http.NewServeMux()
	front.Handle("/", httputil.NewSingleHostReverseProxy(host))
	front.HandleFunc("GET /health/policy", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"status":"policy_refused","since":"2026-03-01T09:30:00Z"}`, http.StatusServiceUnavailable)
	})
	server := httptest.NewServer(front)
	defer server.Close()
	m.set("ASSENT_URL=" + server.URL)
	m.assent("doctor").exits(1, "FAIL  policy", "refused its policy file", "last good one is in force", "host's log", "assent policy check", "Policy page", "ok    rules")
}

func TestDoctorFindsAnOwnerWhoCannotApprove(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	m.hostOfAgent(strings.Replace(pricedPolicy, "{telegram: 1001}", "{}", 1))
	m.assent("doctor").exits(1, "FAIL  account", "assent enroll developer")
}

func TestDoctorFindsAHookThatIsMissingOrSwitchedOff(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	m.hostOfAgent(pricedPolicy)
	home := t.TempDir()
	m.set("HOME=" + home)
	m.must(errors.Join(os.Mkdir(filepath.Join(home, ".claude"), 0o700), os.Mkdir(filepath.Join(m.dir, ".claude"), 0o700)))
	m.assent("doctor").exits(1, "FAIL  claude", "assent gate install claude")
	m.assent("gate", "install", "claude").exits(0)
	m.assent("doctor").exits(0, "ok    claude")
	m.write(".claude/settings.local.json", `{"disableAllHooks": true}`)
	m.assent("doctor").exits(1, "FAIL  claude", "disableAllHooks")
}

func TestDoctorSendsTheGatewayItsKeyAndPrintsItNowhere(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.URL.Path+" refuses "+r.Header.Get("X-Api-Key"), http.StatusForbidden)
	}))
	defer gateway.Close()
	m.set("ASSENT_GATEWAY_KEY=sk-private")
	m.assent("doctor", "--gateway", gateway.URL).exits(2, "--model")
	m.assent("doctor", "--gateway", gateway.URL, "--model", "m", "--format", "anthropic").
		exits(1, "FAIL  gateway", "/v1/messages refuses [key]").stdout.lacks("sk-private")
}
