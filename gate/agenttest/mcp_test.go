//go:build agents

package agenttest

import (
	"bytes"
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"
)

// forEachSetup tells a story on a laptop set up by `assent gate install`, and on one with the plugin.
func forEachSetup(t *testing.T, newPeople func(*testing.T) team, story func(*testing.T, team, *laptop)) {
	t.Run("installed", func(t *testing.T) {
		t.Parallel()
		people := newPeople(t)
		story(t, people, people.gated(t, claude))
	})
	t.Run("plugin", func(t *testing.T) {
		t.Parallel()
		people, l := newPeople(t), newLaptop(t, claude)
		l.join(people)
		market := readMarketplace(t)
		l.run(claudeProgram, "plugin", "marketplace", "add", source)
		l.run(claudeProgram, "plugin", "install", market.Plugins[0].Name+"@"+market.Name)
		story(t, people, l)
	})
}

// search is the turn that loads an MCP tool: Claude Code offers none until the model looks for it.
func search(tool string) turn { return turn{tool: "ToolSearch", input: arguments{"query": tool}} }

func TestAgentShowsTheCodeAndPushesAgain(t *testing.T) {
	t.Parallel()
	forEachSetup(t, newTeamOfStrangers, func(t *testing.T, people team, l *laptop) {
		showQR := turn{tool: "show_qr", inputFrom: func(results []result) arguments {
			return arguments{"transaction_id": transactionID.FindString(results[0].text)}
		}}
		s := l.prompt("Push it.", claude.run(push), search("show_qr"), showQR, claude.run(push))

		results := s.awaitResults(3)
		id := people.transaction(t)
		wantText(t, results[0].text, "show_qr", id)
		picture, err := people.Client("cli").QR(people.Ctx, id)
		must(t, err)
		if !slices.EqualFunc(results[2].pictures, [][]byte{picture}, bytes.Equal) {
			t.Fatal("the model did not get the host's picture, alone and unchanged")
		}

		card := people.developer.Scan(scan(t, results[2].pictures[0]))
		wantText(t, card.Text, push)
		l.wantPushed(false)
		card.Tap("Approve")

		wantText(t, s.results(4)[3].text, "[new branch]")
		l.wantPushed(true)
		people.wantLast(t, "consumed")
	})
}

var transactionID = regexp.MustCompile(`\b[0-9A-Za-z]{43}\b`)

func scan(t *testing.T, data []byte) string {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	must(t, err)
	bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
	must(t, err)
	// Without the hint, the reader misplaces the corners of about one sound code in fifty.
	code, err := qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
	must(t, err)
	return code.GetText()
}

var approveRun = turn{tool: "approve_run", input: arguments{"name": "full regression", "model": "claude-opus-5", "input_mtok": 1000, "cached_input_mtok": 0, "output_mtok": 50}}

func TestCostlyRunNeedsTwoPeopleInOrder(t *testing.T) {
	t.Parallel()
	forEachSetup(t, newTeam, func(t *testing.T, people team, l *laptop) {
		s := l.prompt("Run the full regression.", search("approve_run"), approveRun)

		first := people.card(s, people.developer)
		wantText(t, first.Text, "6250 USD on full regression")
		if early := people.manager.Messages(); len(early) > 0 {
			t.Errorf("the manager heard before the developer answered: %v", early)
		}
		first.Tap("Approve")

		second := people.card(s, people.manager)
		wantText(t, second.Text, "6250 USD on full regression")
		if early := l.model.heard().results; len(early) > 1 {
			t.Errorf("the model heard before the manager answered: %s", early[1].text)
		}
		second.Tap("Approve")

		wantText(t, s.results(2)[1].text, "Approved", "6250")
		people.wantLast(t, "consumed")
	})
}

func TestManagerStopsACostlyRun(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	s := people.gated(t, claude).prompt("Run the full regression.", search("approve_run"), approveRun)

	people.card(s, people.developer).Tap("Approve")
	people.card(s, people.manager).Tap("Deny")

	wantText(t, s.results(2)[1].text, "denied")
	people.wantLast(t, "declined")
}

func TestMarketplaceAndPluginAreValid(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, claude)
	for _, dir := range []string{source, filepath.Join(source, readMarketplace(t).Plugins[0].Source)} {
		wantText(t, l.run(claudeProgram, "plugin", "validate", "--strict", dir), "Validation passed")
	}
}

type marketplace struct {
	Name    string
	Plugins []struct{ Name, Source string }
}

func readMarketplace(t *testing.T) marketplace {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(source, ".claude-plugin", "marketplace.json"))
	must(t, err)
	var market marketplace
	must(t, json.Unmarshal(text, &market))
	if len(market.Plugins) != 1 {
		t.Fatalf("the marketplace has %d plugins, want 1", len(market.Plugins))
	}
	return market
}
