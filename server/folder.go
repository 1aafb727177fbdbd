package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/audit"
	"assent/internal/postgres"
)

// A data folder's keys belong with one database. On another, commands would succeed to no effect,
// and a host would sign a second history of the same log.

const markerText = "This host's database is the one in DATABASE_URL. While this file is here, Assent runs no private Postgres in this folder.\n"

func (c Config) keyFile() string { return filepath.Join(c.Data, "keys.json") }

// marker is a file that says that the folder has been served or restored with a DatabaseURL.
func (c Config) marker() string { return filepath.Join(c.Data, "uses-database-url") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// markFolder only warns if it fails, since a folder that contains only the keys may be mounted read-only.
func (c Config) markFolder() {
	if c.DatabaseURL == "" || exists(c.marker()) {
		return
	}
	if err := os.WriteFile(c.marker(), []byte(markerText), 0o644); err != nil {
		c.Log.Warn("cannot note in the data folder that its database is DATABASE_URL's; give that to every command", "error", err)
	}
}

func (c Config) refusePrivate() error {
	if !exists(c.marker()) {
		return nil
	}
	return fmt.Errorf("the host in %s keeps its data in the database of DATABASE_URL, which is not set: set it, "+
		"or to go back to a private Postgres on purpose, delete %s", c.Data, c.marker())
}

// refuseNewLog refuses an empty DatabaseURL if the folder's keys have been used with another database.
// It writes nothing, so a backup can still be restored there.
// Replicas may start together on one folder: the marker is left only after the log's first entry.
func (c Config) refuseNewLog(ctx context.Context, db *pgxpool.Pool) error {
	if c.DatabaseURL == "" || !exists(c.keyFile()) || !exists(c.marker()) && !postgres.HasCluster(c.Data) {
		return nil
	}
	if used, err := hasRows(ctx, db, audit.Table); err != nil || used {
		return err
	}
	return fmt.Errorf("the database of DATABASE_URL is empty, but the keys in %s have served another: check the address, "+
		"bring the data over with assent backup and assent restore, or for a new host name a new folder with --data", c.Data)
}
