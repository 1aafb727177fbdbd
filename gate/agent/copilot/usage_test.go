package copilot

import (
	"testing"

	"assent/gate/meter"
)

// Copilot CLI 1.0.102 wrote these lines for two replies and a /compact. The scripted model gave all three the same usage.
func TestCompactionIsCounted(t *testing.T) {
	t.Parallel()
	reading, err := Agent("").Meter.Read(t.Context(), t.TempDir(), meter.Conversation{Transcript: "testdata/compaction.jsonl"})
	want := meter.Tokens{meter.Input: 3 * 1000, meter.Output: 3 * 50, meter.CacheWrite: 3 * 200, meter.CacheRead: 3 * 3000}
	if got := reading.Total(); got != want || err != nil {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
