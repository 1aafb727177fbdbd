package gate_test

import (
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/server/servertest/answertest"
)

const deployPolicy = `
people:
  developer: {telegram: 1001}
  reviewer: {telegram: 1002}
  manager: {telegram: 1003}
away: {max: 30d}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [deploy]}
actions:
  deploy:
    wordings: {en: ["Deploy?"]}
    break_glass: {people: [reviewer], notify: [manager]}
    steps: [{name: manager, approvers: [manager]}]
gate:
  rules: [{id: deploy, command: [make, deploy], ask: deploy}]
`

func wantNoAdvice(t *testing.T, v gate.Verdict, texts ...string) {
	t.Helper()
	wantRefusal(t, v, texts...)
	for _, advice := range []string{"QR", "enroll", "doctor"} {
		if strings.Contains(v.Reason, advice) {
			t.Errorf("%s is of no use for someone who is away: %s", advice, v.Reason)
		}
	}
}

func TestAgentIsToldWhoIsAway(t *testing.T) {
	tm := newSpenderUnder(t, deployPolicy)
	away := answertest.GoAway(tm.Host, tm.Phone("manager"))
	wantNoAdvice(t, <-tm.run("make deploy"), away, "stays open")

	call := tm.bash("make deploy")
	call.WaitUntil = time.Now()
	wantNoAdvice(t, <-tm.hook(tm.Ctx, call), away, "still waiting")

	waiting := make(chan struct{}, 100)
	call = tm.bash("make deploy")
	call.Progress = func(string, client.Result) { waiting <- struct{}{} }
	verdict := tm.hook(tm.Ctx, call)
	<-waiting
	tm.PassDeadline(answertest.Latest(tm.Host))
	wantNoAdvice(t, <-verdict, away, "expired")
	tm.wantQuestions(1)
}

func TestOnlyThoseWhoAreNotAwayAreToldToScan(t *testing.T) {
	tm := newSpenderUnder(t, strings.Replace(deployPolicy, "approvers: [manager]", "approvers: [manager, reviewer]", 1))
	away := answertest.GoAway(tm.Host, tm.Phone("manager"))
	tm.Phone("reviewer").Block()
	wantRefusal(t, <-tm.run("make deploy"), "approval of reviewer, who has to scan", away)
}

func TestVerdictSaysWhoBrokeTheGlass(t *testing.T) {
	tm := newSpenderUnder(t, deployPolicy)
	verdict := tm.run("make deploy")
	tm.Phone("manager").NextCard()
	answertest.BreakGlass(tm.Host, tm.Phone("reviewer"), "The shop is down")
	if v := <-verdict; v.Decision != gate.Approved || !strings.Contains(v.Reason, "reviewer, who broke the glass") {
		t.Errorf("the verdict is %+v", v)
	}
}
