package api_test

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/server/servertest"
)

const gateSection = `
gate:
  rules:
    - {id: push, detect: git-push, ask: push, slots: {force: "{input.force}"}}
  guarded_remotes: [{url: "git@git.example.com:shop/api.git", refs: ["refs/heads/*"]}]
  budget: {usd: 50, top_up: 100, ask: spend, prices: {"*": {input: 5, output: 25}}}
`

func TestGateFetchesRulesAgainOnlyWhenTheyChange(t *testing.T) {
	_, h := stranger(t)
	gate, err := h.Login("developer").Client()
	h.Must(err)
	rules, etag, err := gate.GateRules(h.Ctx, "")
	h.Must(err)
	if actions := slices.Sorted(maps.Keys(rules.Actions)); !slices.Equal(actions, []string{"gate:requester", "push", "spend"}) || len(rules.Rules) != len(policy.StarterGate().Rules) {
		t.Errorf("got %+v, want the starter's rules and the actions of a login", rules)
	}
	if rules, same, err := gate.GateRules(h.Ctx, etag); err != nil || same != etag || rules.Rules != nil {
		t.Errorf("unchanged rules came as %+v, %s, %v", rules, same, err)
	}
	h.Restart(servertest.WithPolicy(servertest.Policy + gateSection))
	if rules, next, err := gate.GateRules(h.Ctx, etag); err != nil || next == etag || len(rules.Rules) != 1 {
		t.Errorf("changed rules came as %+v, %s, %v", rules, next, err)
	}
}

func TestFetchOfRulesIsNotedOnceAMinute(t *testing.T) {
	_, h := stranger(t, servertest.WithPolicy(servertest.Policy+gateSection))
	agent := signIn(t, h, "agent")
	etag := agent.get("/api/gate/rules").want(http.StatusOK).header.Get("ETag")
	notedAfter := func(age time.Duration) (noted bool) {
		var before time.Time
		h.Must(h.DB.QueryRow(h.Ctx, `UPDATE credentials SET fetched_at = fetched_at - $1::interval WHERE client = 'agent' RETURNING fetched_at`, age).Scan(&before))
		req := agent.request(http.MethodGet, "/api/gate/rules", "")
		req.Header.Set("If-None-Match", "W/"+etag)
		agent.send(req).want(http.StatusNotModified)
		clients, err := h.Identities.Clients(h.Ctx)
		h.Must(err)
		return clients[0].FetchedAt.After(before)
	}
	if soon, later := notedAfter(0), notedAfter(61*time.Second); soon || !later {
		t.Errorf("noted at once: %v; after a minute: %v", soon, later)
	}
}

func TestGateStatusCountsTheInboxOnAHostWithNoMessenger(t *testing.T) {
	t.Parallel()
	inbox := strings.Replace(servertest.Policy, "\nactions:\n", "\nactions:\n  inbox: {wordings: {en: [Go?]}, channels: [web], steps: [{name: own, approvers: [requester]}]}\n", 1)
	h := servertest.New(t, servertest.WithPolicy(inbox), servertest.WithoutBot())
	if got, err := h.Client("agent").GateStatus(h.Ctx); err != nil || !slices.Equal(got.Channels, []string{"web"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestGateStatusSaysWhoIsAskedAndWhere(t *testing.T) {
	_, h := stranger(t)
	for _, want := range []client.GateStatus{
		{Client: "agent", Person: "developer", Channels: []string{"telegram"}, RunsAs: client.ProcessOwner()},
		{Client: "robot", Channels: []string{}, RunsAs: client.ProcessOwner()},
	} {
		signIn(t, h, want.Client).get("/api/gate/status").want(http.StatusOK)
		if got, err := h.Client(want.Client).GateStatus(h.Ctx); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}
