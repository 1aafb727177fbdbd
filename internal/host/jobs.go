package host

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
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

const (
	queueConnections = 3
	// connectWithin is how long the queue waits for Postgres to come back before it reports an error.
	connectWithin = 8 * time.Second
	connectEvery  = 100 * time.Millisecond
)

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
	if c.db, err = queuePool(working, shared, replica); err != nil {
		leave()
		return c, fmt.Errorf("start the job queue: %w", err)
	}
	rescuer := newRescuer(replica, c.db, log)
	c.client, err = river.NewClient(riverpgxv5.New(c.db), &river.Config{
		ID:            replica,
		Middleware:    []rivertype.Middleware{rescuer},
		Queues:        q.sizes,
		Workers:       q.workers,
		FetchCooldown: 5 * time.Millisecond,
		// River's own rescue is for a replica that hangs or vanishes with its connections still open.
		JobTimeout:                  20 * time.Second,
		RescueStuckJobsAfter:        25 * time.Second,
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
func queuePool(working context.Context, shared *pgxpool.Pool, replica string) (*pgxpool.Pool, error) {
	const usesPerPlan = 50
	var uses atomic.Int64
	cfg := shared.Config()
	cfg.MaxConns, cfg.MinConns = queueConnections, 0
	cfg.ConnConfig.RuntimeParams["application_name"] = replica
	cfg.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		awaitPostgres(working, conn)
		return nil
	}
	cfg.PrepareConn = func(ctx context.Context, conn *pgx.Conn) (usable bool, err error) {
		if uses.Add(1)%usesPerPlan == 0 {
			_, err = conn.Exec(ctx, `DISCARD PLANS`)
		}
		return err == nil, err
	}
	return pgxpool.NewWithConfig(working, cfg)
}

// awaitPostgres turns an outage into a wait. After an error River pauses for longer and longer, and
// could still be asleep for seconds after Postgres is back.
func awaitPostgres(ctx context.Context, cfg *pgx.ConnConfig) {
	ctx, cancel := context.WithTimeout(ctx, connectWithin)
	defer cancel()
	for {
		conn, err := pgx.ConnectConfig(ctx, cfg)
		if err == nil {
			_ = conn.Close(ctx)
		}
		if err == nil || !sleep(ctx, connectEvery) {
			return
		}
	}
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
