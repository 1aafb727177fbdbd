// Package messenger puts transactions before people in chats, and takes their answers back to
// [approval.People]. It has all that is the same in every messenger: how a card reads, what the
// bot says, and delivery. A child package for each messenger implements [Channel].
//
// Whatever a person does may be reported twice. If [postgres.Unavailable] is true of the error of
// such a report, the channel must make it again later, or it is lost.
package messenger

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/identity"
)

// Config is what a [Messenger] needs.
type Config struct {
	DB         *pgxpool.Pool
	Jobs       *river.Client[pgx.Tx]
	Approvals  *approval.Service
	Identities *identity.Store
	// SignInLink returns the address at which a token signs a browser in.
	SignInLink func(token string) string
	Log        *slog.Logger
}

// A Messenger keeps its state in Postgres, so any replica can carry on any conversation.
type Messenger struct {
	db         *pgxpool.Pool
	approvals  *approval.Service
	identities *identity.Store
	signInLink func(token string) string
	log        *slog.Logger
	channels   map[string]Channel
	jobs       *river.Client[pgx.Tx]
	turns      *turns
}

// New returns a Messenger with no channels.
func New(cfg Config) *Messenger {
	return &Messenger{
		db: cfg.DB, jobs: cfg.Jobs, approvals: cfg.Approvals, identities: cfg.Identities, signInLink: cfg.SignInLink,
		log: cmp.Or(cfg.Log, slog.Default()), channels: map[string]Channel{}, turns: &turns{db: cfg.DB, byChat: map[chatKey]*localTurn{}},
	}
}

// Add makes a channel usable. Call it before the workers or the channel start.
func (m *Messenger) Add(ch Channel) { m.channels[ch.Name()] = ch }

// AddWorkers registers the workers that write to chats.
func (m *Messenger) AddWorkers(workers *river.Workers) {
	river.AddWorker(workers, &worker[approval.ShowCard]{work: m.showCard})
	river.AddWorker(workers, &worker[approval.RemindCard]{work: m.remind})
	river.AddWorker(workers, &worker[approval.AnnounceAccount]{work: m.announce})
	river.AddWorker(workers, &worker[moveCard]{work: m.moveCard})
	river.AddWorker(workers, &worker[reply]{work: m.sendReply})
	river.AddWorker(workers, &worker[signIn]{work: m.sendSignIn})
}

// Connected lets every replica make links to a channel.
func (m *Messenger) Connected(ctx context.Context, ch approval.Channel) error {
	return m.approvals.Channels.Record(ctx, ch)
}

// Heard notes, for health checks, that a channel is receiving now.
func (m *Messenger) Heard(ctx context.Context, channel string) error {
	return m.approvals.Channels.Heard(ctx, channel)
}

func (m *Messenger) channel(name string) (Channel, error) {
	ch, ok := m.channels[name]
	if !ok {
		return nil, fmt.Errorf("this replica has no %s channel: give every replica the same settings", name)
	}
	return ch, nil
}

func (m *Messenger) enqueue(ctx context.Context, job river.JobArgs) error {
	if _, err := m.jobs.Insert(ctx, job, nil); err != nil {
		return fmt.Errorf("queue %s: %w", job.Kind(), err)
	}
	return nil
}
