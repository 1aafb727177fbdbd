package identity

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/audit"
)

// A Roster is who a policy says exists.
type Roster struct {
	People []string
	// Pinned lists the accounts that the policy itself gives to people.
	Pinned  []Account
	Clients []Client
	// MayLogIn lists the people who may give a machine a credential.
	MayLogIn []string
	Past
}

// Past is the history that loading a roster must not undo.
type Past struct {
	// Ended accounts and secrets stay ended, even if the database has no row for them.
	Ended Ended
	// Unsure is set for the first roster after a restore that suspended all access. Whatever is new in
	// it may have been granted and ended after the backup was made, so that is suspended too.
	Unsure bool
}

func (p Past) suspension() Suspension {
	if p.Unsure {
		return Restored
	}
	return ""
}

// A Client is a program that the policy lets ask.
type Client struct {
	ID        string
	Owner     string
	SecretEnv string
	// Secret is the value of SecretEnv, or empty if that is unset.
	Secret string

	machine   string // of a login
	suspended Suspension
}

// notAmong is "<> ALL($1)" in a form that Postgres answers from a hash table, however it plans the statement.
const notAmong = `NOT IN (SELECT unnest($1::text[]))`

// Sync makes the store agree with r, in the caller's database transaction. A person who is not in
// r loses their accounts, links, sessions and credentials, and does not get them back by being added again.
func (s *Store) Sync(ctx context.Context, tx pgx.Tx, r Roster) error {
	if err := lock(ctx, tx); err != nil {
		return err
	}
	// An answer on the web locks its person before their passkeys, so this must too.
	if _, err := tx.Exec(ctx, `SELECT FROM people FOR NO KEY UPDATE`); err != nil {
		return err
	}
	for _, step := range []func(context.Context, pgx.Tx, Roster) error{s.syncPeople, s.syncPins, s.syncClients, s.syncLogins} {
		if err := step(ctx, tx, r); err != nil {
			return fmt.Errorf("apply the policy's people and clients: %w", err)
		}
	}
	return nil
}

// dropAccounts is endAccounts, and then deletes the rows. A person who loses an e-mail address also
// loses their sign-in links, because one may be waiting in that mailbox.
func (s *Store) dropAccounts(ctx context.Context, tx pgx.Tx, reason, condition string, args ...any) ([]Account, error) {
	ended, err := s.endAccounts(ctx, tx, reason, condition, args...)
	if err == nil {
		_, err = tx.Exec(ctx, `WITH dropped AS (DELETE FROM accounts WHERE `+condition+` RETURNING channel, person)
			DELETE FROM challenges WHERE kind = 'signin' AND person IN (SELECT person FROM dropped WHERE channel = 'email')`, args...)
	}
	return ended, err
}

// unpin is dropAccounts for a policy. It also audits each account that it no longer pins and that was
// unenrolled before: from then on, pinning that account again registers it.
func (s *Store) unpin(ctx context.Context, tx pgx.Tx, reason, condition string, args ...any) ([]Account, error) {
	unenrolled, err := s.accounts.Select(ctx, tx, `pinned AND NOT active AND `+condition, args...)
	for i := 0; i < len(unenrolled) && err == nil; i++ {
		err = s.log.Append(ctx, tx, accountEntry(unenrolled[i].Account, "unenrolled", audit.System, reason))
	}
	if err != nil {
		return nil, err
	}
	return s.dropAccounts(ctx, tx, reason, condition, args...)
}

func (s *Store) syncPeople(ctx context.Context, tx pgx.Tx, r Roster) error {
	people := append([]string{}, r.People...) // never nil, which would be NULL and match nobody
	if _, err := s.unpin(ctx, tx, "person_removed", `person `+notAmong, people); err != nil {
		return err
	}
	if _, err := s.revoke(ctx, tx, "person_removed", `owner <> '' AND owner `+notAmong, people); err != nil {
		return err
	}
	if _, err := s.endSessions(ctx, tx, "person_removed", `person `+notAmong, people); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `WITH removed AS (DELETE FROM people WHERE id `+notAmong+`)
		INSERT INTO people SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`, people)
	return err
}

func (s *Store) syncPins(ctx context.Context, tx pgx.Tx, r Roster) error {
	pins, accounts := []string{}, []string{}
	for _, a := range r.Pinned {
		pins, accounts = append(pins, withPerson(a)), append(accounts, a.String())
	}
	const isPinnedNow = `channel || ':' || id IN (SELECT unnest($2::text[]))`
	ended, err := s.unpin(ctx, tx, "policy", `channel || ':' || id || ' ' || person `+notAmong+` AND (pinned OR `+isPinnedNow+`)`, pins, accounts)
	if err != nil {
		return err
	}
	for _, a := range ended {
		if _, err := s.endDevices(ctx, tx, a.Person, "policy"); err != nil {
			return err
		}
		if _, _, err := s.endSessionsAndLinks(ctx, tx, a.Person, "policy"); err != nil {
			return err
		}
	}
	return s.pin(ctx, tx, r)
}

