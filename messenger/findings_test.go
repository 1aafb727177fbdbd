package messenger_test

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

// askAbout asks as the gate of a logged-in machine would, under a policy that has no action for it.
func askAbout(h *servertest.Host, values client.Slots) (gate *client.Client, id string) {
	gate, err := h.Login("developer").Client()
	h.Must(err)
	rules, _, err := gate.GateRules(h.Ctx, "")
	h.Must(err)
	asked, err := gate.Create(h.Ctx, client.Request{ActionType: rules.Packs["git"], SlotValues: values})
	h.Must(err)
	return gate, asked.TransactionID
}

func TestAFindingsCardLeadsWithTheConsequence(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	askAbout(h, client.Slots{
		"agent": "Cursor", "project": "shop", "tool": "Bash", "target": "make reset", client.SlotFindings: "git/uncommitted-changes\t2",
		client.SlotAtStake: "cart.go\nprice.go", client.SlotPart: "git reset --hard", client.SlotScript: "make reset",
		client.SlotFolder: "~/shop", client.SlotMachine: "developer-laptop", client.SlotRules: "git/uncommitted-changes",
	})
	card := h.Phone("developer").NextCard()
	wantText(t, card.Text, `Cursor in shop wants to discard uncommitted changes in 2 files.

At stake:
cart.go
price.go

Command:
make reset

The part that matters:
git reset --hard

Through the script: make reset
Folder: ~/shop
Rule: git/uncommitted-changes

Requested by developer on developer-laptop
Step 1 of 1: requester
Answer by `)
	last := card.Entities[len(card.Entities)-1]
	if last.Type != "date_time" || last.UnixTime <= card.At.Unix() || last.Format != "dt" {
		t.Errorf("the deadline is %+v, want a time to come for the phone to put in its own zone", last)
	}
}

func TestALongDiffIsShownWholeAndCanBeUsed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	var diff strings.Builder
	for i := 0; diff.Len() < 170<<10; i++ {
		fmt.Fprintf(&diff, "+<строка%d>&\n", i)
	}
	diff.WriteString("+end")
	values := client.Slots{"tool": "Write", "target": "page.html", client.SlotChange: diff.String(), client.SlotFindings: "ours\t\trewrite a page"}
	gate, id := askAbout(h, values)
	phone := h.Phone("developer")
	phone.NextCard().Tap("Approve")
	if got := blocks(phone); got != diff.String() {
		t.Errorf("the chat shows %d bytes of the diff, want %d", len(got), diff.Len())
	}
	h.Must(gate.Consume(h.Ctx, id, client.Use{ActionType: "gate:requester", SlotValues: values}))
}
