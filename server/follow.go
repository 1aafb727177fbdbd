package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/audit"
)

const (
	followEvery = time.Second
	// recheckEvery is how often the history is checked while the audit log does not change.
	recheckEvery = 15 * time.Second
)

// follow keeps the data folder's record of the database up to date, recovers when the database goes
// back in time, and audits altered rows, until ctx ends. Every new connection is checked too, so nothing
// is served from a database that went back between two ticks.
func (h *Host) follow(ctx context.Context, cfg Config) {
	tick := time.NewTicker(followEvery)
	defer tick.Stop()
	var last historyCheck
	for reported := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		err := h.catchUpIfChanged(ctx, cfg, &last)
		if err == nil {
			reported, err = "", h.auditAlteredRows(ctx)
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		h.memory.stillWatching()
		if err.Error() != reported {
			reported = err.Error()
			cfg.Log.Warn("cannot check the database's history; will keep trying", "error", err)
		}
	}
}

// A historyCheck is the state of the audit log when the history was last checked without error.
type historyCheck struct {
	sealed, unsealed int64
	at               time.Time
}

// catchUpIfChanged costs an idle host one query. Whatever catchUp reacts to changes the audit log,
// or breaks the connections, and then that query fails.
func (h *Host) catchUpIfChanged(ctx context.Context, cfg Config, last *historyCheck) error {
	quick, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	log, err := h.Audit.Status(quick)
	if err == nil && log.Sealed == last.sealed && log.Unsealed == last.unsealed && time.Since(last.at) < recheckEvery {
		return nil
	}
	*last = historyCheck{}
	if err = h.catchUp(ctx, cfg); err == nil {
		*last = historyCheck{log.Sealed, log.Unsealed, time.Now()}
	}
	return err
}

// stillWatching renews WatchedAt through an outage: no command can revoke access during one.
func (m *folderMemory) stillWatching() {
	if unwatched := time.Since(m.position.get().WatchedAt); unwatched > heartbeat && unwatched < maxUnwatched {
		m.position.update(func(p position) position { p.WatchedAt = time.Now(); return p })
	}
}

// catchUp recovers if the database is behind, and adjusts to any recovery that this replica has not yet seen.
func (h *Host) catchUp(ctx context.Context, cfg Config) error {
	now, err := h.rememberInTime(ctx)
	if errors.Is(err, errBehind) {
		h.DB.Reset() // closes any connection that was made before the loss
		if err := h.recoverAside(ctx, cfg); err != nil {
			return err
		}
		h.Approvals.Policies.Forget()
		now, err = h.rememberInTime(ctx)
	}
	if err != nil || h.era != nil && h.era.RestoredAt.Equal(now.RestoredAt) {
		return err
	}
	h.Approvals.Policies.Forget()
	h.Audit.ForgetTree()
	// This folder may know of revoked access that the replica which recovered did not.
	if err := h.Identities.EndAgain(ctx, h.memory.ended.get().Ended); err != nil {
		return err
	}
	if err := h.policyFile.putInForce(ctx, h.Store, now.unsynced); err != nil {
		return err
	}
	if now.unsynced {
		now.unsynced = false
		if err := h.saveEra(ctx, h.DB, now); err != nil {
			return err
		}
	}
	if h.era != nil {
		select {
		case h.newEra <- struct{}{}:
		default:
		}
	}
	h.era = &now
	h.warnOfSuspensions(ctx, cfg)
	return nil
}

// rememberInTime gives up on a connection that hangs, as one to a server that has vanished does.
func (h *Host) rememberInTime(ctx context.Context) (era, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	return h.remember(ctx)
}

// recoverAside uses connections of its own, since the host's are refused until it is done.
func (h *Host) recoverAside(ctx context.Context, cfg Config) (err error) {
	h.recovering.Store(true)
	defer h.recovering.Store(false)
	aside := &Store{url: h.url, Keys: h.Keys, memory: h.memory}
	if aside.DB, err = newPool(ctx, h.url, admit); err != nil {
		return err
	}
	defer aside.DB.Close()
	if err := aside.wire(cfg); err != nil {
		return err
	}
	r, err := aside.recover(ctx, databaseBehind, h.policyFile.putInForce)
	if err != nil {
		return fmt.Errorf("the database went back in time: %w", err)
	}
	cfg.Log.Error("the database went back in time, and what was open in it is void", "pending", r.Pending, "confirmed", r.Confirmed, "grants", r.Grants)
	return nil
}

func (h *Host) warnOfSuspensions(ctx context.Context, cfg Config) {
	if waiting, err := h.Identities.Unconfirmed(ctx); err == nil && len(waiting) > 0 {
		cfg.Log.Warn("suspended accounts and secrets do not work until you confirm them: run assent access list", "waiting", len(waiting))
	}
	if p, err := h.Approvals.Policies.Status(ctx); err == nil && p.Refusal != nil {
		cfg.Log.Warn("a policy file that is newer than this one was refused: if this one is right, save it again or send SIGHUP", "suspended", p.Refusal.Suspended)
	}
}

func (s *Store) auditAlteredRows(ctx context.Context) error {
	return s.Rows.Report(func(altered []rowauth.AlteredError) error {
		entries := make([]audit.Entry, len(altered))
		for i, row := range altered {
			entries[i] = audit.Entry{Event: "row_rejected", Actor: audit.System, Reason: row.Table, Note: row.Row}
		}
		return pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error { return s.Audit.Append(ctx, tx, entries...) })
	})
}
