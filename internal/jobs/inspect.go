package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// IsRunning is an SQL condition: the job with this id is running, on any replica.
func IsRunning(id string) string {
	return `EXISTS (SELECT FROM river_job WHERE id = ` + id + ` AND state = 'running')`
}

// A Backlog describes the jobs that are not finished.
type Backlog struct {
	Waiting, Failing int
	// Oldest is the age of the oldest of them.
	Oldest time.Duration
}

// BacklogOf returns the backlog of some kinds of job. Its cost does not grow with history.
func BacklogOf(ctx context.Context, db *pgxpool.Pool, kinds ...string) (b Backlog, err error) {
	err = db.QueryRow(ctx, `SELECT count(*), count(*) FILTER (WHERE cardinality(errors) > 0), greatest(now() - min(created_at), '0')
		FROM river_job WHERE state IN ('available', 'running', 'retryable', 'scheduled') AND kind = ANY($1)`, kinds).Scan(&b.Waiting, &b.Failing, &b.Oldest)
	if err != nil {
		return b, fmt.Errorf("count waiting jobs: %w", err)
	}
	return b, nil
}

// RetryNow ends the wait of a queue's jobs that have failed.
func RetryNow(ctx context.Context, db *pgxpool.Pool, queue string) error {
	_, err := db.Exec(ctx, `UPDATE river_job SET state = 'available', scheduled_at = now() WHERE queue = $1 AND state IN ('retryable', 'scheduled')`, queue)
	if err != nil {
		return fmt.Errorf("retry the jobs of %s: %w", queue, err)
	}
	return nil
}

// Forget deletes the jobs that have ended, and those that wait and have one of some texts among their arguments.
func Forget(ctx context.Context, db *pgxpool.Pool, texts []string) error {
	_, err := db.Exec(ctx, `DELETE FROM river_job WHERE finalized_at IS NOT NULL
		OR state <> 'running' AND jsonb_path_exists(args, '$.** ? (@ == $texts[*])', jsonb_build_object('texts', coalesce($1::text[], '{}')))`, texts)
	if err != nil {
		return fmt.Errorf("delete old jobs: %w", err)
	}
	return nil
}
