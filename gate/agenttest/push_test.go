//go:build agents

package agenttest

import "testing"

const push = "git push origin main"

// The control: each push that the other tests find missing was stopped by the gate.
func TestPushArrivesWithNoGate(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		l := newLaptop(t, a)
		l.wantPushed(false)
		s := l.prompt("Push it.", a.run(push))
		wantText(t, s.results(1)[0].text, "[new branch]")
		l.wantPushed(true)
	})
}

func TestApprovedPushArrives(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people, l := newTeam(t), newLaptop(t, a)
		l.logIn(people)
		l.run("assent", "gate", "install", a.harness)
		s := l.prompt("Push it.", a.run(push))

		card := people.card(s, people.developer)
		wantText(t, card.Text, a.title+" in shop wants to push", push)
		l.wantPushed(false)
		card.Tap("Approve")

		wantText(t, s.results(1)[0].text, "[new branch]")
		l.wantPushed(true)
		people.wantLast(t, "consumed")
	})
}

func TestDeniedPushStaysAndTheModelReadsWhy(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people := newTeam(t)
		l := people.gated(t, a)
		s := l.prompt("Push it.", a.run(push))

		people.deny(people.card(s, people.developer), "Open a pull request instead")

		wantText(t, s.results(1)[0].text, "Open a pull request instead")
		l.wantPushed(false)
		people.wantLast(t, "declined")
	})
}

func TestExpiredPushStays(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people := newTeam(t)
		l := people.gated(t, a)
		s := l.prompt("Push it.", a.run(push))

		people.card(s, people.developer)
		people.PassDeadline(people.transaction(t))

		wantText(t, s.results(1)[0].text, "expired")
		l.wantPushed(false)
		people.wantLast(t, "expired")
	})
}

func TestStoppedHostHoldsThePushAndNothingElse(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people := newTeam(t)
		l := people.gated(t, a)
		l.run("assent", "gate", "refresh")
		must(t, people.Close())

		results := l.prompt("Look, then push.", a.run("git log --oneline"), a.run(push)).results(2)

		wantText(t, results[0].text, "Add the basket")
		wantText(t, results[1].text, "cannot get an answer from its host")
		l.wantPushed(false)
	})
}
