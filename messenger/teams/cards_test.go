//go:build teams

package teams_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"assent/approval/client"
)

// packages returns the folder in which make has installed Microsoft's packages.
func packages(t *testing.T) string {
	folder := os.Getenv("TEAMS_PACKAGES")
	if folder == "" {
		t.Fatal("run this with make test-teams or make test-teams-playground")
	}
	return folder
}

// faults returns what Microsoft's packages find wrong with a manifest and some cards.
func faults(t *testing.T, manifest json.RawMessage, cards ...json.RawMessage) string {
	t.Helper()
	input, err := json.Marshal(append([]json.RawMessage{manifest}, cards...))
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), "node", "testdata/check.mjs", packages(t))
	node.Stdin = bytes.NewReader(input)
	output, err := node.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

func TestMicrosoftAcceptsTheCardsAndTheManifest(t *testing.T) {
	o := newOffice(t).start()
	o.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": hostile[0], "command": strings.Repeat(strings.Join(hostile, "\n"), 10)}})
	o.see("Answer by")
	_, prompt := o.askForNote("fix")
	for _, step := range [][2]string{{"No", "Denied by"}, {"/pending", "Waiting for your"}, {"/web", "To sign in"}, {"/help", "registered as"}} {
		o.deliver(o.developer.Typing(step[0]))
		o.see(step[1])
	}
	var cards []json.RawMessage
	for _, m := range o.developer.Messages() {
		cards = append(cards, m.Card)
	}
	manifest := o.appFile("manifest.json")
	if found := faults(t, manifest, cards...); found != "" {
		t.Error(found)
	}

	spoil := func(text []byte, old, with string) []byte { return bytes.Replace(text, []byte(old), []byte(with), 1) }
	found := faults(t, spoil(manifest, "groupChat", "everywhere"), spoil(prompt.Card, "Monospace", "Gothic"), spoil(prompt.Card, `"1.4"`, `"1.3"`))
	for _, want := range []string{"manifest:", "card 0:", "card 1:"} {
		if !strings.Contains(found, want) {
			t.Errorf("the check misses a fault in %s it found only %s", want, found)
		}
	}
}
