package jobs

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/rivertype"

	"assent/internal/postgres/pgtest"
	"assent/migrations"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A sweeper is a replica whose sweeps the test makes itself, so that nothing depends on time.
type sweeper struct {
	*rescuer
	t *testing.T
}

func newSweeper(t *testing.T, url string) sweeper {
	t.Helper()
	s := sweeper{t: t}
	shared, err := pgxpool.New(t.Context(), url)
	s.must(err)
	defer shared.Close()
	s.must(migrations.Apply(t.Context(), shared))
	replica := newReplicaID()
	db, err := newPool(t.Context(), shared, replica)
	s.must(err)
	t.Cleanup(db.Close)
	s.rescuer = newRescuer(replica, db, slog.New(slog.DiscardHandler))
	s.silence = time.Hour
	return s
}

func (s sweeper) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// fetch marks a new job as running on a replica, as River does.
func (s sweeper) fetch(replica, kind string) *rivertype.JobRow {
	s.t.Helper()
	job := new(rivertype.JobRow)
	s.must(s.db.QueryRow(s.t.Context(), `INSERT INTO river_job (kind, queue, args, max_attempts, state, attempt, attempted_at, attempted_by)
		VALUES ($1, $1, '{}', 1, 'running', 1, now(), ARRAY['an earlier one', $2]) RETURNING id, attempted_at`, kind, replica).Scan(&job.ID, &job.AttemptedAt))
	return job
}

// wantAfter sweeps, and then checks which kinds of job have been put back.
func (s sweeper) wantAfter(sweeps int, want string) {
	s.t.Helper()
	for range sweeps {
		s.must(s.sweep(s.t.Context()))
	}
	var got string
	s.must(s.db.QueryRow(s.t.Context(), `SELECT coalesce(string_agg(kind, ' ' ORDER BY kind), '') FROM river_job
		WHERE state = 'available' AND attempt = 0`).Scan(&got))
	if got != want {
		s.t.Fatalf("put back %q, want %q", got, want)
	}
}

func TestOnlyADeadReplicasJobsArePutBack(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s, slow := newSweeper(t, url), newSweeper(t, url)
	slow.fetch(slow.replica, "slow")
	for _, kind := range []string{"card", "mail", "webhook"} {
		s.fetch("a dead replica", kind)
	}
	s.wantAfter(sweepsToRescue-1, "")
	s.wantAfter(1, "card mail webhook")
	s.wantAfter(3*sweepsToRescue, "card mail webhook")
}

func TestAReplicaThatHangsLosesItsJobs(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s, hung := newSweeper(t, url), newSweeper(t, url)
	hung.fetch(hung.replica, "card")
	s.silence = 0
	s.wantAfter(sweepsToRescue, "card")
}

func TestAReplicaThatReconnectsKeepsItsJobs(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s, other := newSweeper(t, url), newSweeper(t, url)
	other.replica = newReplicaID() // which no connection has yet
	s.fetch(other.replica, "card")
	s.wantAfter(sweepsToRescue-1, "")
	db, err := newPool(t.Context(), other.db, other.replica)
	s.must(err)
	defer db.Close()
	s.must(db.Ping(t.Context()))
	s.wantAfter(3*sweepsToRescue, "")
}

func TestAJobWhoseFetchWasNeverHeardOfIsPutBack(t *testing.T) {
	t.Parallel()
	s := newSweeper(t, pgtest.URL(t))
	s.fetch(s.replica, "lost")
	// This one is done, and River has yet to save that.
	s.must(s.Work(t.Context(), s.fetch(s.replica, "done"), func(context.Context) error { return nil }))
	s.must(s.Work(t.Context(), s.fetch(s.replica, "slow"), func(ctx context.Context) error {
		s.wantAfter(3*sweepsToRescue, "lost")
		return ctx.Err()
	}))
}

func TestAReplicaThatWasCutOffStopsTheJobsThatItLost(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	s, cutOff := newSweeper(t, url), newSweeper(t, url)
	cutOff.replica = newReplicaID() // which no connection has
	job := s.fetch(cutOff.replica, "card")
	err := cutOff.Work(t.Context(), job, func(ctx context.Context) error {
		s.wantAfter(sweepsToRescue, "card")
		cutOff.wantAfter(1, "card")
		return ctx.Err()
	})
	var sameID bool
	s.must(s.db.QueryRow(t.Context(), `SELECT id = $1 FROM river_job`, job.ID).Scan(&sameID))
	if !errors.Is(err, context.Canceled) || sameID || len(cutOff.started) > 0 {
		t.Errorf("the old run ended with %v; it can still report a result: %t; runs remembered: %d", err, sameID, len(cutOff.started))
	}
}
