package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/passkey"
	"assent/approval/policy"
	"assent/approval/rowauth"
	"assent/audit"
	"assent/internal/jobs"
	"assent/internal/postgres"
	"assent/migrations"
)

// A purpose is why a host's data is opened.
type purpose int

const (
	toCommand purpose = iota // beside a running host, or with none
	toServe
	toRestore
)

// A Store is a host's data, with the services that work on it.
type Store struct {
	DB         *pgxpool.Pool
	Keys       *identity.Keys
	KeyFile    string
	Audit      *audit.Log
	Identities *identity.Store
	Approvals  *approval.Service
	Rows       *rowauth.Authenticator
	Jobs       *river.Client[pgx.Tx]

	history *rowauth.Table[historyRow]
	memory  *folderMemory
	// serving is set once new connections must also pass checkHistory.
	serving atomic.Bool
	// recovering is set while the host voids what was open in a database that went back in time.
	recovering atomic.Bool
	// opened is set once the database is ready, and Close may record its position.
	opened bool
	// adoptedLate is set if rows that should already have had MACs were signed unchecked.
	adoptedLate bool

	url     string            // of the database; it may contain a password
	cluster *postgres.Cluster // nil with a DatabaseURL
}

// Open opens a host's data for a short command, whether or not the host is running.
// It reads only the Data, DatabaseURL and Log of cfg.
func Open(ctx context.Context, cfg Config) (*Store, error) {
	return open(ctx, cfg.withDefaults(), toCommand)
}

func open(ctx context.Context, cfg Config, why purpose) (_ *Store, err error) {
	s := &Store{}
	defer func() {
		if err != nil {
			err = postgres.ExplainDenied(err, s.url)
			_ = s.Close()
		}
	}()
	if err := s.connect(ctx, cfg, why); err != nil {
		return nil, err
	}
	if err := cfg.refuseNewLog(ctx, s.DB); err != nil {
		return nil, err
	}
	if err := s.upgrade(ctx, cfg); err != nil {
		return nil, err
	}
	if err := s.load(ctx, cfg, why); err != nil {
		return nil, err
	}
	s.opened = true
	return s, nil
}

// load brings the schema up to date, and sets up the services on it.
func (s *Store) load(ctx context.Context, cfg Config, why purpose) error {
	if err := migrations.Apply(ctx, s.DB); err != nil {
		return err
	}
	if err := s.loadKeys(ctx, cfg, why); err != nil {
		return err
	}
	if err := s.wire(cfg); err != nil {
		return err
	}
	used, err := hasRows(ctx, s.DB, audit.Table) // first: a new host writes history before any entry
	if err == nil && !used {
		used, err = hasRows(ctx, s.DB, historySchema.Table)
	}
	if err != nil || used {
		return err
	}
	return s.saveEra(ctx, s.DB, era{})
}

func (s *Store) loadKeys(ctx context.Context, cfg Config, why purpose) (err error) {
	s.KeyFile = cfg.keyFile()
	if s.Keys, err = readKeys(ctx, s.DB, cfg, why); err != nil {
		return err
	}
	s.memory, err = openMemory(cfg, audit.New(s.Keys.AuditConfig()).FirstKey())
	return err
}

func (s *Store) wire(cfg Config) (err error) {
	if s.Jobs, err = jobs.NewInserter(s.DB, cfg.Log); err != nil {
		return err
	}
	s.Rows = rowauth.New(s.Keys.RowKey(), cfg.Log)
	s.history = rowauth.NewTable(s.Rows, historySchema)
	log := s.Keys.AuditConfig()
	log.DB, log.CostSlot, log.GroupSlot, log.Transactions, log.RedactPolicy = s.DB, "cost_usd", "project", approval.StoredOutcomes, policy.Redact
	s.Audit = audit.New(log)
	s.Identities = identity.New(identity.Config{DB: s.DB, Log: s.Audit, Keys: s.Keys, Rows: s.Rows, Site: passkey.SiteAt(cfg.PublicURL)})
	s.Approvals = approval.New(approval.Config{
		DB: s.DB, Audit: s.Audit, Identities: s.Identities, Keys: s.Keys, Rows: s.Rows, Jobs: s.Jobs,
		Issuer: cfg.PublicURL, MaxPending: cfg.MaxPending, Committed: s.memory.committed, Revoked: s.revoked, Log: cfg.Log,
	})
	return nil
}

