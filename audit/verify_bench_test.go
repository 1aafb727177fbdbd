package audit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"
	"text/tabwriter"
	"time"

	"assent/audit"
)

// BenchmarkProof prints the rate and the peak memory of sealing, exporting and verifying at two sizes.
func BenchmarkProof(b *testing.B) {
	for b.Loop() {
		out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintf(out, "\n\tentries\ta second\tratio\tpeak MB\tratio\n")
		type figures struct{ rate, peak float64 }
		small := map[string]figures{}
		for _, size := range []int{100_000, 1_000_000} {
			for _, job := range proofJobs(b, size) {
				took, peak := measure(b, job.run)
				got := figures{float64(size) / took.Seconds(), float64(peak) / 1e6}
				if _, ok := small[job.name]; !ok {
					small[job.name] = got
				}
				base := small[job.name]
				fmt.Fprintf(out, "%s\t%d\t%.0f\t%.2f\t%.0f\t%.2f\n", job.name, size, got.rate, got.rate/base.rate, got.peak, got.peak/base.peak)
			}
			must(b, out.Flush())
		}
	}
}

type proofJob struct {
	name string
	run  func() error
}

func proofJobs(b *testing.B, size int) []proofJob {
	log, db := newLog(b)
	audit.Seed(b, log, size)
	_, err := db.Exec(b.Context(), `INSERT INTO transactions (id, client, action, requester, created_at, expires_at, terms, progress, outcome, ended_at)
		SELECT transaction_id, '', '', '', at, deadline, '{}', '{}', coalesce(outcome, 'pending'), ended FROM audit_entries
		LEFT JOIN (SELECT transaction_id, event AS outcome, at AS ended FROM audit_entries
			WHERE event IN ('confirmed', 'declined', 'expired', 'failed')) e USING (transaction_id) WHERE event = 'created'`)
	must(b, err)
	file, err := os.Create(filepath.Join(b.TempDir(), "export.jsonl"))
	must(b, err)
	b.Cleanup(func() { _ = file.Close() })
	whole := func(r audit.Report, err error) error {
		if err == nil && r.Entries != int64(size) {
			return fmt.Errorf("verified %d of %d entries", r.Entries, size)
		}
		return err
	}
	return []proofJob{
		{"seal", func() error {
			sealErr := log.Seal(b.Context())
			_, err := db.Exec(b.Context(), `ANALYZE audit_leaves, audit_checkpoints, transactions`) // as autovacuum would
			return errors.Join(sealErr, err)
		}},
		{"export", func() error { return log.ExportJSONL(b.Context(), file, audit.Filter{}) }},
		{"verify --file", func() error {
			_, err := file.Seek(0, 0)
			return errors.Join(err, whole(audit.VerifyExport(file, log.PublicKey(), audit.VerifyConfig{})))
		}},
		{"verify", func() error { return whole(log.Verify(b.Context(), audit.VerifyConfig{})) }},
	}
}

// measure returns how long run took, and the most memory that Go held from the system meanwhile.
func measure(b *testing.B, run func() error) (took time.Duration, peak uint64) {
	debug.FreeOSMemory()
	done, start := make(chan error), time.Now()
	go func() { done <- run() }()
	for sample := time.Tick(20 * time.Millisecond); ; {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		peak = max(peak, m.Sys-m.HeapReleased)
		select {
		case err := <-done:
			must(b, err)
			return time.Since(start), peak
		case <-sample:
		}
	}
}
