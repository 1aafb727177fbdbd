package identity

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// Ended lists the accounts and secrets that have been ended. A host keeps it outside the database,
// so that they stay ended when the database is restored from a backup.
type Ended struct {
	// Accounts is keyed by account and person. One that is enrolled again is taken off.
	Accounts map[string]endedAccount `json:"accounts,omitempty"`
	// Secrets has the keyed hashes of revoked secrets, in hex.
	Secrets map[string]bool `json:"secrets,omitempty"`
}

type endedAccount struct {
	At time.Time `json:"at"`
	// Unenrolled is set if a command ended it, which a policy that pins it does not undo.
	Unenrolled bool `json:"unenrolled,omitempty"`
}

func (e Ended) hasSecret(hash []byte) bool { return e.Secrets[hex.EncodeToString(hash)] }

// ReadEnded returns known brought up to date with the log's entries after a row, and the last row that it read.
// Reading an entry again changes nothing.
func (s *Store) ReadEnded(ctx context.Context, known Ended, afterRow int64) (_ Ended, lastRow int64, err error) {
	entries, lastRow, err := s.log.AccessChanges(ctx, afterRow)
	if err != nil || len(entries) == 0 {
		return known, lastRow, err
	}
	ended := Ended{Accounts: map[string]endedAccount{}, Secrets: map[string]bool{}}
	maps.Copy(ended.Accounts, known.Accounts)
	maps.Copy(ended.Secrets, known.Secrets)
	var revoked []string
	for _, e := range entries {
		a := Account{Channel: e.Channel, ID: e.Account, Person: e.Person}
		switch key := withPerson(a); {
		case e.Event == "credential_revoked":
			revoked = append(revoked, e.Credential)
		case e.Time.Before(ended.Accounts[key].At):
		case e.Event == "unenrolled":
			ended.Accounts[key] = endedAccount{e.Time, e.Reason == "command" || e.Reason == string(Restored) && ended.Accounts[key].Unenrolled}
		case e.Reason == "link" || !ended.Accounts[key].Unenrolled:
			delete(ended.Accounts, key)
		}
	}
	// A secret that has only left the environment has no row, and may come back.
	rows, err := s.credentials.Select(ctx, s.db, `id = ANY($1)`, revoked)
	for _, r := range rows {
		if r.revoked() {
			ended.Secrets[hex.EncodeToString(r.secretHash)] = true
		}
	}
	return ended, lastRow, err
}

// EndAgain ends whatever in the database is listed as ended. It may be repeated.
func (s *Store) EndAgain(ctx context.Context, ended Ended) error {
	return s.change(ctx, "end revived access", func(tx pgx.Tx) error {
		if err := s.endAccountsAgain(ctx, tx, ended.Accounts); err != nil {
			return err
		}
		_, err := s.revoke(ctx, tx, string(Restored), `encode(secret_hash, 'hex') IN (SELECT unnest($1::text[]))`, slices.Collect(maps.Keys(ended.Secrets)))
		return err
	})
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
	_, err := s.endAccounts(ctx, tx, string(Restored), listed, byCommand)
	return err
}

// VoidSessions ends every session, and every link and login that is still open. It may be repeated.
func (s *Store) VoidSessions(ctx context.Context, reason string) error {
	return s.change(ctx, "void sessions and links", func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `WITH voided AS (
				DELETE FROM challenges WHERE `+unusedChallenge+` RETURNING person)
			SELECT DISTINCT person FROM voided WHERE person IS NOT NULL ORDER BY person`)
		entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (audit.Entry, error) {
			e := audit.Entry{Event: "links_voided", Actor: audit.System, Reason: reason}
			err := row.Scan(&e.Person)
			return e, err
		})
		if err != nil {
			return err
		}
		if err := s.log.Append(ctx, tx, entries...); err != nil {
			return err
		}
		_, err = s.endSessions(ctx, tx, reason, `true`)
		return err
	})
}
