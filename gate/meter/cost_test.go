package meter_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/approval/policy"
)

func (c chat) wantCost(name, want string) {
	c.Helper()
	cost, err := c.read().Cost(policy.StarterGate().Budget.Prices)
	if err != nil || cost.String() != want {
		c.Errorf("%s costs %s, %v; want %s", name, cost, err, want)
	}
}

func (c chat) restart() {
	c.must(os.RemoveAll(c.state))
	c.must(os.RemoveAll(c.transcript))
}

func TestRepliesCostTheirListPrice(t *testing.T) {
	c := newChat(t)
	const (
		output  = `"output_tokens":1000000`
		written = `"output_tokens":0,"cache_creation_input_tokens":3000000,"cache_creation":{"ephemeral_1h_input_tokens":2000000}`
	)
	for _, r := range []struct{ model, usage, want string }{
		{"claude-fable-5-1", output + `,"cache_read_input_tokens":100000000`, "75"},
		{"claude-fable-5", output + `,"cache_read_input_tokens":100000000`, "150"},
		{"claude-sonnet-5-5", output + `,"cache_read_input_tokens":100000000`, "20"},
		{"claude-fable-5-2", output + `,"cache_read_input_tokens":100000000`, "60"},
		{"claude-opus-5-5[1m]", output, "20"},
		{"anthropic/Claude-Opus-5.5", output, "20"},
		{"us.anthropic.claude-opus-4-1-20250805-v1:0", output, "75"},
		{"claude-opus-4@20250514", output, "75"},
		{"claude-opus-4-5-20251101", output, "25"},
		{"claude-opus-9", output, "25"},
		{"unheard-of", output, "50"},
		{"claude-opus-5", written, "26.25"},
		{"claude-opus-5-5", output + `,"speed":"fast"`, "40"},
		{"claude-opus-4-6", output + `,"speed":"fast"`, "150"},
		{"claude-opus-5-5", output + `,"speed":"standard","inference_geo":"us","iterations":null`, "22"},
		{"claude-haiku-5-5", output + `,"input_tokens":100000`, "0.51"},
		{"claude-haiku-5-5", output + `,"input_tokens":200000`, "2.6"},
		{"claude-haiku-5-5", output + `,"input_tokens":200000,"iterations":[{"type":"message","input_tokens":100000},{"type":"message","input_tokens":100000}]`, "0.52"},
		{"claude-sonnet-5-5", output + `,"iterations":[{"type":"message",` + output + `},{"type":"advisor_message","model":"claude-fable-5-1","input_tokens":1000000,` + output + `}]`, "70"},
		{"claude-sonnet-5-5", output + `,"iterations":[{"type":"compaction","input_tokens":1000000,"output_tokens":0},{"type":"message",` + output + `}]`, "12"},
	} {
		c.restart()
		line := fmt.Sprintf(`{"type":"assistant","message":{"id":"a","model":%q,"usage":{%s}}}`+"\n", r.model, r.usage)
		for range 2 { // once for each block of the reply
			c.add("s.jsonl", line)
			c.wantCost(line, r.want)
		}
	}
}

func TestCountOfTheFirstReleaseIsReadAgain(t *testing.T) {
	c := newChat(t)
	c.add("s.jsonl", reply("a", 7))
	c.add("state/count.json", `{"models":{"large":[0,7,0,0]},"prompt":"","files":{},"ledger":40}`)
	c.add("state/ledger", strings.Repeat("x", 40))
	c.want(7)
}

var keepIn = flag.String("keep", "", "also write the generated transcripts to this folder, for ccusage to read")

// generated is a conversation of 300 replies, with both kinds of cache write and some advice.
func generated(model string) string {
	random := rand.New(rand.NewPCG(9, 9))
	counts := func() string {
		short, long := random.IntN(5000), random.IntN(5000)
		return fmt.Sprintf(`"input_tokens":%d,"output_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,`+
			`"cache_creation":{"ephemeral_5m_input_tokens":%d,"ephemeral_1h_input_tokens":%d}`,
			random.IntN(500), random.IntN(4000), random.IntN(180_000), short+long, short, long)
	}
	var text strings.Builder
	for i := range 300 {
		usage := counts()
		if i%25 == 0 {
			usage += fmt.Sprintf(`,"iterations":[{"type":"message",%s},{"type":"advisor_message","model":"claude-opus-4-8",%s}]`, usage, counts())
		}
		line := fmt.Sprintf(`{"type":"assistant","timestamp":"2026-12-01T10:00:00.000Z","sessionId":%[1]q,"requestId":"req_%[1]s_%[2]d",`+
			`"message":{"id":"msg_%[1]s_%[2]d","model":%[1]q,"usage":{%[3]s}}}`+"\n", model, i, usage)
		text.WriteString(strings.Repeat(line, 1+random.IntN(3)))
	}
	return text.String()
}

// The figures are those of ccusage 20.0.24, from the transcripts that -keep DIR writes:
//
//	CLAUDE_CONFIG_DIR=DIR ccusage claude session --offline --mode calculate --json
func TestCostAgreesWithCcusage(t *testing.T) {
	c := newChat(t)
	for model, want := range map[string]string{
		"claude-fable-5-1":          "63.78532375",
		"claude-fable-5":            "83.68554475",
		"claude-opus-5":             "42.5657995",
		"claude-opus-4-6":           "42.5657995",
		"claude-opus-4-1-20250805":  "124.80529",
		"claude-sonnet-5":           "17.89395235",
		"claude-sonnet-4-6":         "26.1179014",
		"claude-haiku-4-5-20251001": "9.6700033",
	} {
		c.restart()
		c.add("s.jsonl", generated(model))
		c.wantCost(model, want)
		if *keepIn != "" {
			chat{T: t, dir: *keepIn}.add(filepath.Join("projects", "generated", model+".jsonl"), generated(model))
		}
	}
}
