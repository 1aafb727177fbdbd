package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/server/servertest"
)

func TestDoctorSaysWhatIsUnmetered(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	m.set("HOME=" + m.dir)
	m.must(os.MkdirAll(filepath.Join(m.dir, ".claude/projects/shop"), 0o700))
	m.must(os.Mkdir(filepath.Join(m.dir, ".codex"), 0o700))
	m.hostOfAgent(unpricedPolicy)
	m.assent("doctor").exits(1, "no budget, so every agent is unmetered")

	m.hostOfAgent(pricedPolicy)
	m.write(".claude/projects/shop/s.jsonl", exchange(0))
	m.assent("doctor").exits(1, "ok    meter    claude may spend 50 USD", "can be priced", "codex may spend 50 USD", "no transcript to check yet")
	m.write(".claude/projects/shop/s.jsonl", `{"type":"assistant","tokens":5}`)
	m.assent("doctor").exits(1, "claude is unmetered", "format is unknown")
}

func TestDoctorReadsTheTranscriptsOfCodexAndGemini(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	m.set("HOME=" + m.dir)
	m.hostOfAgent(pricedPolicy)
	const readable = " may spend 50 USD a conversation unasked, and 200 USD a day; its latest transcript can be priced"
	for _, name := range []string{"codex", "gemini"} {
		m.must(os.CopyFS(filepath.Join(m.dir, "."+name), os.DirFS("../../gate/meter/testdata/"+name)))
	}
	m.assent("doctor").exits(1, "codex"+readable, "gemini"+readable)
}

// exchange is 5 kB of a transcript: a reply in two blocks, and its tool's result.
func exchange(n int) string {
	reply := fmt.Sprintf(`{"type":"assistant","message":{"id":"msg_%d","model":"large","content":[{"type":"text","text":%q}],`+
		`"usage":{"input_tokens":10,"output_tokens":10,"cache_creation_input_tokens":0,"cache_read_input_tokens":100}}}`+"\n", n, strings.Repeat("word ", 150))
	return reply + reply + fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","content":%q}]}}`+"\n", strings.Repeat("a \"line\"\n", 250))
}

// BenchmarkMeter times an unguarded call as a whole process, with a 200 MB transcript that grows
// before each call, in turns with one that has no transcript.
func BenchmarkMeter(b *testing.B) {
	h := servertest.New(b, servertest.WithPolicy(pricedPolicy))
	newHook := func() *timedHook {
		home := b.TempDir()
		hook := &timedHook{dir: home, argv: []string{binary, "gate", "hook", "--harness", "claude"}, env: []string{"HOME=" + home,
			"ASSENT_URL=" + h.URL, "ASSENT_CLIENT_ID=" + servertest.Caller, "ASSENT_CLIENT_SECRET=" + servertest.Secret}}
		hook.run(b, unguardedCommand) // caches the rules
		hook.wall = nil
		return hook
	}
	pass := func(hook *timedHook) {
		if out := hook.run(b, unguardedCommand); out != "" {
			b.Fatalf("the call did not pass: %s", out)
		}
	}
	none, long := newHook(), newHook()
	h.Must(h.Close())
	transcript, err := os.Create(filepath.Join(long.dir, "transcript.jsonl"))
	h.Must(err)
	defer transcript.Close()
	size, exchanges := 0, 0
	write := func(text string) {
		n, err := transcript.WriteString(text)
		h.Must(err)
		size, exchanges = size+n, exchanges+1
	}
	for size < 200e6 {
		write(exchange(exchanges))
	}
	pass(long)

	for b.Loop() {
		write(exchange(exchanges))
		pass(long)
		pass(none)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMS(long.wall[:1]), "first-read-ms")
	b.ReportMetric(medianMS(long.wall[1:]), "200MB-ms")
	b.ReportMetric(medianMS(none.wall), "none-ms")
	b.ReportMetric(medianMS(long.wall[1:])/medianMS(none.wall), "ratio")

	write(`{"type":"assistant","message":{"id":"dear","usage":{"output_tokens":3000000}}}` + "\n")
	if out := long.run(b, unguardedCommand); !strings.Contains(out, "over its limit") {
		b.Fatalf("the meter was not counting: %q", out)
	}
}
