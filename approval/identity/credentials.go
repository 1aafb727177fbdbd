package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// ErrUnauthorized means that a credential is unknown, wrong or revoked.
var ErrUnauthorized = errors.New("unknown client, wrong secret, or revoked credential")

// A Credential is one secret of one client.
type Credential struct {
	// ID is no secret. A client that is given a new secret gets a new ID.
	ID     string
	Client string
	// Owner is the person whose removal ends the credential, or empty.
	Owner string
}

// Authenticate returns the live credential with this client and secret, or [ErrUnauthorized].
func (s *Store) Authenticate(ctx context.Context, client, secret string) (Credential, error) {
	// The hash covers the name as well, so a stranger's text never reaches the query.
	return scanCredential(s.db.QueryRow(ctx, liveCredential+`secret_hash = $1`, s.keys.hashSecret(client, secret)))
}

// Credential returns the credential with this id, or [ErrUnauthorized] if it is no longer live.
func (s *Store) Credential(ctx context.Context, id string) (Credential, error) {
	return scanCredential(s.db.QueryRow(ctx, liveCredential+`id = $1`, id))
}

// QueueCredential is [Store.Credential] for a batch. Call result once that has been sent with no error.
func (s *Store) QueueCredential(batch *pgx.Batch, id string) (result func() (Credential, error)) {
	c, err := Credential{}, ErrUnauthorized
	batch.Queue(liveCredential+`id = $1`, id).QueryRow(func(row pgx.Row) error {
		if c, err = scanCredential(row); errors.Is(err, ErrUnauthorized) {
			return nil // an error would have pgx prepare the whole batch again
		}
		return err
	})
	return func() (Credential, error) { return c, err }
}

const liveCredential = `SELECT id, client, owner FROM credentials WHERE revoked_at IS NULL AND `

func scanCredential(row pgx.Row) (c Credential, err error) {
	switch err := row.Scan(&c.ID, &c.Client, &c.Owner); {
	case errors.Is(err, pgx.ErrNoRows):
		return Credential{}, ErrUnauthorized
	case err != nil:
		return Credential{}, fmt.Errorf("read credential: %w", err)
	}
	return c, nil
}

// AddSecret gives a client of the policy a secret, which cannot be read again afterwards.
func (s *Store) AddSecret(ctx context.Context, client string) (string, error) {
	secret := newSecret()
	err := s.change(ctx, func(tx pgx.Tx) error {
		var (
			c   = Client{ID: client, Secret: secret}
			has bool
		)
		err := tx.QueryRow(ctx, `SELECT owner, secret_env, EXISTS (SELECT FROM credentials WHERE client = $1 AND revoked_at IS NULL)
			FROM clients WHERE id = $1`, client).Scan(&c.Owner, &c.SecretEnv, &has)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return fmt.Errorf("the policy in force has no client %q: add it under clients, and give the running assent serve a few seconds to load it", client)
		case err != nil:
			return err
		case c.SecretEnv != "":
			return fmt.Errorf("%s takes its secret from %s: change that variable, or remove secret_env from the policy", client, c.SecretEnv)
		case has:
			return fmt.Errorf("%s already has a secret: to replace it, first run assent client revoke %s", client, client)
		}
		return s.issue(ctx, tx, c, "added")
	})
	if err != nil {
		return "", fmt.Errorf("add client secret: %w", err)
	}
	return secret, nil
}

func newSecret() string {
	return "assent_" + strings.ToLower(rand.Text()+rand.Text())
}

func (s *Store) issue(ctx context.Context, tx pgx.Tx, c Client, source string) error {
	id := rand.Text()
	_, err := tx.Exec(ctx, `INSERT INTO credentials (id, client, owner, source, secret_hash, machine) VALUES ($1, $2, $3, $4, $5, $6)`,
		id, c.ID, c.Owner, source, s.keys.hashSecret(c.ID, c.Secret), c.machine)
	if err != nil {
		return err
	}
	return s.log.Append(ctx, tx, audit.Entry{
		Event: "credential_added", Actor: audit.System, Credential: id, Client: c.ID, Person: c.Owner, Reason: source, Note: c.machine,
	})
}

// Revoke ends a client's secret and the access tokens made from it. A secret from the
// environment stays revoked until the variable changes.
func (s *Store) Revoke(ctx context.Context, client string) error {
	err := s.change(ctx, func(tx pgx.Tx) error {
		n, err := s.endCredentials(ctx, tx, "command", revokeWhere(`client = $1`), client)
		if err == nil && n == 0 {
			return fmt.Errorf("no client %q has a secret: see assent client list", client)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("revoke: %w", err)
	}
	return nil
}

func revokeWhere(condition string) string {
	return `UPDATE credentials SET revoked_at = now() WHERE revoked_at IS NULL AND (` + condition + `) RETURNING id, client, owner`
}

// NoteRulesFetched records that c fetched the gate's rules now. It writes at most once a minute.
func (s *Store) NoteRulesFetched(ctx context.Context, c Credential) error {
	_, err := s.db.Exec(ctx, `UPDATE credentials SET fetched_at = now()
		WHERE id = $1 AND (fetched_at IS NULL OR fetched_at < now() - interval '1 minute')`, c.ID)
	if err != nil {
		return fmt.Errorf("note that rules were fetched: %w", err)
	}
	return nil
}

// A ClientStatus describes a client and its latest secret.
type ClientStatus struct {
	ID    string
	Owner string
	// Source is "environment", "added" or "login"; or empty if the client never had a secret.
	Source    string
	CreatedAt *time.Time
	RevokedAt *time.Time
	// Machine is what the machine of a login called itself.
	Machine string
	// FetchedAt is when the secret last fetched the gate's rules, to the minute.
	FetchedAt *time.Time
}

// Clients lists every client that the policy names or that has a live secret.
func (s *Store) Clients(ctx context.Context) ([]ClientStatus, error) {
	rows, _ := s.db.Query(ctx, `SELECT coalesce(c.id, k.client), coalesce(c.owner, k.owner), coalesce(k.source, ''), k.created_at, k.revoked_at,
			coalesce(k.machine, ''), k.fetched_at
		FROM clients c FULL JOIN (SELECT DISTINCT ON (client) * FROM credentials ORDER BY client, revoked_at DESC NULLS FIRST) k ON k.client = c.id
		WHERE c.id IS NOT NULL OR k.revoked_at IS NULL ORDER BY 1`)
	clients, err := pgx.CollectRows(rows, pgx.RowToStructByPos[ClientStatus])
	if err != nil {
		return nil, fmt.Errorf("list clients: %w", err)
	}
	return clients, nil
}
