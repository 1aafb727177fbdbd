package approval_test

import (
	"strings"
	"testing"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
	"assent/server/servertest"
)

// lenientWith gives the manager's step further keys.
func lenientWith(keys string, pairs ...string) servertest.Option {
	return without(append(pairs, "{name: manager, approvers: [manager]}", "{name: manager, approvers: [manager], "+keys+"}")...)
}

// rewind makes the current step an hour older.
func rewind(h *servertest.Host, id string) {
	backdate(h, id, "step_started_at", "1h")
	backdate(h, id, "asked_at", "1h")
	_, err := h.DB.Exec(h.Ctx, `UPDATE transactions SET wake_at = wake_at - '1h'::interval WHERE id = $1`, id)
	h.Must(err)
}

func TestStandInsJoinAfterTheDelayButNeverTheRequester(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, lenientWith("escalate: {after: 1h, to: [team]}"))
	created := h.Ask(client.Request{ActionType: "lenient"})
	id := created.TransactionID
	h.Phone("reviewer").Scan(created.ChannelEntry.URL).Tap("Approve")
	wantRefusal(t, h, id, "person:reviewer", rules.WrongAccount)

	h.Restart()
	rewind(h, id)
	card := h.Phone("reviewer").NextCard()
	wantPending(t, h, id, "manager", "reviewer")
	card.Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	if got := only(h.Entries(id), "escalated"); len(got) != 1 || got[0].Reason != "timeout" || strings.Join(got[0].Approvers, " ") != "reviewer" {
		t.Errorf("the escalations are %+v", got)
	}
}

func TestStandInsJoinAtOnceWhenNobodyCanBeReached(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, lenientWith("escalate: {after: 1h, to: [translator]}"))
	h.Phone("manager").Block()
	h.WaitForEvent(h.Ask(client.Request{ActionType: "lenient"}).TransactionID, "escalated", 1)

	// The manager cannot approve their own request, so this chain exists only by its stand-in.
	created, err := h.Client("robot").Create(h.Ctx, client.Request{ActionType: "lenient", Requester: "manager"})
	h.Must(err)
	if got := only(h.Entries(created.TransactionID), "escalated"); len(got) != 1 || got[0].Reason != "unreachable" {
		t.Errorf("the escalations are %+v", got)
	}
}

func TestReminderIsSentOnceHoweverLateItIs(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, lenientWith("remind_every: 10m"))
	id := h.Ask(client.Request{ActionType: "lenient"}).TransactionID
	h.WaitForEvent(id, "delivered", 1)
	rewind(h, id)
	h.WaitForEvent(id, "reminded", 1)
	h.Phone("manager").NextCard().Tap("Approve")
	h.WantEvents(id, "created", "step_started", "delivered", "reminded", "approved", "confirmed")
}

const grantKeys = "    max_ttl: 1h\n    grant: {for: 30m, when: {force: {is: false}}, scope: [branch]}\n"

func pushOf(branch, force string) client.Request {
	return client.Request{ActionType: "push", SlotValues: client.Slots{"branch": branch, "force": force}}
}

// approveMain takes a push to main through both its steps, each approver choosing the grant or not.
func approveMain(t *testing.T, h *servertest.Host, developer, reviewer bool) string {
	t.Helper()
	id := h.Ask(pushOf("main", "false")).TransactionID
	for _, by := range []struct {
		account, person string
		grant           bool
	}{{"1001", "developer", developer}, {"1002", "reviewer", reviewer}} {
		answer := answerOf(t, h, by.account, by.person, true)
		answer.Grant = by.grant
		_, err := h.Approvals.People.Answer(h.Ctx, answer)
		h.Must(err)
	}
	h.WantOutcome(id, client.Confirmed, "")
	return id
}

func wantCovered(t *testing.T, h *servertest.Host, caller string, r client.Request, want bool) {
	t.Helper()
	created, err := h.Client(caller).Create(h.Ctx, r)
	h.Must(err)
	result, err := h.Client(caller).Cancel(h.Ctx, created.TransactionID)
	h.Must(err)
	if got := result.Outcome == client.Confirmed; got != want {
		t.Errorf("%s asking %+v: covered is %v", caller, r, got)
	}
}

