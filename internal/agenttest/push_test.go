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
