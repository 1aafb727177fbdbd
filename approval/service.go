// Package approval stores transactions. It loads one, applies package rules to it, and saves the new state
// in the same commit as its audit entries and delivery jobs. Every change takes that one path, in update.go.
//
// A refusal of a client's request is a [*client.Problem] with no status.
package approval

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"assent/approval/identity"
	"assent/approval/rowauth"
	"assent/audit"
)

// Config is what a [Service] needs.
type Config struct {
	DB         *pgxpool.Pool
	Audit      *audit.Log
	Identities *identity.Store
	Keys       *identity.Keys
	Rows       *rowauth.Authenticator
	Jobs       *river.Client[pgx.Tx]
	// Issuer is the host's public URL. It names the host in receipts, and begins links to its pages.
	Issuer string
	// MaxPending limits each client's pending transactions. Zero means no limit.
	MaxPending int
	// Committed is told of each change that must never be undone, after its commit and before
	// its client hears of it: a use, a denial, a lowering or a cancellation. See [Lost].
	Committed func(Revision)
	// Revoked is likewise called once a grant or a person's access has been ended.
	Revoked func(context.Context)
	Log     *slog.Logger
}

// A Service has one part for each kind of caller. All its state is in the database, which any number
// of services may share.
type Service struct {
	Clients  *Clients
	People   *People
	Cards    *Cards
	Operator *Operator
	Policies *Policies
	Channels *Channels
}

// Clients is what programs do through the API: ask, wait, cancel and consume.
type Clients struct {
	*store
	creating creationLimit
}

// People is what people do in a messenger or on the web: see what waits for them, and answer.
type People struct{ *store }

// Cards is for the jobs that deliver cards.
type Cards struct{ *store }

// Operator is for the host's own upkeep, and for the commands of whoever runs it.
type Operator struct{ *store }

// Policies loads the policy, and tells which is in force.
type Policies struct{ *store }

// A store is the tables, and the way to update them, that all parts share.
type store struct {
	cfg Config
	db  *pgxpool.Pool

	transactions *rowauth.Table[transactionRow]
	cards        *rowauth.Table[cardRow]
	grants       *rowauth.Table[grantRow]
	policies     *rowauth.Table[policyRow]
	absences     *rowauth.Table[absenceRow]
	channels     *Channels

	cachedPolicy atomic.Pointer[storedPolicy]
	waiters      *waiters
}

// A querier is the pool, or a database transaction.
type querier = rowauth.Querier

// New returns a service on a migrated database. Call [Operator.Run] to serve waiting clients.
func New(cfg Config) *Service {
	s := &store{
		cfg: cfg, db: cfg.DB, waiters: newWaiters(),
		transactions: rowauth.NewTable(cfg.Rows, transactionSchema),
		cards:        rowauth.NewTable(cfg.Rows, cardSchema),
		grants:       rowauth.NewTable(cfg.Rows, grantSchema),
		policies:     rowauth.NewTable(cfg.Rows, policySchema),
		absences:     rowauth.NewTable(cfg.Rows, absenceSchema),
		channels:     &Channels{cfg.DB, rowauth.NewTable(cfg.Rows, channelSchema)},
	}
	return &Service{Clients: &Clients{store: s}, People: &People{s}, Cards: &Cards{s}, Operator: &Operator{s}, Policies: &Policies{s}, Channels: s.channels}
}
