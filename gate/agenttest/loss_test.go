//go:build agents

package agenttest

import (
	"os"
	"path/filepath"
	"testing"
)

func (l *laptop) wantFile(name, want string) {
	l.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(l.home, name)); string(got) != want {
		l.t.Fatalf("%s has %q, want %q", name, got, want)
	}
}

// The policy is the starter, and the user has written no rule.
func TestOnlyWhatWouldBeLostIsAskedAbout(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people := newTeam(t)
		l := people.gated(t, a)
		l.write("shop/.git/info/exclude", "dist/\n")
		l.write("shop/dist/app.js", "built\n")
		l.write("shop/basket.txt", "an hour's work\n")
		s := l.prompt("Start afresh.", a.run("rm -r dist"), a.run("git reset --hard"), a.run("git checkout -- basket.txt"))

		card := people.card(s, people.developer)
		wantText(t, card.Text, a.title+" in shop wants to discard uncommitted changes in 1 file", "basket.txt", "git reset --hard")
		l.wantFile("shop/dist/app.js", "")
		people.deny(card, "Keep the rest")

		card = people.card(s, people.developer)
		l.wantFile("shop/basket.txt", "an hour's work\n")
		card.Tap("Approve")

		wantText(t, s.results(3)[1].text, "Keep the rest")
		l.wantFile("shop/basket.txt", "empty\n")
	})
}

func TestAPackFindsWhatAProjectsScriptWouldDo(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people := newTeam(t)
		l := people.gated(t, a)
		l.write("shop/down.sh", "echo ran > ran.txt\nterraform destroy -auto-approve\n")
		s := l.prompt("Take it down.", a.run("sh down.sh"))

		card := people.card(s, people.developer)
		wantText(t, card.Text, "terraform destroy", "down.sh")
		people.deny(card, "Not today")

		wantText(t, s.results(1)[0].text, "Not today")
		l.wantFile("shop/ran.txt", "")
	})
}
