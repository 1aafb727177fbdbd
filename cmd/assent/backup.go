package main

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"

	"assent/server"
	"assent/server/service"
)

type backupCmd struct {
	dataFlag
	File string `arg:"" help:"The file to create."`
}

func (backupCmd) Help() string {
	return `Works whether or not the host is running. The key file is not in the backup.

Examples:

	assent backup monday.backup`
}

func (c *backupCmd) Run(ctx context.Context, log *slog.Logger) error {
	if c.File == "" || c.File == "-" {
		return errors.New("name the file to create, as in assent backup monday.backup")
	}
	return c.keepingRoot(log, func(cfg server.Config) error {
		if err := server.Backup(ctx, cfg, c.File); err != nil {
			return err
		}
		say("Wrote %s.", c.File)
		say("The key file is not in it, and a restore needs both: keep a copy of %s in another place.", filepath.Join(cfg.Data, "keys.json"))
		return nil
	})
}

type restoreCmd struct {
	dataFlag
	File string `arg:"" optional:"" help:"What assent backup wrote."`
	Void bool   `env:"-" help:"Load nothing: void what is open in a database that was restored by other means."`
}

func (restoreCmd) Help() string {
	return `Stop every replica first, and put the host's keys.json in the data folder. What was pending fails, and
unused approvals, grants, sessions and links end, so that no approval is used twice. Access that was ended
stays ended; if the data folder cannot know which that is, all of it waits for assent access confirm.

Examples:

	assent restore monday.backup --data /srv/assent
	DATABASE_URL=postgres://... assent restore monday.backup
	DATABASE_URL=postgres://... assent restore --void`
}

func (c *restoreCmd) Run(ctx context.Context, log *slog.Logger) error {
	if c.Void == (c.File != "") {
		return errors.New("give either a backup file, or --void for a database that was restored by other means")
	}
	var n server.Recovery
	err := c.keepingRoot(log, func(cfg server.Config) (err error) {
		if c.isService() {
			if err := service.RefuseLinks(); err != nil {
				return err
			}
		}
		if c.Void {
			n, err = server.Void(ctx, cfg)
		} else {
			n, err = server.Restore(ctx, cfg, c.File)
		}
		return err
	})
	if err != nil {
		return err
	}
	say("Restored. Voided: %d pending, %d confirmed, %d granted; and every session and open link.", n.Pending, n.Confirmed, n.Grants)
	if len(n.Unconfirmed) > 0 {
		say("This data folder cannot know which access was ended in the lost time, so %d accounts and secrets do not work yet.", len(n.Unconfirmed))
		say("Review and confirm them, starting with: %s", c.commandLine("access", "list"))
	} else {
		say("Secrets that were revoked and accounts that were unenrolled in the lost time stay ended.")
	}
	say("Check the log with: %s", c.commandLine("audit", "verify"))
	return nil
}
