package approval

import (
	"cmp"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

// A job is a new row of River's table. River's own client would take two more round trips to add it.
type job struct {
	Kind        string        `json:"kind"`
	Args        river.JobArgs `json:"args"`
	Queue       string        `json:"queue"`
	MaxAttempts int           `json:"max_attempts"`
	Priority    int           `json:"priority"` // from 1, the first to be worked, to 4
}

// mostCrowded is the count from which [crowding] no longer grows.
const mostCrowded = 100

// crowding ranks a request by how many others its client has pending. The jobs of lower ranks go
// first, so a noisy client delays only itself.
func crowding(pending int) int {
	switch {
	case pending < 10:
		return 0
	case pending < mostCrowded:
		return 1
	}
	return 2
}

// jobsOf heeds only Queue and MaxAttempts of a job's options.
func jobsOf[Args river.JobArgs](crowding int, all []Args) []job {
	jobs := make([]job, len(all))
	for i, args := range all {
		var opts river.InsertOpts
		if own, ok := river.JobArgs(args).(river.JobArgsWithInsertOpts); ok {
			opts = own.InsertOpts()
		}
		jobs[i] = job{args.Kind(), args, cmp.Or(opts.Queue, river.QueueDefault), cmp.Or(opts.MaxAttempts, river.MaxAttemptsDefault), 1 + crowding}
	}
	return jobs
}

// queueJobs adds jobs, and wakes the workers of their queues as River does.
func queueJobs(batch *pgx.Batch, jobs []job) {
	if len(jobs) == 0 {
		return
	}
	batch.Queue(`WITH added AS (
			INSERT INTO river_job (kind, args, queue, max_attempts, priority)
			SELECT * FROM jsonb_to_recordset($1) r (kind text, args jsonb, queue text, max_attempts smallint, priority smallint)
			RETURNING queue)
		SELECT pg_notify(current_schema() || '.river_insert', jsonb_build_object('queue', queue)::text) FROM added`, jobs)
}