func (s *Store) connect(ctx context.Context, cfg Config, why purpose) (err error) {
	if s.url = cfg.DatabaseURL; s.url == "" {
		if err := cfg.refusePrivate(); err != nil {
			return err
		}
		start := postgres.Attach
		if why != toCommand {
			start = postgres.Start
		}
		if s.cluster, err = start(ctx, postgres.Config{Dir: cfg.Data, Throwaway: cfg.Throwaway, Offline: cfg.Offline, Log: cfg.Log}); err != nil {
			return err
		}
		s.url = s.cluster.URL()
	}
	check := s.admit
	if why == toRestore {
		check = nil
	}
	pool, err := poolConfig(s.url)
	if err != nil {
		return err
	}
	pool.BeforeConnect = s.refuseWhileRecovering
	s.DB, err = openPool(ctx, pool, check)
	return err
}

// refuseWhileRecovering spares Postgres the connections that admit would refuse. Each retry of each caller would make
// one, and together they leave the recovery little of the processor.
func (s *Store) refuseWhileRecovering(context.Context, *pgx.ConnConfig) error {
	if s.recovering.Load() {
		return errBehind
	}
	return nil
}

// admit also keeps a serving host from using a database that has gone back in time. A restore or a failover breaks
// every connection, so none is used before it has passed this.
func (s *Store) admit(ctx context.Context, conn *pgx.Conn) error {
	if err := admit(ctx, conn); err != nil || !s.serving.Load() {
		return err
	}
	_, err := s.checkHistory(ctx, conn)
	return err
}

// readKeys reads the key file, which a host creates only along with its database.
func readKeys(ctx context.Context, db *pgxpool.Pool, cfg Config, why purpose) (*identity.Keys, error) {
	path := cfg.keyFile()
	inUse, rotated, err := audit.KeysInUse(ctx, db)
	if err != nil {
		return nil, err
	}
	if why == toServe && inUse == "" {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), identity.CreateKeys(path)); err != nil {
			return nil, err
		}
	}
	keys, err := identity.ReadKeys(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && inUse == "":
		return nil, errors.New("this database has no host yet: run assent serve first")
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("this database belongs to a host whose key file is not at %s: copy it there, or name its folder with --data", path)
	case err != nil:
		return nil, err
	}
	if slices.Contains(keys.RevokedIDs(), inUse) {
		return nil, fmt.Errorf("this database is from before key %s was revoked: restore a newer backup; or put the revoked key file, "+
			"which was kept beside %s, back in its place, restore, and run assent keys rotate --revoke again", inUse, path)
	}
	for _, id := range []string{inUse, rotated} {
		if id != "" && !slices.ContainsFunc(keys.Audit(), func(k audit.Key) bool { return k.ID == id }) {
			return nil, fmt.Errorf("this database uses key %s, which is not in %s: all replicas need the same key file", id, path)
		}
	}
	if rotated != "" && rotated != keys.SigningID() { // this file has the new key, but does not sign with it yet
		cfg.Log.Warn("this key file is from before the last rotation, and still signs with the retired key; copy the newer one, or finish with assent keys rotate",
			"file", path, "new_key", rotated)
	}
	return keys, err
}

// Alone reports that this process started the private Postgres for itself. For a short command
// that means that no host is running, and that none can start until Close.
func (s *Store) Alone() bool { return s.cluster != nil && !s.cluster.Shared() }

// Close seals what is waiting, records the database's position, closes its connections, and stops
// the private Postgres if this process started it.
func (s *Store) Close() error {
	if s.opened {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = s.auditAlteredRows(ctx) // they are in the process's log too
		_ = s.Audit.Seal(ctx)       // what is left stays in the queue for the next sealer
		_, _ = s.remember(ctx)      // if this fails, the next process does it
	}
	if s.DB != nil {
		s.DB.Close()
	}
	if s.cluster != nil {
		return s.cluster.Close()
	}
	return nil
}

// Verify is [audit.Log.Verify], and also checks each confirmation against its policy, each row against
// its MAC, and the database against what the data folder remembers of it.
func (s *Store) Verify(ctx context.Context, cfg audit.VerifyConfig, decisions *approval.LogCheck) (audit.Report, error) {
	cfg.Check = decisions.Add
	report, err := s.Audit.Verify(ctx, cfg)
	if err = cmp.Or(err, decisions.Whole()); err != nil {
		return report, err
	}
	if err = s.Rows.Verify(ctx, s.DB); err == nil {
		_, err = s.checkHistory(ctx, s.DB)
	}
	if errors.As(err, new(rowauth.AlteredError)) || errors.Is(err, errBehind) {
		err = audit.Fault(err.Error())
	}
	return report, err
}
