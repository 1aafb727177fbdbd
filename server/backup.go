package server

import (
	"context"
	"errors"
	"fmt"
	"os"

	"assent/approval/identity"
	"assent/audit"
	"assent/internal/atomicfile"
	"assent/internal/postgres"
)

// Restore loads a backup into an empty database, and then does what [Void] does.
// The host's key file must already be in the data folder.
func Restore(ctx context.Context, cfg Config, path string) (Recovery, error) {
	archive, err := openArchive(path)
	if err != nil {
		return Recovery{}, err
	}
	defer archive.Close()
	return restore(ctx, cfg.withDefaults(), backupLoaded, requireEmpty, func(s *Store) error {
		if err := postgres.Load(ctx, s.url, archive); err != nil {
			return fmt.Errorf("load %s: %w\nPut that right, or find a whole backup, and run assent restore again", path, err)
		}
		return requireHost(ctx, s.DB)
	})
}

// Void ends all that was open in a database that has gone back in time, so that no approval is used twice.
func Void(ctx context.Context, cfg Config) (Recovery, error) {
	return restore(ctx, cfg.withDefaults(), operatorSaid, requireHost, func(*Store) error { return nil })
}

// restore writes nothing unless it has the database to itself, and the database passes check.
func restore(ctx context.Context, cfg Config, why cause, check func(context.Context, identity.Querier) error, fill func(*Store) error) (n Recovery, err error) {
	if _, err := identity.ReadKeys(cfg.keyFile()); err != nil {
		return n, fmt.Errorf("%w\nA backup contains no keys: first copy the host's keys.json into %s", err, cfg.Data)
	}
	const stopFirst = "a host or another assent command is connected to this database, and could use an approval before it is voided: " +
		"stop every replica, and run assent restore again"
	err = alone(ctx, cfg, stopFirst, func(s *Store) error {
		if err := check(ctx, s.DB); err != nil {
			return err
		}
		if _, err := s.DB.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+unfinished+` ()`); err != nil {
			return fmt.Errorf("begin the restore: %w", err)
		}
		if err := fill(s); err != nil {
			return err
		}
		if n, err = s.finishRestore(ctx, cfg, why); err != nil {
			return fmt.Errorf("%w\nThe data is there, but no host will serve it until assent restore --void has succeeded", err)
		}
		return nil
	})
	return n, err
}

func (s *Store) finishRestore(ctx context.Context, cfg Config, why cause) (r Recovery, err error) {
	unsigned, err := needsMACs(ctx, s.DB)
	if err != nil {
		return r, err
	}
	if err := s.load(ctx, cfg, toRestore); err != nil {
		return r, err
	}
	cfg.markFolder()
	if _, err := s.DB.Exec(ctx, `ANALYZE`); err != nil { // a backup contains no statistics for the planner
		return r, err
	}
	if unsigned {
		s.adoptedLate = s.signedBefore()
		if err := s.signRows(ctx); err != nil {
			return r, err
		}
	}
	if r, err = s.recover(ctx, why, nil); err != nil {
		return r, err
	}
	if err := s.redactAgain(ctx, cfg.Log); err != nil {
		cfg.Log.Warn("the restore has brought back what was redacted; the host will erase it again", "error", err)
	}
	s.opened = true
	return r, nil
}

func openArchive(path string) (*os.File, error) {
	archive, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the backup: %w", err)
	}
	magic := make([]byte, len(postgres.ArchiveMagic))
	if _, err := archive.ReadAt(magic, 0); err != nil || string(magic) != postgres.ArchiveMagic {
		_ = archive.Close()
		return nil, fmt.Errorf("%s is not a file as assent backup writes it: unpack it if it is packed; load plain SQL with psql, and then run assent restore --void", path)
	}
	return archive, nil
}

func hasTable(ctx context.Context, db identity.Querier, name string) (has bool, err error) {
	if err := db.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, name).Scan(&has); err != nil {
		return false, fmt.Errorf("read the database: %w", err)
	}
	return has, nil
}

// hasRows is false for a table that does not exist.
func hasRows(ctx context.Context, db identity.Querier, table string) (has bool, err error) {
	if has, err = hasTable(ctx, db, table); !has {
		return false, err
	}
	if err := db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+table+`)`).Scan(&has); err != nil {
		return false, fmt.Errorf("read the database: %w", err)
	}
	return has, nil
}

func requireHost(ctx context.Context, db identity.Querier) error {
	has, err := hasTable(ctx, db, audit.Table)
	if err == nil && !has {
		return errors.New("this database contains no host's data: give this command the --data or DATABASE_URL that the host uses")
	}
	return err
}

func requireEmpty(ctx context.Context, db identity.Querier) error {
	var tables int
	err := db.QueryRow(ctx, `SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename <> $1`, unfinished).Scan(&tables)
	if err != nil || tables == 0 {
		return err
	}
	if err := refuseHalfRestored(ctx, db); err != nil {
		return err
	}
	return errors.New("the database is not empty, and a restore replaces nothing: name a new database in DATABASE_URL, " +
		"or for a private Postgres move the data folder's postgres/ aside")
}

// Backup writes one snapshot of the database to a new file that only its owner can read, whether or
// not the host is running. The file appears whole or not at all, and contains nothing from the key file.
// It migrates nothing, so a new release can back up before its first start.
func Backup(ctx context.Context, cfg Config, path string) (err error) {
	taken := fmt.Errorf("%s exists, and a backup replaces nothing: name a new file", path)
	if exists(path) { // fails early; the exclusive write is what prevents an overwrite
		return taken
	}
	s := &Store{}
	defer func() { err = errors.Join(postgres.ExplainDenied(err, s.url), s.Close()) }()
	if err := s.connect(ctx, cfg.withDefaults(), toCommand); err != nil {
		return err
	}
	if err := requireHost(ctx, s.DB); err != nil {
		return err
	}
	err = atomicfile.Write(path, atomicfile.Options{Exclusive: true}, func(draft *os.File) error { return postgres.Dump(ctx, s.url, draft) })
	if errors.Is(err, os.ErrExist) {
		return taken
	}
	if err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	return nil
}
