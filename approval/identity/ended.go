package identity

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// Ended lists the accounts and secrets that have been ended. A host keeps it outside the database,
// so that they stay ended when the database goes back in time.
type Ended struct {
	// Accounts is keyed by account and person. One that is enrolled again is taken off.
	Accounts map[string]endedAccount `json:"accounts,omitempty"`
	// Credentials is keyed by id.
	Credentials map[string]endedCredential `json:"credentials,omitempty"`
}

type endedAccount struct {
	Account
	At time.Time `json:"at"`
	// Unenrolled is set if a command ended it, which a policy that pins it does not undo.
	Unenrolled bool `json:"unenrolled,omitempty"`
}

type endedCredential struct {
	Client     string    `json:"client"`
	Source     string    `json:"source"`
	SecretHash []byte    `json:"secret_hash"`
	At         time.Time `json:"at"`
}

// ReadEnded returns known brought up to date with the log's entries after a row, and the last row that it read.
// Reading an entry again changes nothing.
func (s *Store) ReadEnded(ctx context.Context, known Ended, afterRow int64) (_ Ended, lastRow int64, err error) {
	entries, lastRow, err := s.log.AccessChanges(ctx, afterRow)
	if err != nil || len(entries) == 0 {
		return known, lastRow, err
	}
	ended := Ended{Accounts: map[string]endedAccount{}, Credentials: map[string]endedCredential{}}
	maps.Copy(ended.Accounts, known.Accounts)
	maps.Copy(ended.Credentials, known.Credentials)
	var revoked []string
	for _, e := range entries {
		a := Account{Channel: e.Channel, ID: e.Account, Person: e.Person}
		switch key := a.String() + " " + a.Person; {
		case e.Event == "credential_revoked":
			revoked = append(revoked, e.Credential)
		case e.Time.Before(ended.Accounts[key].At):
		case e.Event == "unenrolled":
			ended.Accounts[key] = endedAccount{a, e.Time, e.Reason == "command" || ended.Accounts[key].Unenrolled}
		default:
			delete(ended.Accounts, key)
		}
	}
	// A secret that has only left the environment has no row, and may come back.
	rows, err := s.credentials.Select(ctx, s.db, `id = ANY($1)`, revoked)
	for _, r := range rows {
		if r.revoked() {
			ended.Credentials[r.ID] = endedCredential{r.Client, r.source, r.secretHash, time.Time(r.revokedAt)}
		}
	}
	return ended, lastRow, err
}

// EndAgain ends whatever in the database is listed as ended. It may be repeated.
func (s *Store) EndAgain(ctx context.Context, ended Ended) error {
	err := s.change(ctx, func(tx pgx.Tx) error {
		if err := s.endAccountsAgain(ctx, tx, ended.Accounts); err != nil {
			return err
		}
		return s.revokeAgain(ctx, tx, ended.Credentials)
	})
	if err != nil {
		return fmt.Errorf("end revived access: %w", err)
	}
	return nil
}

func (s *Store) endAccountsAgain(ctx context.Context, tx pgx.Tx, ended map[string]endedAccount) error {
	var byCommand, byPolicy []string
	for key, e := range ended {
		if e.Unenrolled {
			byCommand = append(byCommand, key)
		} else {
			byPolicy = append(byPolicy, key)
		}
	}
	const listed = `channel || ':' || id || ' ' || person IN (SELECT unnest($1::text[]))`
	if _, err := s.dropAccounts(ctx, tx, string(Restored), listed, byPolicy); err != nil {
		return err
	}
	if _, err := s.endAccounts(ctx, tx, string(Restored), listed, byCommand); err != nil {
		return err
	}
	for _, key := range byCommand {
		if err := s.keepUnenrolled(ctx, tx, ended[key].Account); err != nil {
			return err
		}
	}
	return nil
}

// keepUnenrolled gives an account that the database has never heard of an inactive row, so that a
// policy which pins it does not register it anew. A policy that does not pin it deletes the row.
func (s *Store) keepUnenrolled(ctx context.Context, tx pgx.Tx, a Account) error {
	var known bool
	err := tx.QueryRow(ctx, `WITH person AS (INSERT INTO people VALUES ($3) ON CONFLICT DO NOTHING)
		SELECT EXISTS (SELECT FROM accounts WHERE channel = $1 AND id = $2)`, a.Channel, a.ID, a.Person).Scan(&known)
	if err != nil || known {
		return err
	}
	return s.accounts.Save(ctx, tx, accountRow{Account: a, pinned: true})
}

// revokeAgain also gives a row to each secret that the database has never heard of, so that one
// which is still in the environment is not taken for new.
func (s *Store) revokeAgain(ctx context.Context, tx pgx.Tx, ended map[string]endedCredential) error {
	var hashes [][]byte
	for _, e := range ended {
		hashes = append(hashes, e.SecretHash)
	}
	if _, err := s.revoke(ctx, tx, string(Restored), `secret_hash = ANY($1)`, hashes); err != nil {
		return err
	}
	stored, err := s.credentials.Unchecked(ctx, tx, `secret_hash = ANY($1)`, hashes)
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, r := range stored {
		known[string(r.Unchecked.secretHash)] = true
	}
	var missing []credentialRow
	for _, id := range slices.Sorted(maps.Keys(ended)) {
		if e := ended[id]; e.Source == fromEnvironment && !known[string(e.SecretHash)] {
			known[string(e.SecretHash)] = true
			missing = append(missing, credentialRow{
				Credential: Credential{ID: id, Client: e.Client},
				source:     e.Source, secretHash: e.SecretHash, createdAt: e.At, revokedAt: zeronull.Timestamptz(e.At),
			})
		}
	}
	return s.credentials.Save(ctx, tx, missing...)
}
