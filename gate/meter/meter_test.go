package meter_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"assent/approval/client"
	"assent/gate/agent/claude"
	"assent/gate/meter"
)

const typed = `{"type":"user","uuid":"1","message":{"role":"user","content":"Go."}}` + "\n"

func reply(id string, output int) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"model":"large","usage":{"input_tokens":0,"output_tokens":%d}}}`+"\n", id, output)
}

type chat struct {
	*testing.T
	format                          *meter.Format
	dir, state, session, transcript string
}

func newChat(t *testing.T) chat {
	t.Parallel()
	dir := t.TempDir()
	return chat{t, claude.Agent().Meter, dir, filepath.Join(dir, "state"), "s", filepath.Join(dir, "s.jsonl")}
}

func (c chat) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c chat) add(name, text string) {
	path := filepath.Join(c.dir, name)
	c.must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	c.must(err)
	_, err = file.WriteString(text)
	c.must(errors.Join(err, file.Close()))
}

func (c chat) read() meter.Reading {
	c.Helper()
	r, err := c.format.Read(c.Context(), c.state, meter.Conversation{Session: c.session, Transcript: c.transcript})
	c.must(err)
	return r
}

func (c chat) want(output int64) {
	c.Helper()
	if got := c.read().Total()[meter.Output]; got != output {
		c.Fatalf("counted %d tokens of output, want %d", got, output)
	}
}

func TestEachModelAndKindHasItsPriceOfTheDay(t *testing.T) {
	c := newChat(t)
	c.want(0)
	c.add("s.jsonl", typed+reply("a", 1_000_000))
	c.add("s/subagents/workflows/w/agent-1.jsonl", `{"type": "assistant", "message": {"id": "b", "model": "small", "usage": {"input_tokens": 1000000,`+
		`"output_tokens": 2000000, "cache_creation_input_tokens": 3000000, "cache_read_input_tokens": 4000000}}}`+"\r\n")
	for large, want := range map[string]string{"50000": "54321", "0.5": "4321.5"} {
		cost, err := c.read().Cost([]client.Price{{Model: "small", Input: "1", Output: "10", CacheWrite: "100", CacheRead: "1000"}, {Model: "*", Output: large}})
		if err != nil || cost.String() != want {
			t.Errorf("got %s, %v; want %s", cost, err, want)
		}
	}
}

func TestMessageCountsOnceAtItsLargestWhereverItRecurs(t *testing.T) {
	c := newChat(t)
	c.add("s.jsonl", reply("a", 1)+reply("a", 5)+reply("negative", -9))
	c.want(5)
	for i := range 3000 {
		c.add("s.jsonl", reply(fmt.Sprint(i), 1))
	}
	c.want(3005)
	c.add("s.jsonl", reply("a", 7)+reply("a", 2)+reply("2999", 1))
	c.add("s/subagents/agent-1.jsonl", reply("a", 7))
	c.want(3007)
}

func TestLongAndBrokenLinesHideNothing(t *testing.T) {
	c := newChat(t)
	long := strings.Replace(reply("a", 3), `"model"`, `"content":[{"input":{"type":"tool_result","text":"`+strings.Repeat("x", 5<<20)+`"}}],"model"`, 1)
	c.add("s.jsonl", "\x00\x00{\n\n"+long+reply("b", 4))
	c.want(7)
}

func TestAnyCutsGiveTheSameCountAsOneRead(t *testing.T) {
	c := newChat(t)
	random := rand.New(rand.NewPCG(1, 2))
	var all strings.Builder
	for range 200 {
		all.WriteString(reply(fmt.Sprint(random.IntN(40)), random.IntN(1000)))
	}
	for text := all.String(); text != ""; {
		n := min(1+random.IntN(300), len(text))
		c.add("s.jsonl", text[:n])
		text = text[n:]
		c.read()
	}
	piecemeal := c.read()
	c.must(os.RemoveAll(c.state))
	if whole := c.read(); whole.Total() != piecemeal.Total() || len(whole.Uses) != 1 {
		t.Errorf("one read gives %v, and many give %v", whole, piecemeal)
	}
}

func TestCutOrReplacedFileIsReadAgainAndRefundsNothing(t *testing.T) {
	c := newChat(t)
	c.add("s.jsonl", reply("a", 1)+reply("b", 2))
	c.want(3)
	c.must(os.WriteFile(c.transcript, []byte(reply("c", 4)), 0o600))
	c.want(7)
	c.must(os.WriteFile(c.transcript, []byte(reply("d", 8)+reply("a", 1)+reply("e", 16)), 0o600))
	c.want(31)
}

func TestDamagedStateCostsOnlyARead(t *testing.T) {
	c := newChat(t)
	c.add("s.jsonl", reply("a", 1)+reply("b", 2))
	for _, name := range []string{"count.json", "ledger"} {
		c.want(3)
		c.must(os.Truncate(filepath.Join(c.state, name), 10))
		c.add("s.jsonl", reply("b", 2))
		c.want(3)
	}
}

func TestParallelReadersCountEachReplyOnce(t *testing.T) {
	c := newChat(t)
	var readers sync.WaitGroup
	for i := range 20 {
		c.add("s.jsonl", reply(fmt.Sprint(i), 1))
		readers.Go(func() {
			if r, err := c.format.Read(t.Context(), c.state, meter.Conversation{Transcript: c.transcript}); err != nil || r.Total()[meter.Output] <= int64(i) {
				t.Errorf("after reply %d: %v, %v", i, r, err)
			}
		})
	}
	readers.Wait()
	c.want(20)
}

func TestOnlyAPersonsPromptIsANewPrompt(t *testing.T) {
	c := newChat(t)
	c.add("s.jsonl", typed)
	first := c.read().Prompt
	c.add("s/subagents/agent-1.jsonl", `{"type":"user","message":{"content":"Look."}}`+"\n")
	c.add("s.jsonl", `{"type":"user","message":{"content":[{"type":"tool_result","content":"assistant"}]}}
{"type":"user","isMeta":true,"message":{"content":"A skill's text"}}
{"type":"user","isCompactSummary":true,"message":{"content":"So far"}}
{"type":"user","origin":{"kind":"task-notification"},"message":{"content":"Done"}}
{"type":"user","message":{"content":"<task-notification>Done"}}
{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}
`)
	if c.read().Prompt != first {
		t.Error("Claude Code's own line passed for a prompt")
	}
	c.add("s.jsonl", strings.Replace(typed, `"1"`, `"2"`, 1))
	if c.read().Prompt == first {
		t.Error("the second prompt went unseen")
	}
}

func TestCheckKnowsAnUnknownFormat(t *testing.T) {
	c := newChat(t)
	for text, want := range map[string]error{
		"": nil, typed: nil, typed + reply("a", 1): nil, "plain text\n": meter.ErrUnknownFormat,
		typed + `{"type":"assistant","message":{"tokens":5}}`: meter.ErrUnknownFormat,
		typed + `{"type":"turn","usage":{"output_tokens":5}}`: meter.ErrUnknownFormat,
	} {
		c.must(os.WriteFile(c.transcript, []byte(text), 0o600))
		if _, err := c.format.Check(t.Context(), c.transcript); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}
