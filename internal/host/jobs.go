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
)

// Workers spend most of their time waiting for another service, and hold no connection meanwhile.
const (
	cardWorkers    = 32
	webhookWorkers = 32
	mailWorkers    = 4
)

// queues keeps kinds of work apart, so that a slow mail server or webhook holds up no card.
type queues struct {
	workers *river.Workers
	sizes   map[string]river.QueueConfig
}

func newQueues() *queues {
	return &queues{workers: river.NewWorkers(), sizes: map[string]river.QueueConfig{}}
}

func (q *queues) add(name string, size int, addWorkers func(*river.Workers)) {
	q.sizes[name] = river.QueueConfig{MaxWorkers: size}
	addWorkers(q.workers)
}

// start starts working the queues. River's defaults suit batch work; a person is waiting for these.
func (q *queues) start(ctx context.Context, db *pgxpool.Pool, log *slog.Logger) (*river.Client[pgx.Tx], error) {
	jobs, err := river.NewClient(riverpgxv5.New(db), &river.Config{
		Queues:            q.sizes,
		Workers:           q.workers,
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