func TestGrantCoversOnlyItsLike(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, without("    max_ttl: 1h\n", grantKeys))
	approveMain(t, h, true, false)
	approveMain(t, h, false, true)
	wantCovered(t, h, "agent", pushOf("main", "false"), false)

	first := approveMain(t, h, true, true)
	for _, other := range []client.Request{pushOf("topic", "false"), pushOf("main", "true"), pushOf("main", "")} {
		wantCovered(t, h, "agent", other, false)
	}
	byRobot := pushOf("main", "false")
	byRobot.Requester = "developer"
	wantCovered(t, h, "robot", byRobot, false)

	id := h.Ask(pushOf("main", "false")).TransactionID
	h.Must(h.Client("agent").Consume(h.Ctx, id, client.Use{ActionType: "push", SlotValues: pushOf("main", "false").SlotValues}))
	h.WantEvents(id, "created", "granted", "granted", "confirmed", "consumed")
	if use, start := h.Entries(id)[1], only(h.Entries(first), "grant_started")[0]; use.Grant != start.Grant || use.Person != "developer" {
		t.Errorf("the use is %+v, and the grant %+v", use, start)
	}
}

func TestGrantEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*testing.T, *servertest.Host, rules.Grant){
		"when revoked": func(t *testing.T, h *servertest.Host, g rules.Grant) {
			_, err := h.Approvals.People.RevokeGrant(h.Ctx, g.ID, telegram("1004"))
			wantError(t, err, approval.ErrNoGrant)
			_, err = h.Approvals.People.RevokeGrant(h.Ctx, g.ID, telegram("1002"))
			h.Must(err)
		},
		"at its time": func(_ *testing.T, h *servertest.Host, _ rules.Grant) {
			h.Rewrite("grants", `expires_at = now()`)
		},
		"for good when the action changes": func(_ *testing.T, h *servertest.Host, _ rules.Grant) {
			h.Restart(without("    max_ttl: 1h\n", grantKeys+"    use_within: 1m\n"))
			h.Restart(without("    max_ttl: 1h\n", grantKeys))
		},
		"when an approver leaves the group": func(_ *testing.T, h *servertest.Host, _ rules.Grant) {
			h.Restart(without("    max_ttl: 1h\n", grantKeys, "team: [developer, reviewer]", "team: [developer, manager]"))
		},
		"with an approver's account": func(_ *testing.T, h *servertest.Host, _ rules.Grant) {
			_, err := h.Approvals.Operator.Unenroll(h.Ctx, "reviewer", "")
			h.Must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t, without("    max_ttl: 1h\n", grantKeys))
			approveMain(t, h, true, true)
			h.Restart(without("    max_ttl: 1h\n", grantKeys+"    # a comment changes nothing\n"))
			wantCovered(t, h, "agent", pushOf("main", "false"), true)
			grants, err := h.Approvals.People.Grants(h.Ctx, "developer")
			h.Must(err)
			end(t, h, grants[0])
			wantCovered(t, h, "agent", pushOf("main", "false"), false)
		})
	}
}

func TestCallerCannotHurryTheStandInsByLeavingOutAChannel(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, lenientWith("escalate: {after: 1h, to: [translator]}"))
	h.Must(h.Approvals.Channels.Record(h.Ctx, approval.Channel{Name: "slack", DisplayName: "Slack", LinkPrefix: h.URL + "/"}))
	wantPending(t, h, h.Ask(client.Request{ActionType: "lenient", RequestedChannelType: "slack"}).TransactionID, "manager")
}

func TestGroupCardDoesNotReachSomeoneWithNoAccount(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, lenientWith("post_to: {telegram: -100}, escalate: {after: 1h, to: [translator]}", ", telegram: 1003}", "}"))
	id := h.Ask(client.Request{ActionType: "lenient"}).TransactionID
	if entries := h.Entries(id); len(entries) < 4 || entries[3].Event != "escalated" || !entries[3].Time.Equal(entries[0].Time) {
		t.Errorf("the trail is %v", h.Events(id))
	}
}
