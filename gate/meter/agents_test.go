package meter_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assent/gate/agent/codex"
	"assent/gate/agent/copilot"
	"assent/gate/agent/gemini"
	"assent/gate/agent/opencode"
	"assent/gate/meter"
)

// A recording is a conversation in testdata. The agents that `make test-agents` runs wrote these against a scripted
// model. Long texts and paths were then shortened, and instructions and other bulky records left out.
type recording struct {
	name    string
	format  *meter.Format
	session string
	// files has the main agent's first.
	files []string
	// cost is the sum of what ccusage 20.0.24 reports for the files:
	//
	//	CODEX_HOME=testdata/codex ccusage codex session --offline --json
	//	GEMINI_DATA_DIR=testdata/gemini/tmp ccusage gemini session --offline --json
	//	COPILOT_HOME=testdata/copilot ccusage copilot session --offline --json
	//
	// OpenCode's file is the plugin's. For that conversation, ccusage read OpenCode's own database.
	cost string
	// model wrote the main agent's last reply.
	model string
}

func codexRecording(name, cost, model string, files ...string) recording {
	r := recording{name: name, format: codex.Agent().Meter, session: files[0][len("10-00-00-"):], cost: cost, model: model}
	for _, file := range files {
		r.files = append(r.files, "codex/sessions/2026/12/31/rollout-2026-12-31T"+file+".jsonl")
	}
	return r
}

var (
	codexWithSubagent = codexRecording("a subagent that inherits the history, then resumed", "2.621048", "gpt-5.5",
		"10-32-19-01a2cba8-5f40-7bb2-b878-f43696b56d68", "10-32-19-01a2cba8-5fd7-7902-95f2-7ecb06c97a12")
	codexFork = codexRecording("a fork of that", "0.4285065", "gpt-5.5", "10-32-22-01a2cba8-6eaf-7ce0-a007-4c365e11ba9e")

	geminiWithSubagent = recording{
		"a subagent and a long prompt, then resumed with another model", gemini.Agent().Meter, "3da57d20-1529-4e6f-b7c8-cbae8ee3a85f",
		[]string{
			"gemini/tmp/demo-shop/chats/session-2026-12-31T10-32-3da57d20.jsonl",
			"gemini/tmp/demo-shop/chats/3da57d20-1529-4e6f-b7c8-cbae8ee3a85f/ffeea6d4-2960-4931-86d7-fb3493fe8b56.jsonl",
		}, "1.143865865", "gemini-2.5-flash",
	}

	recordings = []recording{
		codexWithSubagent, codexFork, geminiWithSubagent,
		{"Copilot CLI with a subagent", copilot.Agent("").Meter, "", []string{"copilot/session-state/956a7667-3ce7-44ef-b018-a054650fa8e6/events.jsonl"}, "0.0486", "claude-sonnet-4.5"},
		{"OpenCode with a subagent", opencode.Agent().Meter, "", []string{"opencode/ses_d344e49a6ffekWsaYdLzK7dMyB.jsonl"}, "0.0486", "claude-sonnet-4-5"},
		codexRecording("a fresh subagent, and compaction", "2.373281", "gpt-6-astra",
			"10-29-48-01a2cba6-1375-7790-ae3e-8269ca6905e4", "10-29-48-01a2cba6-13dc-76f2-a770-7b83c1c2017c"),
		codexRecording("fast mode, cache writes and a long prompt", "6.2069568", "gpt-5.6-sol", "10-31-57-01a2cba8-09c7-7df2-9376-303b34069f90"),
	}
)

// chat returns the conversation in an empty folder.
func (r recording) chat(t *testing.T) chat {
	c := newChat(t)
	c.format, c.session, c.transcript = r.format, r.session, filepath.Join(c.dir, r.files[0])
	return c
}

// copy returns the conversation in a copy of testdata, among the others.
func (r recording) copy(t *testing.T) chat {
	c := r.chat(t)
	c.must(os.CopyFS(c.dir, os.DirFS("testdata")))
	return c
}

func (c chat) recorded(name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	c.must(err)
	return string(text)
}

func TestRecordedCostAgreesWithCcusage(t *testing.T) {
	t.Parallel()
	for _, r := range recordings {
		t.Run(r.name, func(t *testing.T) {
			c := r.copy(t)
			c.wantCost(r.name, r.cost)
			if got := c.read().Model; got != r.model {
				t.Errorf("the model is %q, want %q", got, r.model)
			}
			if used, err := r.format.Check(t.Context(), c.transcript); !used || err != nil {
				t.Errorf("Check gives %v, %v", used, err)
			}
		})
	}
}

func TestRecordingCostsTheSameWhenReadAsItGrows(t *testing.T) {
	t.Parallel()
	for _, r := range recordings {
		t.Run(r.name, func(t *testing.T) {
			c, random := r.chat(t), rand.New(rand.NewPCG(3, 4))
			for _, name := range r.files {
				for text := c.recorded(name); text != ""; {
					n := min(1+random.IntN(700), len(text))
					c.add(name, text[:n])
					text = text[n:]
					c.read()
				}
			}
			c.wantCost(r.name, r.cost)
		})
	}
}

