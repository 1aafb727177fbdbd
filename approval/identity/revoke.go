package identity

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// A revokedFile is what a key file remembers of one that it has replaced.
type revokedFile struct {
	// AuditKey is public. It opens the checkpoints that people kept from then.
	AuditKey string   `json:"audit_key"`
	KeyIDs   []string `json:"key_ids"`
	// Secret only recognises the client secrets that were revoked, so that a variable which still has one cannot revive it.
	Secret []byte `json:"secret"`
}

// AuditConfig returns the part of a log's configuration that comes from the keys.
func (k *Keys) AuditConfig() audit.Config {
	cfg := audit.Config{Keys: k.Audit()}
	for _, f := range k.file.Revoked {
		cfg.RevokedKeys = append(cfg.RevokedKeys, f.AuditKey)
	}
	return cfg
}

// RevokedIDs lists the ids of the keys that have been revoked, oldest first.
func (k *Keys) RevokedIDs() (ids []string) {
	for _, f := range k.file.Revoked {
		ids = append(ids, f.KeyIDs...)
	}
	return ids
}

// Generation is empty until the first revocation, and changes with each. The revoked keys cannot foretell it.
func (k *Keys) Generation() string {
	if len(k.file.Revoked) == 0 {
		return ""
	}
	return k.file.Keys[0].ID
}

// Successor returns keys that share no secret with these, and list them as revoked.
func (k *Keys) Successor() *Keys {
	revoked := revokedFile{AuditKey: audit.New(k.AuditConfig()).PublicKey(), Secret: k.file.Secret}
	for _, key := range k.file.all() {
		revoked.KeyIDs = append(revoked.KeyIDs, key.ID)
	}
	next := newKeyFile()
	next.Revoked = append(slices.Clone(k.file.Revoked), revoked)
	return keysOf(next)
}

// Save writes a key file at path, with the owner and mode of the key file at like.
func (k *Keys) Save(path, like string) error { return k.file.writeLike(path, like) }

// hashesOf returns every hash under which a secret may be stored.
func (k *Keys) hashesOf(client, secret string) [][]byte {
	hashes := [][]byte{k.hashSecret(client, secret)}
	for _, f := range k.file.Revoked {
		hashes = append(hashes, hashSecret(f.Secret, client, secret))
	}
	return hashes
}

// Distrust is for a database to which someone may have written with the host's keys. It ends each secret, passkey and
// subscription, since an operator could not tell a forged one, and suspends the accounts, which they can. It may be repeated.
func (s *Store) Distrust(ctx context.Context) error {
	err := s.change(ctx, "end secrets and devices", func(tx pgx.Tx) error {
		if _, err := s.revoke(ctx, tx, string(KeysRevoked), `true`); err != nil {
			return err
		}
		if _, err := s.dropAccounts(ctx, tx, string(KeysRevoked), isDevice); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM challenges; DELETE FROM public_url`)
		return err
	})
	if err != nil {
		return err
	}
	return s.SuspendAll(ctx, KeysRevoked)
}
