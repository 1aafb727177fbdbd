// Package jobs runs the host's background jobs on River, with the short delays that a waiting person needs.
// It is the only package with SQL on River's table.
package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"assent/internal/postgres"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
)

const connections = 3

// NewInserter returns a client that only adds jobs.
func NewInserter(db *pgxpool.Pool, log *slog.Logger) (*river.Client[pgx.Tx], error) {
	// The cooldown is how often the client may wake the workers.
	return river.NewClient(riverpgxv5.New(db), &river.Config{Logger: log, FetchCooldown: time.Millisecond})
}

// Queues keeps kinds of work apart, so that a slow mail server or webhook delays no card.
type Queues struct {
	workers *river.Workers
	sizes   map[string]river.QueueConfig
}

// NewQueues returns an empty set.
func NewQueues() *Queues {
	return &Queues{workers: river.NewWorkers(), sizes: map[string]river.QueueConfig{}}
}

// Add adds a queue with so many workers. A new job starts at once; one that was postponed starts at the next poll.
func (q *Queues) Add(name string, size int, poll time.Duration, addWorkers func(*river.Workers)) {
	q.sizes[name] = river.QueueConfig{MaxWorkers: size, FetchPollInterval: poll}
	addWorkers(q.workers)
}

// A Runner works the queues.
type Runner struct {
	client *river.Client[pgx.Tx]
	db     *pgxpool.Pool
	// cancel ends the rescuer and any wait for Postgres.
	cancel   context.CancelFunc
	rescuing sync.WaitGroup
}

// Start starts working the queues, on connections of its own, so that a flood of requests does not keep
// jobs from being fetched.
func (q *Queues) Start(ctx context.Context, shared *pgxpool.Pool, log *slog.Logger) (_ *Runner, err error) {
	r, replica := new(Runner), newReplicaID()
	if r.db, err = newPool(ctx, shared, replica); err != nil {
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	working, cancel := context.WithCancel(ctx)
	rescuer := newRescuer(replica, r.db, log)
	r.cancel = cancel
	r.client, err = river.NewClient[pgx.Tx](patientDriver{riverpgxv5.New(r.db), working}, &river.Config{
		ID:            replica,
		Middleware:    []rivertype.Middleware{rescuer},
		Queues:        q.sizes,
		Workers:       q.workers,
		FetchCooldown: 20 * time.Millisecond, // so that a busy host fetches several jobs at once
		// River's own rescue is the last resort. It goes by age, so after an outage it would take jobs
		// that a live replica has done, and has yet to report.
		JobTimeout:                  20 * time.Second,
		RescueStuckJobsAfter:        10 * time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
		Logger:                      slog.New(warnings{log.Handler()}),
	})
	if err == nil {
		err = r.client.Start(ctx)
	}
	if err != nil {
		cancel()
		r.db.Close()
		return nil, fmt.Errorf("start the job queue: %w", err)
	}
	r.rescuing.Go(func() { postgres.Repeat(working, log, "look for abandoned jobs", sweepEvery, rescuer.sweep) })
	return r, nil
}

func newPool(ctx context.Context, shared *pgxpool.Pool, replica string) (*pgxpool.Pool, error) {
	cfg := shared.Config()
	cfg.MaxConns, cfg.MinConns = connections, 0
	cfg.ConnConfig.RuntimeParams["application_name"] = replica
	// River's table is usually almost empty, and a plan that is cached then reads all of it at each fetch.
	cfg.ConnConfig.RuntimeParams["plan_cache_mode"] = "force_custom_plan"
	return pgxpool.NewWithConfig(ctx, cfg)
}

// A patientDriver keeps trying to save the results of jobs through an outage, until working ends.
// River would pause for longer after each error, and could be asleep for 4 s after Postgres is back.
type patientDriver struct {
	*riverpgxv5.Driver
	working context.Context
}

func (d patientDriver) GetExecutor() riverdriver.Executor {
	return patientExecutor{d.Driver.GetExecutor(), d.working}
}

type patientExecutor struct {
	riverdriver.Executor
	working context.Context
}

func (e patientExecutor) JobSetStateIfRunningMany(_ context.Context, results *riverdriver.JobSetStateIfRunningManyParams) (jobs []*rivertype.JobRow, err error) {
	err = postgres.Insist(e.working, func(ctx context.Context) (err error) {
		jobs, err = e.Executor.JobSetStateIfRunningMany(ctx, results)
		return err
	})
	return jobs, err
}

// Stop lets the running jobs finish, until grace ends.
func (r *Runner) Stop(grace context.Context) {
	r.cancel()
	r.rescuing.Wait()
	if r.client.Stop(grace) != nil {
		_ = r.client.StopAndCancel(context.WithoutCancel(grace))
	}
	r.db.Close()
}

// warnings drops River's routine lines.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
