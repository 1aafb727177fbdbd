package server

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"assent/approval"
)

// Workers spend most of their time waiting for another service, and hold no connection meanwhile.
const (
	cardWorkers    = 32
	webhookWorkers = 32
	mailWorkers    = 4
)

// A job that was put off is taken up at its queue's next poll. A card often is, when its chat is taken.
const (
	cardPoll     = 100 * time.Millisecond
	outboundPoll = 500 * time.Millisecond
)

const queueConnections = 3

// queues keeps kinds of work apart, so that a slow mail server or webhook holds up no card.
type queues struct {
	workers *river.Workers
	sizes   map[string]river.QueueConfig
}

func newQueues() *queues {
	return &queues{workers: river.NewWorkers(), sizes: map[string]river.QueueConfig{}}
}

func (q *queues) add(name string, size int, poll time.Duration, addWorkers func(*river.Workers)) {
	q.sizes[name] = river.QueueConfig{MaxWorkers: size, FetchPollInterval: poll}
	addWorkers(q.workers)
}

// A crew works the queues.
type crew struct {
	client *river.Client[pgx.Tx]
	db     *pgxpool.Pool
	// leave ends the rescuer and any wait for Postgres, and left is closed once the rescuer has ended.
	leave context.CancelFunc
	left  chan struct{}
}

// start starts working the queues. River's defaults suit batch work; a person is waiting for these.
func (q *queues) start(ctx context.Context, shared *pgxpool.Pool, log *slog.Logger) (c crew, err error) {
	working, leave := context.WithCancel(ctx)
	c.leave, c.left = leave, make(chan struct{})
	replica := newReplicaID()
	if c.db, err = queuePool(ctx, shared, replica); err != nil {
		leave()
		return c, fmt.Errorf("start the job queue: %w", err)
	}
	rescuer := newRescuer(replica, c.db, log)
	c.client, err = river.NewClient[pgx.Tx](patientDriver{riverpgxv5.New(c.db), working}, &river.Config{
		ID:            replica,
		Middleware:    []rivertype.Middleware{rescuer},
		Queues:        q.sizes,
		Workers:       q.workers,
		FetchCooldown: 5 * time.Millisecond,
		// River's own rescue is the last resort. It goes by age, so after an outage it would take jobs
		// that a live replica has done, and has yet to report.
		JobTimeout:                  20 * time.Second,
		RescueStuckJobsAfter:        10 * time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
		Logger:                      slog.New(warnings{log.Handler()}),
	})
	if err == nil {
		err = c.client.Start(ctx)
	}
	if err != nil {
		leave()
		c.db.Close()
		return c, fmt.Errorf("start the job queue: %w", err)
	}
	go func() {
		defer close(c.left)
		rescuer.run(working)
	}()
	return c, nil
}

// queuePool gives River connections of its own, so that a flood of requests does not keep jobs from
// being fetched. Its table is nearly empty on most days, and a plan made then reads all of it at each
// fetch. So they plan afresh now and then, and a burst need not wait a minute for the next ANALYZE.
func queuePool(ctx context.Context, shared *pgxpool.Pool, replica string) (*pgxpool.Pool, error) {
	const usesPerPlan = 50
	var uses atomic.Int64
	cfg := shared.Config()
	cfg.MaxConns, cfg.MinConns = queueConnections, 0
	cfg.ConnConfig.RuntimeParams["application_name"] = replica
	cfg.PrepareConn = func(ctx context.Context, conn *pgx.Conn) (usable bool, err error) {
		if uses.Add(1)%usesPerPlan == 0 {
			_, err = conn.Exec(ctx, `DISCARD PLANS`)
		}
		return err == nil, err
	}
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
	err = approval.RecordSent(e.working, func(ctx context.Context) (err error) {
		jobs, err = e.Executor.JobSetStateIfRunningMany(ctx, results)
		return err
	})
	return jobs, err
}

// stop lets the jobs in hand finish, until grace ends.
func (c crew) stop(grace context.Context) {
	c.leave()
	<-c.left
	if c.client.Stop(grace) != nil {
		_ = c.client.StopAndCancel(context.WithoutCancel(grace))
	}
	c.db.Close()
}

// warnings drops River's routine lines.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