// pin registers the accounts that are not pinned yet. It leaves an altered row as it is: that may be
// an unenrolled account which someone has tried to revive.
func (s *Store) pin(ctx context.Context, tx pgx.Tx, r Roster) error {
	found, err := s.accounts.Unchecked(ctx, tx, `true`)
	if err != nil {
		return err
	}
	stored := map[string]rowauth.Row[accountRow]{}
	for _, f := range found {
		stored[f.Unchecked.String()] = f
	}
	var (
		rows    []accountRow
		entries []audit.Entry
	)
	for _, a := range r.Pinned {
		var row accountRow
		if f, exists := stored[a.String()]; exists {
			if row, err = s.accounts.Check(f); err != nil || row.pinned {
				continue
			}
		}
		row.Channel, row.ID, row.Person, row.pinned = a.Channel, a.ID, a.Person, true
		if !row.active && !r.Ended.Accounts[withPerson(a)].Unenrolled {
			row.active, row.suspended = true, r.suspension()
		}
		if rows = append(rows, row); row.active {
			entries = append(entries, accountEntry(a, "enrolled", audit.System, "policy"))
		}
	}
	if err := s.accounts.Save(ctx, tx, rows...); err != nil {
		return err
	}
	return s.log.Append(ctx, tx, entries...)
}

func (s *Store) syncClients(ctx context.Context, tx pgx.Tx, r Roster) error {
	ids := []string{}
	for _, c := range r.Clients {
		ids = append(ids, c.ID)
		if err := s.syncClient(ctx, tx, c, r.Past); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, `DELETE FROM clients WHERE id `+notAmong, ids); err != nil {
		return err
	}
	if err := s.forget(ctx, tx, "client_removed", `client `+notAmong, ids); err != nil {
		return err
	}
	_, err := s.revoke(ctx, tx, "client_removed", `source = 'added' AND client `+notAmong, ids)
	return err
}

// forget deletes live secrets that came from the environment. Unlike revoked ones, they work
// again if the policy and the variable come back.
func (s *Store) forget(ctx context.Context, tx pgx.Tx, reason, condition string, args ...any) error {
	rows, _ := tx.Query(ctx, `DELETE FROM credentials WHERE source = 'environment' AND revoked_at IS NULL AND `+condition+` RETURNING id, client, owner, coalesce(machine, '')`, args...)
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (audit.Entry, error) {
		c, err := pgx.RowToStructByPos[Credential](row)
		return c.entry("credential_revoked", reason), err
	})
	if err != nil {
		return err
	}
	return s.log.Append(ctx, tx, entries...)
}

func (s *Store) syncClient(ctx context.Context, tx pgx.Tx, c Client, past Past) error {
	_, err := tx.Exec(ctx, `INSERT INTO clients VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET owner = $2, secret_env = $3`, c.ID, c.Owner, c.SecretEnv)
	if err != nil {
		return err
	}
	if err := s.changeOwner(ctx, tx, c); err != nil {
		return err
	}
	hash := s.keys.hashSecret(c.ID, c.Secret)
	if err := s.forget(ctx, tx, "policy", `client = $1 AND secret_hash <> $2`, c.ID, hash); err != nil || c.SecretEnv == "" {
		return err
	}
	if _, err := s.revoke(ctx, tx, "policy", `client = $1 AND secret_hash <> $2`, c.ID, hash); err != nil {
		return err
	}
	known, hashes := false, s.keys.hashesOf(c.ID, c.Secret)
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM credentials WHERE secret_hash = ANY($1))`, hashes).Scan(&known)
	if err != nil || known || c.Secret == "" || slices.ContainsFunc(hashes, past.Ended.hasSecret) {
		return err
	}
	c.suspended = past.suspension()
	return s.issue(ctx, tx, c, fromEnvironment)
}

// changeOwner gives a client's live credential to the owner whom the policy now names.
func (s *Store) changeOwner(ctx context.Context, tx pgx.Tx, c Client) error {
	same := func(r credentialRow) bool { return r.Client == c.ID }
	row, err := s.credentials.Find(ctx, tx, same, `client = $1 AND revoked_at IS NULL AND owner <> $2`, c.ID, c.Owner)
	if err != nil {
		return ifNoRow(err, nil)
	}
	row.Owner = c.Owner
	return s.credentials.Save(ctx, tx, row)
}
