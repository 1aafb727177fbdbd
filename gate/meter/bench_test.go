package meter_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assent/gate/meter"
)

// BenchmarkCodex times a read after one more reply, in a new conversation and, taking turns with that, in
// one of 50 MB and 5,000 replies whose folder has 1,000 other conversations.
func BenchmarkCodex(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	r := codexFork
	result := `{"type":"response_item","payload":{"type":"function_call_output","output":"` + strings.Repeat("word ", 2000) + `"}}` + "\n"
	conversation := func(replies, others int) (grow func() time.Duration) {
		dir := b.TempDir()
		path := filepath.Join(dir, r.files[0])
		must(os.MkdirAll(filepath.Dir(path), 0o700))
		for i := range others {
			must(os.WriteFile(filepath.Join(filepath.Dir(path), fmt.Sprintf("rollout-2026-12-31T09-00-00-01a2cb00-0000-7000-8000-%012d.jsonl", i)), nil, 0o600))
		}
		file, err := os.Create(path)
		must(err)
		b.Cleanup(func() { must(file.Close()) })
		written := 0
		grow = func() time.Duration {
			for replies++; written < replies; written++ {
				_, err := file.WriteString(codexReply("", rand.Text(), "m") + result)
				must(err)
			}
			start := time.Now()
			reading, err := r.format.Read(b.Context(), filepath.Join(dir, "state"), meter.Conversation{Session: r.session, Transcript: path})
			if got := reading.Total()[meter.Output]; err != nil || got != int64(replies)*1e6 {
				b.Fatalf("counted %d tokens in %d replies: %v", got, replies, err)
			}
			return time.Since(start)
		}
		grow()
		return grow
	}
	short, long := conversation(0, 0), conversation(5000, 1000)
	var shortTime, longTime time.Duration
	for b.Loop() {
		shortTime, longTime = shortTime+short(), longTime+long()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(shortTime.Seconds()*1000/float64(b.N), "new-ms")
	b.ReportMetric(longTime.Seconds()*1000/float64(b.N), "50MB-ms")
	b.ReportMetric(float64(longTime)/float64(shortTime), "ratio")
}
