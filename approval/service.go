// Package approval decides transactions: it freezes a question, asks its people step by step, and
// records one outcome. Every change commits together with its audit entries and delivery jobs.
//
// The rules are pure, in change.go and answer.go. The rest is the I/O around them.
// A refusal of a caller's request is a [*client.Problem] with no status.
package approval

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rowauth"
	"assent/audit"
)

// storeTimeout bounds the database work that a caller's context does not: a shared intake, which is many
// callers', and each read of a long wait.
const storeTimeout = 7 * time.Second

// Config is what a [Service] needs.
type Config struct {
	DB         *pgxpool.Pool
	Audit      *audit.Log
	Identities *identity.Store
	Keys       *identity.Keys
	Rows       *rowauth.Authenticator
	// Issuer is the host's public URL. It names the host in receipts, and begins links to its pages.
	Issuer string
	// MaxPending limits each client's pending transactions. Zero means no limit.
	MaxPending int
	// Committed is told of each change that must never be undone, after its commit and before
	// its caller hears of it: a use, a denial or a cancellation. See [Lost].
	Committed func(Revision)
	// Revoked is likewise called once a grant or a person's access has been ended.
	Revoked func(context.Context)
	Log     *slog.Logger
}

// A Service holds no state that matters: any number of them may share one database.
type Service struct {
	db         *pgxpool.Pool
	audit      *audit.Log
	identities *identity.Store
	keys       *identity.Keys
	issuer     string
	maxPending int
	committed  func(Revision)
	revoked    func(context.Context)
	log        *slog.Logger

	transactions *rowauth.Table[transactionRow]
	cards        *rowauth.Table[cardRow]
	grants       *rowauth.Table[grantRow]
	policies     *rowauth.Table[policyRow]
	channels     *rowauth.Table[channelRow]

	parsed  atomic.Pointer[storedPolicy]
	waiters *waiters
	lanes   lanes
}

// New returns a service on a migrated database. Call [Service.Run] to serve waiting callers.
func New(cfg Config) *Service {
	return &Service{
		db: cfg.DB, audit: cfg.Audit, identities: cfg.Identities, keys: cfg.Keys,
		issuer: cfg.Issuer, maxPending: cfg.MaxPending, committed: cfg.Committed, revoked: cfg.Revoked, log: cfg.Log,
		transactions: rowauth.NewTable(cfg.Rows, transactionSchema), cards: rowauth.NewTable(cfg.Rows, cardSchema),
		grants: rowauth.NewTable(cfg.Rows, grantSchema), policies: rowauth.NewTable(cfg.Rows, policySchema),
		channels: rowauth.NewTable(cfg.Rows, channelSchema),
		waiters:  newWaiters(), lanes: lanes{byCaller: map[identity.Credential]*lane{}},
	}
}

// Run expires transactions and wakes waiting callers until ctx ends, and then releases them all.
// It outlasts any outage of the database.
func (s *Service) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { s.keepDoing(ctx, "listen for changes", s.listen) })
	wg.Go(func() { s.keepDoing(ctx, "expire transactions", s.sweep) })
	wg.Wait()
	s.waiters.release()
}

// keepDoing repeats work, with a pause, until ctx ends. It logs one line for a run of failures.
func (s *Service) keepDoing(ctx context.Context, what string, work func(context.Context) error) {
	var logged time.Time
	for ctx.Err() == nil {
		if err := work(ctx); err != nil && ctx.Err() == nil && time.Since(logged) > time.Minute {
			s.log.Warn("cannot "+what+"; will keep trying", "error", err)
			logged = time.Now()
		}
		select {
		case <-ctx.Done():
		case <-time.After(500 * time.Millisecond):
		}
	}
}

func problem(code, format string, args ...any) error {
	return &client.Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

var errNotFound = problem("transaction_not_found", "This client has no transaction with that id.")
