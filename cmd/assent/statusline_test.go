package main

import (
	"testing"
	"time"

	"assent/approval/client"
	"assent/gate"
)

func TestStatusLineShowsTheSessionsOwnWaitFirst(t *testing.T) {
	t.Parallel()
	now := time.Now()
	push := gate.OpenQuestion{Session: "a", Question: "Push\nmain?", ExpiresAt: now.Add(5 * time.Minute),
		Step: client.Step{Index: 2, Count: 2, WaitingFor: []string{"reviewer", "manager"}}}
	refund := gate.OpenQuestion{Session: "b", Question: "Refund?", ExpiresAt: now.Add(-time.Second), Step: client.Step{Index: 1, Count: 1}}
	away := gate.OpenQuestion{Question: "Deploy?", ExpiresAt: now, Step: client.Step{Index: 1, Count: 1, WaitingFor: []string{"manager"},
		Unreachable: []client.Unreachable{{Person: "manager", Cause: client.CauseAway, Until: time.Date(2030, 1, 31, 9, 0, 0, 0, time.Local)}}}}
	for _, c := range []struct {
		waits         []gate.OpenQuestion
		session, want string
	}{
		{[]gate.OpenQuestion{push}, "", "Assent: waiting for reviewer, manager (step 2 of 2, 5m0s left): Push main?"},
		{[]gate.OpenQuestion{refund, push}, "a", "Assent: waiting for reviewer, manager (step 2 of 2, 5m0s left, 1 more waiting): Push main?"},
		{[]gate.OpenQuestion{push, refund}, "c", "Assent: waiting for anyone with the link (0s left, 1 more waiting): Refund?"},
		{[]gate.OpenQuestion{away}, "", "Assent: waiting for manager (0s left, manager is away until 31 Jan 09:00 " + away.Step.Unreachable[0].Until.Format("MST") + "): Deploy?"},
	} {
		if got := statusLine(c.waits, c.session, now); got != c.want {
			t.Errorf("session %q:\n got %s\nwant %s", c.session, got, c.want)
		}
	}
}

func TestStatusLineIsEmptyWhenIdle(t *testing.T) {
	m := newMachine(t)
	if p := m.assent("gate", "statusline").exits(0); p.stdout.String()+p.stderr.String() != "" {
		t.Fatalf("printed something: %s", p)
	}
}
