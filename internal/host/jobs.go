package host

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"assent/messenger"
)

// deliveryWorkers spend most of their time waiting for a messenger, and hold no connection meanwhile.
const deliveryWorkers = 32

// startJobs starts working the queue. River's defaults suit batch work; a person is waiting for these.
func startJobs(ctx context.Context, db *pgxpool.Pool, chat *messenger.Messenger, log *slog.Logger) (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	chat.AddWorkers(workers)
	jobs, err := river.NewClient(riverpgxv5.New(db), &river.Config{
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: deliveryWorkers}},
		Workers:           workers,
		FetchCooldown:     2 * time.Millisecond,
		FetchPollInterval: 100 * time.Millisecond,
		// The rescuer looks every 30 s, so a job that died with its replica runs again within a minute.
		JobTimeout:                  20 * time.Second,
		RescueStuckJobsAfter:        25 * time.Second,
		CompletedJobRetentionPeriod: time.Minute,
		Logger:                      slog.New(warnings{log.Handler()}),
	})
	if err == nil {
		err = jobs.Start(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	return jobs, nil
}

// warnings drops River's routine lines.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
