package webhook

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"assent/approval/policy"
	"assent/audit"
)

const (
	checkpointEvent = "checkpoint"
	// checkpointEvery is a period in which only the last checkpoint is sent.
	checkpointEvery = 10 * time.Second
)

// A deliveryJob sends one event to one endpoint. It contains no URL, link or entry.
type deliveryJob struct {
	Endpoint string `json:"endpoint"`
	Event    string `json:"event"`
	// Position is the entry's place in the tree, or the checkpoint's size.
	Position int64 `json:"position"`
	// SecretEnv names the endpoint's secret, which identifies a webhook after its address has changed.
	// Siblings are the other endpoints with that secret that were also to get this event.
	SecretEnv string   `json:"secret_env,omitempty"`
	Siblings  []string `json:"siblings,omitempty"`
}

func (deliveryJob) Kind() string { return "deliver_webhook" }

func (deliveryJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: Queue, MaxAttempts: maxAttempts}
}

// Sealed is an [audit.SealerConfig.OnCheckpoint]. It enqueues deliveries of c and of every entry
// under c that has none yet, whichever process sealed it. The cursor moves in the same commit as
// the jobs, so no entry is skipped or enqueued twice.
func (s *Sender) Sealed(ctx context.Context, tx pgx.Tx, c audit.Checkpoint) error {
	if err := s.enqueue(ctx, tx, c); err != nil {
		return fmt.Errorf("enqueue webhooks: %w", err)
	}
	return nil
}

func (s *Sender) enqueue(ctx context.Context, tx pgx.Tx, c audit.Checkpoint) error {
	var from int64
	err := tx.QueryRow(ctx, `UPDATE webhook_cursor SET position = greatest(position, $1) RETURNING (SELECT position FROM webhook_cursor)`, c.Size).Scan(&from)
	if err != nil || from >= c.Size {
		return err
	}
	p, err := s.Approvals.Policies.InForce(ctx)
	if err != nil || len(p.Webhooks()) == 0 {
		return err
	}
	jobs, err := deliveries(ctx, tx, p.Webhooks(), from, c)
	if err != nil || len(jobs) == 0 {
		return err
	}
	_, err = s.jobs.InsertManyFastTx(ctx, tx, jobs)
	return err
}

func deliveries(ctx context.Context, tx pgx.Tx, hooks []policy.Webhook, from int64, c audit.Checkpoint) (jobs []river.InsertManyParams, err error) {
	add := func(event string, position int64, opts *river.InsertOpts) {
		for _, d := range deliveriesOf(hooks, event, position) {
			jobs = append(jobs, river.InsertManyParams{Args: d, InsertOpts: opts})
		}
	}
	add(checkpointEvent, c.Size, &river.InsertOpts{ScheduledAt: periodEnd(c.Time)})
	events, err := audit.SealedEvents(ctx, tx, from, c.Size)
	for _, e := range events {
		add(e.Event, e.Position, nil)
	}
	return jobs, err
}

// deliveriesOf returns one delivery for each endpoint that wants an event.
func deliveriesOf(hooks []policy.Webhook, event string, position int64) (all []deliveryJob) {
	for _, hook := range hooks {
		id := endpointID(hook)
		if !wants(hook, event) || slices.ContainsFunc(all, func(d deliveryJob) bool { return d.Endpoint == id }) {
			continue
		}
		d := deliveryJob{Endpoint: id, Event: event, Position: position, SecretEnv: hook.SecretEnv}
		for i, other := range all {
			if other.SecretEnv == d.SecretEnv {
				d.Siblings = append(d.Siblings, other.Endpoint)
				all[i].Siblings = append(all[i].Siblings, id)
			}
		}
		all = append(all, d)
	}
	return all
}

func periodEnd(t time.Time) time.Time { return t.Truncate(checkpointEvery).Add(checkpointEvery) }