func TestCodexSubagentsCallSeesTheWholeConversation(t *testing.T) {
	r := codexWithSubagent
	c := r.copy(t)
	c.transcript = filepath.Join(c.dir, r.files[1])
	c.add(r.files[1], codexReply("01a2cba8-5fd7-7902-95f2-7ecb06c97a12", "last", "gpt-6-luna"))
	c.wantCost("with 0.50 USD more", "3.121048")
	if got := c.read().Model; got != r.model {
		t.Errorf("the conversation's model is %q", got)
	}
}

// codexReply is a million tokens of output.
func codexReply(thread, id, model string) string {
	return fmt.Sprintf(`{"type":"token_usage_record","payload":{"thread_id":%q,"response_id":%q,"model":%q,"usage":{"input_tokens":0,"output_tokens":1000000}}}`+"\n", thread, id, model)
}

func TestCodexForkDoesNotPayForCopiedHistory(t *testing.T) {
	c := codexFork.copy(t)
	c.add(codexFork.files[0], c.recorded(codexWithSubagent.files[0]))
	c.wantCost("the fork", codexFork.cost)
}

func TestCodexEditedPromptContinuesTheCountInAnotherFile(t *testing.T) {
	r := codexWithSubagent
	c := r.copy(t)
	c.read()
	header, _, _ := strings.Cut(c.recorded(r.files[0]), "\n")
	name := "codex/sessions/2027/01/02/rollout-2027-01-02T09-00-00-" + r.session + "_01a2d5a2-0000-7000-8000-000000000000.jsonl"
	c.add(name, header+"\n"+`{"type":"turn_context","payload":{"model":"gpt-6-luna"}}`+"\n"+codexReply(r.session, "later", ""))
	c.transcript = filepath.Join(c.dir, name)
	c.wantCost("with 0.50 USD more", "3.121048")
	c.must(os.RemoveAll(c.state))
	c.wantCost("with no cache", "3.121048")
}

func TestCodexFileThatIsCompressedAndRestoredCountsOnce(t *testing.T) {
	r := codexWithSubagent
	c := r.copy(t)
	c.read()
	for _, name := range r.files {
		c.must(os.Remove(filepath.Join(c.dir, name)))
		c.add(name+".zst", "\x28\xb5\x2f\xfd")
	}
	c.wantCost("compressed", r.cost)
	c.add(r.files[0], c.recorded(r.files[0])+codexReply(r.session, "later", "gpt-6-luna"))
	c.wantCost("restored, with 0.50 USD more", "3.121048")
}

func TestCodexSearchSkipsWhatHasNotChanged(t *testing.T) {
	r := codexWithSubagent
	c := r.copy(t)
	for since, want := range map[time.Time]int{{}: len(r.files), time.Now().Add(time.Hour): 0} {
		if found, err := r.format.Related(meter.Conversation{Session: r.session, Transcript: c.transcript}, since); err != nil || len(found) != want {
			t.Errorf("since %v: found %v, %v; want %d files", since, found, err, want)
		}
	}
}

func TestCodexSpeedLastsUntilItIsChanged(t *testing.T) {
	c := codexFork.chat(t)
	for i, step := range []struct{ tier, want string }{{`"priority"`, "100"}, {`null`, "150"}, {`"ultrafast"`, "450"}, {`"flex"`, "475"}} {
		c.add(codexFork.files[0], `{"type":"event_msg","payload":{"type":"thread_settings_applied","thread_settings":{"service_tier":`+step.tier+"}}}\n")
		c.read()
		c.add(codexFork.files[0], codexReply("", fmt.Sprint(i), "gpt-6-astra"))
		c.wantCost(step.tier, step.want)
	}
}

func TestGeminiRewindAndRewriteRefundNothing(t *testing.T) {
	r := geminiWithSubagent
	c := r.copy(t)
	const later = `{"id":"later","type":"gemini","tokens":{"input":0,"output":300000,"thoughts":100000}}`
	c.add(r.files[0], `{"id":"later","type":"gemini","tokens":null}`+"\n")
	c.wantCost("before its tokens arrive", r.cost)
	c.add(r.files[0], later+"\n"+`{"$set":{"messages":[`+later+"]}}\n"+`{"$rewindTo":"later"}`+"\n")
	c.wantCost("with 1 USD more, at the last model's price", "2.143865865")
	c.must(os.WriteFile(c.transcript, []byte(c.recorded(r.files[0])), 0o600))
	c.wantCost("rewritten", "2.143865865")
}

func TestCheckKnowsTheFormatsOfOlderAgents(t *testing.T) {
	c := newChat(t)
	for text, format := range map[string]*meter.Format{
		`{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"output_tokens":5}}}}`: codex.Agent().Meter,
		"{\n\"messages\": [\n{\n\"type\": \"gemini\",\n\"tokens\": {\n\"input\": 5\n}\n}\n]\n}\n":               gemini.Agent().Meter,
	} {
		c.must(os.WriteFile(c.transcript, []byte(text), 0o600))
		if _, err := format.Check(t.Context(), c.transcript); !errors.Is(err, meter.ErrUnknownFormat) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
