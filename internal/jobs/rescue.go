package jobs

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

const (
	sweepEvery  = 500 * time.Millisecond
	sweepWithin = 5 * time.Second
	// sweepsToRescue is how many sweeps in a row must find a job abandoned. It gives a replica that has
	// only lost its connections 2 s to make another. Sweeps are counted, not seconds, because none
	// succeeds while Postgres is away.
	sweepsToRescue = 5
	// silentFor is how long a replica's connections may all be idle before they no longer count. One
	// that hangs, or whose machine vanishes, leaves them open.
	silentFor = 10 * time.Second
)

// A rescuer puts back the jobs that are marked as running although nobody runs them. River does so
// too, but by their age, on a leader that takes 15 s to replace. Every replica has a rescuer.
//
// A job is abandoned if the replica that fetched it has no connection to Postgres in use, or if that
// replica never started it because the reply to the fetch was lost. A slow job is never abandoned.
type rescuer struct {
	river.MiddlewareDefaults
	// replica is this replica's id in River, and the application_name of its queue's connections.
	replica string
	db      *pgxpool.Pool
	log     *slog.Logger
	silence time.Duration // silentFor

	// suspects counts, for each run, the sweeps in a row that have found it abandoned.
	suspects map[jobRun]int

	mu sync.Mutex
	// started has this replica's runs until River has saved their results, which an outage can delay.
	started map[jobRun]context.CancelFunc
}

// A jobRun is one attempt at a job.
type jobRun struct {
	id    int64
	began int64 // in Unix microseconds
}

func newReplicaID() string { return "assent queue " + rand.Text() }

func newRescuer(replica string, db *pgxpool.Pool, log *slog.Logger) *rescuer {
	return &rescuer{replica: replica, db: db, log: log, silence: silentFor, started: map[jobRun]context.CancelFunc{}}
}

// Work implements [rivertype.WorkerMiddleware]. The job's context ends if another replica takes it over.
func (r *rescuer) Work(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.mu.Lock()
	r.started[jobRun{job.ID, job.AttemptedAt.UnixMicro()}] = cancel
	r.mu.Unlock()
	return work(ctx)
}

// sweep's queries also keep this replica connected, and so known to be alive.
func (r *rescuer) sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sweepWithin)
	defer cancel()
	earlier := r.suspects
	r.suspects = map[jobRun]int{}
	abandoned, err := r.findAbandoned(ctx)
	if err != nil {
		return err
	}
	for _, run := range abandoned {
		r.suspects[run] = earlier[run] + 1
	}
	if err := r.putBack(ctx, slices.DeleteFunc(abandoned, func(run jobRun) bool { return r.suspects[run] < sweepsToRescue })); err != nil {
		return err
	}
	return r.releaseDue(ctx)
}

// findAbandoned also cancels and forgets those of this replica's runs that the database no longer has.
func (r *rescuer) findAbandoned(ctx context.Context) (abandoned []jobRun, err error) {
	r.mu.Lock()
	started := maps.Clone(r.started) // before the query, whose snapshot then has the fetch of each
	r.mu.Unlock()
	var (
		id              int64
		began           time.Time
		ours, connected bool
	)
	rows, _ := r.db.Query(ctx, `SELECT id, attempted_at, replica = $1, replica = ANY(ARRAY(
			SELECT application_name FROM pg_stat_activity WHERE application_name <> '' AND coalesce(state_change, now()) > now() - $2::interval))
		FROM river_job, coalesce(attempted_by[cardinality(attempted_by)], '') replica WHERE state = 'running'`, r.replica, r.silence)
	_, err = pgx.ForEachRow(rows, []any{&id, &began, &ours, &connected}, func() error {
		run := jobRun{id, began.UnixMicro()}
		if ours && started[run] == nil || !ours && !connected {
			abandoned = append(abandoned, run)
		}
		delete(started, run)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list running jobs: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for run, cancel := range started {
		cancel()
		delete(r.started, run)
	}
	return abandoned, nil
}

// putBack uses up no attempt, and keeps each job's place in its queue. The job gets a new id, so that
// a replica that was only cut off cannot later report its result for the new run.
func (r *rescuer) putBack(ctx context.Context, runs []jobRun) error {
	if len(runs) == 0 {
		return nil
	}
	ids, began := make([]int64, len(runs)), make([]time.Time, len(runs))
	for i, run := range runs {
		ids[i], began[i] = run.id, time.UnixMicro(run.began)
	}
	tag, err := r.db.Exec(ctx, `UPDATE river_job SET id = DEFAULT, state = 'available', attempt = attempt - 1 WHERE id IN (
		SELECT id FROM river_job WHERE state = 'running' AND (id, attempted_at) IN (SELECT * FROM unnest($1::bigint[], $2::timestamptz[]))
		FOR UPDATE SKIP LOCKED)`, ids, began)
	if err != nil {
		return fmt.Errorf("put back abandoned jobs: %w", err)
	}
	if n := tag.RowsAffected(); n > 0 {
		r.log.Info("put back jobs that a crash had left unfinished", "jobs", n)
	}
	return nil
}

// releaseDue ends the waits that are over. River leaves that to its leader, which may be dead.
func (r *rescuer) releaseDue(ctx context.Context) error {
	_, err := r.db.Exec(ctx, `UPDATE river_job SET state = 'available' WHERE id = ANY(ARRAY(
		SELECT id FROM river_job WHERE state IN ('retryable', 'scheduled') AND scheduled_at <= now() LIMIT 1000 FOR UPDATE SKIP LOCKED))`)
	if err != nil {
		return fmt.Errorf("release due jobs: %w", err)
	}
	return nil
}
