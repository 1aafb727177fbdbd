package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval"
	"assent/approval/identity"
	"assent/audit"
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

	url     string            // of the database; it may hold a password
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
			_ = s.Close()
		}
	}()
	if err := s.connect(ctx, cfg, why); err != nil {
		return nil, err
	}
	if err := cfg.refuseNewLog(ctx, s.DB); err != nil {
		return nil, err
	}
	return s, s.load(ctx, cfg, why)
}

// load brings the schema up to date, and sets up the services on it.
func (s *Store) load(ctx context.Context, cfg Config, why purpose) (err error) {
	if err := migrations.Apply(ctx, s.DB); err != nil {
		return err
	}
	s.KeyFile = cfg.keyFile()
	if s.Keys, err = loadKeys(ctx, s.DB, cfg, why); err != nil {
		return err
	}
	s.Audit = audit.New(audit.Config{DB: s.DB, Keys: s.Keys.Audit()})
	s.Identities = identity.New(identity.Config{DB: s.DB, Log: s.Audit, Keys: s.Keys})
	s.Approvals = approval.New(approval.Config{
		DB: s.DB, Audit: s.Audit, Identities: s.Identities, Keys: s.Keys,
		Issuer: cfg.PublicURL, MaxPending: cfg.MaxPending, Log: cfg.Log,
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
	s.DB, err = newPool(ctx, s.url, why)
	return err
}

// loadKeys reads the key file, which a host creates only along with its database.
func loadKeys(ctx context.Context, db *pgxpool.Pool, cfg Config, why purpose) (*identity.Keys, error) {
	path := cfg.keyFile()
	inUse, err := audit.KeyInUse(ctx, db)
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
	rotated, err := lastRotation(ctx, db)
	for _, id := range []string{inUse, rotated} {
		if id != "" && !slices.ContainsFunc(keys.Audit(), func(k audit.Key) bool { return k.ID == id }) {
			return nil, fmt.Errorf("this database uses key %s, which is not in %s: all replicas need the same key file", id, path)
		}
	}
	if rotated != "" && rotated != keys.SigningID() { // it is only prepared here
		cfg.Log.Warn("this key file is from before the last rotation, and still signs with the retired key; copy the newer one, or finish with assent keys rotate",
			"file", path, "new_key", rotated)
	}
	return keys, err
}

// lastRotation returns the key that the newest rotation brought in, or "". The newest entry can be
// under an older one, from a replica that has yet to restart.
func lastRotation(ctx context.Context, db *pgxpool.Pool) (id string, err error) {
	err = db.QueryRow(ctx, `WITH rotations AS MATERIALIZED (SELECT id, key_id FROM audit_entries WHERE transaction_id IS NULL AND event = 'key_rotated')
		SELECT coalesce((SELECT key_id FROM rotations ORDER BY id DESC LIMIT 1), '')`).Scan(&id)
	if err != nil {
		return "", fmt.Errorf("read the audit log: %w", err)
	}
	return id, nil
}

// Alone reports that this process started the private Postgres for itself. For a short command
// that means that no host is running, and that none can start until Close.
func (s *Store) Alone() bool { return s.cluster != nil && !s.cluster.Shared() }

// Close seals what is waiting, releases the database, and stops the private Postgres if this process started it.
func (s *Store) Close() error {
	if s.Audit != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.Audit.Seal(ctx) // what is left stays in the queue for the next sealer
	}
	if s.DB != nil {
		s.DB.Close()
	}
	if s.cluster != nil {
		return s.cluster.Close()
	}
	return nil
}
