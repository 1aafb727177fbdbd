package gate_test

import (
	"fmt"
	"slices"
	"testing"

	"assent/gate"
)

const cleanUp = "psql -h db.example.com -f clean.sql shop"

func TestCallIsAskedAboutAgainIfMoreIsAtStake(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.write("shop/clean.sql", "DROP TABLE drafts;")
	verdict := tm.run(cleanUp)
	card := tm.developer.NextCard()
	tm.write("shop/clean.sql", "DROP TABLE orders;")
	card.Tap("Approve")
	tm.developer.NextCard().Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
	tm.wantAsked(t, 2)
	if events := tm.Events(tm.transactions()[0]); slices.Contains(events, "consumed") {
		t.Errorf("the first approval was used: %v", events)
	}
}

func TestCallWhoseStakesKeepGrowingIsRefused(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.write("shop/clean.sql", "DROP TABLE drafts;")
	verdict := tm.run(cleanUp)
	for round := range 3 {
		card := tm.developer.NextCard()
		tm.write("shop/clean.sql", fmt.Sprintf("DROP TABLE orders_%d;", round))
		card.Tap("Approve")
	}
	wantRefusal(t, <-verdict, "still changing")
	tm.wantAsked(t, 3)
}

func TestRefusalSaysWhatWasFound(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.write("shop/reset.sh", "psql postgres://bot:hunter2hunter2@db.example.com/shop -c 'DROP TABLE orders'")
	v := tm.denied(t, tm.bash("sh reset.sh"))
	wantRefusal(t, v, "Assent asked because this would", "DROP TABLE orders", "reset.sh")
}
