package audit

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"assent/internal/wait"
)

const (
	// sealDelay gives an appended entry time to commit, and later ones time to join its batch.
	sealDelay = 200 * time.Millisecond
	// pollEvery is how often an idle sealer looks for entries that it was not woken for: those of
	// other processes, and those that took longer than sealDelay to commit.
	pollEvery = 2 * time.Second
)

// SealerConfig is what [Log.RunSealer] needs.
type SealerConfig struct {
	// Log receives refused entries and failures. It defaults to [slog.Default].
	Log *slog.Logger
	// OnCheckpoint, if set, runs in the database transaction that stores a checkpoint. Its error
	// rolls the batch back, to be retried. It also runs when the newest checkpoint is another
	// process's, so it must be idempotent. No two calls overlap, even on different replicas.
	OnCheckpoint func(ctx context.Context, tx pgx.Tx, c Checkpoint) error
}

func (c SealerConfig) logger() *slog.Logger { return cmp.Or(c.Log, slog.Default()) }

// sealerState is what a process remembers between batches.
type sealerState struct {
	SealerConfig
	// seen is the largest committed tree that this process has read. It signs no tree that forks from it.
	seen tlog.Tree
	// announced is the size of the last checkpoint for which OnCheckpoint has committed.
	announced int64
}

// mustAnnounce reports whether OnCheckpoint has yet to run for a checkpoint of this size.
func (s sealerState) mustAnnounce(size int64) bool {
	return s.OnCheckpoint != nil && size != s.announced
}

// RunSealer seals committed entries until ctx ends. Every replica runs one, and they take turns.
func (l *Log) RunSealer(ctx context.Context, cfg SealerConfig) {
	l.changeSealer(func(s *sealerState) { s.SealerConfig = cfg })
	for reported := ""; ; {
		switch err := l.Seal(ctx); {
		case err == nil:
			reported = ""
			select {
			case <-ctx.Done():
			case <-l.appended:
			case <-time.After(pollEvery):
			}
		case ctx.Err() == nil && err.Error() != reported:
			reported = err.Error()
			cfg.logger().Error("cannot seal the audit log; will keep trying", "error", err)
		}
		if !wait.Sleep(ctx, sealDelay) {
			return
		}
	}
}

// ForgetTree lets the sealer continue a log that no longer extends the tree that it last saw.
// Call it only once the loss has itself been recorded in the log.
func (l *Log) ForgetTree() {
	l.changeSealer(func(s *sealerState) { *s = sealerState{SealerConfig: s.SealerConfig} })
}

func (l *Log) changeSealer(change func(*sealerState)) {
	_ = l.sealing.Acquire(context.Background(), 1) // which fails only with its context
	defer l.sealing.Release(1)
	change(&l.sealer)
}
