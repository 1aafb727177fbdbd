package identity

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// A Roster is who a policy says exists.
type Roster struct {
	People []string
	// Pinned holds the accounts that the policy itself gives to people.
	Pinned  []Account
	Clients []Client
	// MayLogIn holds the people who may give a machine a credential.
	MayLogIn []string
}

// A Client is a program that the policy lets ask.
type Client struct {
	ID        string
	Owner     string
	SecretEnv string
	// Secret is the value of SecretEnv, or empty if that is unset.
	Secret string

	machine string // of a login
}

// Sync makes the store agree with r, in the caller's database transaction. A person who is not in
// r loses their accounts, links, sessions and credentials, and does not get them back by being added again.
func (s *Store) Sync(ctx context.Context, tx pgx.Tx, r Roster) error {
	if err := takeTurn(ctx, tx); err != nil {
		return err
	}
	for _, step := range []func(context.Context, pgx.Tx, Roster) error{s.syncPeople, s.syncPins, s.syncClients, s.syncLogins} {
		if err := step(ctx, tx, r); err != nil {
			return fmt.Errorf("apply the policy's people and clients: %w", err)
		}
	}
	return nil
}

// dropAccountsWhere deletes accounts, and returns those that were still active.
func dropAccountsWhere(condition string) string {
	return `WITH dropped AS (DELETE FROM accounts WHERE ` + condition + ` RETURNING *) SELECT person, channel, id FROM dropped WHERE active`
}

func (s *Store) syncPeople(ctx context.Context, tx pgx.Tx, r Roster) error {
	people := append([]string{}, r.People...) // never nil, which would be NULL and match nobody
	if _, err := s.endAccounts(ctx, tx, "person_removed", dropAccountsWhere(`person <> ALL($1)`), people); err != nil {
		return err
	}
	if _, err := s.endCredentials(ctx, tx, "person_removed", revokeWhere(`owner <> '' AND owner <> ALL($1)`), people); err != nil {
		return err
	}
	if err := s.endSessions(ctx, tx, "person_removed", `person <> ALL($1)`, people); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `WITH removed AS (DELETE FROM people WHERE id <> ALL($1))
		INSERT INTO people SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`, people)
	return err
}

func (s *Store) syncPins(ctx context.Context, tx pgx.Tx, r Roster) error {
	accounts, pins := []string{}, []string{}
	for _, a := range r.Pinned {
		accounts, pins = append(accounts, a.String()), append(pins, a.String()+" "+a.Person)
	}
	unpinnedOrMoved := `(pinned OR channel || ':' || id = ANY($1)) AND channel || ':' || id || ' ' || person <> ALL($2)`
	ended, err := s.endAccounts(ctx, tx, "policy", dropAccountsWhere(unpinnedOrMoved), accounts, pins)
	if err != nil {
		return err
	}
	for _, a := range ended {
		if err := s.endBrowsing(ctx, tx, a.Person, "policy"); err != nil {
			return err
		}
	}
	for _, a := range r.Pinned {
		tag, err := tx.Exec(ctx, `INSERT INTO accounts AS a (channel, id, person, pinned) VALUES ($1, $2, $3, true)
			ON CONFLICT (channel, id) DO UPDATE SET pinned = true, active = true WHERE NOT a.pinned`, a.Channel, a.ID, a.Person)
		if err == nil && tag.RowsAffected() > 0 {
			err = s.log.Append(ctx, tx, a.entry("enrolled", audit.System, "policy"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) syncClients(ctx context.Context, tx pgx.Tx, r Roster) error {
	ids := []string{}
	for _, c := range r.Clients {
		ids = append(ids, c.ID)
		if err := s.syncClient(ctx, tx, c); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(ctx, `DELETE FROM clients WHERE id <> ALL($1)`, ids); err != nil {
		return err
	}
	if _, err := s.endCredentials(ctx, tx, "client_removed", forgetWhere(`client <> ALL($1)`), ids); err != nil {
		return err
	}
	_, err := s.endCredentials(ctx, tx, "client_removed", revokeWhere(`source = 'added' AND client <> ALL($1)`), ids)
	return err
}

// forgetWhere deletes live secrets that came from the environment. Unlike revoked ones, they work
// again if the policy and the variable come back.
func forgetWhere(condition string) string {
	return `DELETE FROM credentials WHERE source = 'environment' AND revoked_at IS NULL AND ` + condition + ` RETURNING id, client, owner`
}

func (s *Store) syncClient(ctx context.Context, tx pgx.Tx, c Client) error {
	_, err := tx.Exec(ctx, `WITH handed AS (UPDATE credentials SET owner = $2 WHERE client = $1 AND revoked_at IS NULL)
		INSERT INTO clients VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET owner = $2, secret_env = $3`, c.ID, c.Owner, c.SecretEnv)
	if err != nil {
		return err
	}
	hash := s.keys.hashSecret(c.ID, c.Secret)
	if _, err := s.endCredentials(ctx, tx, "policy", forgetWhere(`client = $1 AND secret_hash <> $2`), c.ID, hash); err != nil {
		return err
	}
	if c.SecretEnv == "" {
		return nil
	}
	if _, err := s.endCredentials(ctx, tx, "policy", revokeWhere(`client = $1 AND secret_hash <> $2`), c.ID, hash); err != nil {
		return err
	}
	var known bool
	if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM credentials WHERE secret_hash = $1)`, hash).Scan(&known); err != nil || known || c.Secret == "" {
		return err
	}
	return s.issue(ctx, tx, c, "environment")
}
