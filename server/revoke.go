package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/audit"
)

// A Revocation is what [Revoke] did, and what the operator has to hand out again.
type Revocation struct {
	Recovery
	// KeyID signs receipts and tokens from now on, and AuditKey verifies checkpoints and exports.
	KeyID, AuditKey string
	// Resumed is set if the new keys were those of an earlier attempt, which had not ended.
	Resumed bool
	// OldKeyFile is the revoked file, which only older backups still need.
	OldKeyFile string
	// Clients lists those of the policy. None has a secret any more.
	Clients []policy.Client
}

// Revoke replaces every secret in the key file, and ends all that someone with the old file could have made.
// It needs the database to itself. If it fails, either nothing has changed, or no host serves until a repeat has finished it.
func Revoke(ctx context.Context, cfg Config) (r Revocation, err error) {
	cfg = cfg.withDefaults()
	if _, err := identity.ReadKeys(cfg.keyFile()); err != nil {
		return r, err
	}
	const stopFirst = "a host or another assent command is connected to this database, and would go on trusting the old keys: stop every replica, and try again"
	err = alone(ctx, cfg, stopFirst, func(s *Store) error {
		resumed, err := s.replaceKeys(ctx, cfg)
		if err != nil {
			return fmt.Errorf("revoke the keys: %w\nThey may still work: put that right, and run assent keys rotate --revoke again", err)
		}
		if r, err = s.distrust(ctx, cfg); err != nil {
			return fmt.Errorf("%w\nThe keys are replaced, but no host will serve until assent keys rotate --revoke has run to its end", err)
		}
		r.Resumed = resumed
		return nil
	})
	return r, err
}

// nextKeyFile exists from before the database knows the new keys until the revocation has ended. The database alone
// cannot say whether one is under way: whoever has the old keys may be able to write to it.
func (c Config) nextKeyFile() string { return c.keyFile() + ".next" }

func (c Config) revokedKeyFile(successor *identity.Keys) string {
	revoked := successor.RevokedIDs()
	return filepath.Join(c.Data, "keys.revoked-"+revoked[len(revoked)-1]+".json")
}

// replaceKeys leaves both the database and the key file under new keys. It resumes with those of an attempt that got that far.
func (s *Store) replaceKeys(ctx context.Context, cfg Config) (resumed bool, err error) {
	if err := errors.Join(requireHost(ctx, s.DB), refuseHalfRestored(ctx, s.DB)); err != nil {
		return false, err
	}
	if unsigned, err := needsMACs(ctx, s.DB); unsigned || err != nil {
		return false, cmp.Or(err, errors.New("the database has yet to be upgraded: run assent keys list, which does that"))
	}
	begun, begunErr := hasTable(ctx, s.DB, revoking)
	_, inForce, err := audit.KeysInUse(ctx, s.DB)
	if err := errors.Join(begunErr, err); err != nil {
		return false, err
	}
	next, err := identity.ReadKeys(cfg.nextKeyFile())
	if resumed = begun && err == nil && next.Generation() != "" && next.SigningID() == inForce; !resumed {
		if next, err = s.handOver(ctx, cfg); err != nil {
			return false, err
		}
	}
	return resumed, next.Save(cfg.keyFile(), cfg.keyFile())
}

// handOver puts new keys on the disk, and then moves the whole database to them in one commit.
func (s *Store) handOver(ctx context.Context, cfg Config) (*identity.Keys, error) {
	if err := s.load(ctx, cfg, toRestore); err != nil {
		return nil, err
	}
	if _, err := s.recover(ctx, databaseBehind, nil); err != nil { // or the new era would hide a loss
		return nil, err
	}
	found, err := s.readEra(ctx, s.DB)
	if err != nil {
		return nil, err
	}
	next := &Store{DB: s.DB, Keys: s.Keys.Successor(), memory: s.memory}
	if err := errors.Join(next.wire(cfg), s.Keys.Save(cfg.revokedKeyFile(next.Keys), s.KeyFile), next.Keys.Save(cfg.nextKeyFile(), s.KeyFile)); err != nil {
		return nil, err
	}
	return next.Keys, pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+revoking+` ()`); err != nil {
			return err
		}
		if err := next.Rows.TakeOver(ctx, tx, s.Keys.RowKey()); err != nil {
			return err
		}
		if err := next.Approvals.Operator.TakeOver(ctx, tx); err != nil {
			return err
		}
		// Data folders remember entries by their MACs. A new era has them forget those.
		if err := next.saveEra(ctx, tx, nextEra(found, s.memory.position.get().era, true)); err != nil {
			return err
		}
		return next.Audit.TakeOver(ctx, tx, s.Audit)
	})
}

// distrust ends what may have been forged before the handover. It comes second, so that nothing can be forged after it.
func (s *Store) distrust(ctx context.Context, cfg Config) (r Revocation, err error) {
	if err := s.load(ctx, cfg, toRestore); err != nil {
		return r, err
	}
	r = Revocation{KeyID: s.Keys.SigningID(), AuditKey: s.Audit.PublicKey(), OldKeyFile: cfg.revokedKeyFile(s.Keys)}
	if r.Voided, err = s.Approvals.Operator.Void(ctx, client.KeysRevoked); err != nil {
		return r, err
	}
	if err := s.Identities.Distrust(ctx); err != nil {
		return r, err
	}
	if r.Unconfirmed, err = s.Identities.Unconfirmed(ctx); err != nil {
		return r, err
	}
	p, err := s.Approvals.Policies.InForce(ctx)
	if err != nil {
		return r, err
	}
	if _, err := s.DB.Exec(ctx, `DROP TABLE IF EXISTS `+revoking); err != nil {
		return r, err
	}
	r.Clients, s.opened = p.Clients(), true
	return r, os.Remove(cfg.nextKeyFile())
}
