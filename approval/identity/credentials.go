package identity

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"assent/approval/rowauth"
	"assent/audit"
	"assent/internal/query"
)

// ErrUnauthorized means that a credential is unknown, wrong or revoked.
var ErrUnauthorized = errors.New("unknown client, wrong secret, or revoked credential")

// ErrUnconfirmed is the [ErrUnauthorized] of a correct secret that has been suspended since a restore.
var ErrUnconfirmed = fmt.Errorf("%w: it waits for the operator to confirm it after a restore", ErrUnauthorized)

// A Credential is one secret of one client.
type Credential struct {
	// ID is not secret. A client that is given a new secret gets a new ID.
	ID     string
	Client string
	// Owner is the person whose removal ends the credential, or empty.
	Owner string
	// Machine is what the machine of a login called itself, or empty.
	Machine string
}

// Where a secret came from.
const (
	fromEnvironment = "environment"
	fromCommand     = "added"
	fromLogin       = "login"
)

// A credentialRow is a row of credentials. A revoked one is kept, so that the same secret in the
// environment stays revoked.
type credentialRow struct {
	Credential
	source     string
	secretHash []byte
	createdAt  time.Time
	revokedAt  zeronull.Timestamptz
	suspended  Suspension
	fetchedAt  *time.Time
}

var credentialSchema = rowauth.Schema[credentialRow]{
	Table: "credentials", Key: []string{"id"},
	Signed: []string{"client", "owner", "source", "secret_hash", "created_at", "revoked_at", "suspended", "machine"}, Unsigned: []string{"fetched_at"},
	Fields: func(r *credentialRow) []any {
		return []any{&r.ID, &r.Client, &r.Owner, &r.source, &r.secretHash, &r.createdAt, &r.revokedAt, &r.suspended, &r.Machine, &r.fetchedAt}
	},
	Name: func(r *credentialRow) string { return r.Client },
}

func (r credentialRow) revoked() bool { return !time.Time(r.revokedAt).IsZero() }

// Authenticate returns the live credential with this client and secret, or [ErrUnauthorized].
func (s *Store) Authenticate(ctx context.Context, client, secret string) (Credential, error) {
	// The hash covers the name as well, so a stranger's text never reaches the query.
	hash := s.keys.hashSecret(client, secret)
	row, err := s.credentials.Find(ctx, s.db, func(r credentialRow) bool { return hmac.Equal(r.secretHash, hash) }, `secret_hash = $1`, hash)
	if err = ifNoRow(err, ErrUnauthorized); err != nil {
		return Credential{}, fmt.Errorf("read credential: %w", err)
	}
	return row.live()
}

func (r credentialRow) live() (Credential, error) {
	switch {
	case r.revoked():
		return Credential{}, ErrUnauthorized
	case r.suspended == Restored:
		return Credential{}, ErrUnconfirmed
	case r.suspended != "":
		return Credential{}, ErrUnauthorized
	}
	return r.Credential, nil
}

// Credential returns the credential with this id, or [ErrUnauthorized] if it is no longer live.
func (s *Store) Credential(ctx context.Context, id string) (Credential, error) {
	var b query.Builder
	credential := s.SelectCredential(&b, id)
	if err := b.Run(ctx, s.db, ""); err != nil {
		return Credential{}, fmt.Errorf("read credential: %w", err)
	}
	return credential()
}

// SelectCredential is [Store.Credential] as part of a larger statement. Call its result once that has run.
func (s *Store) SelectCredential(b *query.Builder, id string) func() (Credential, error) {
	found := s.credentials.Subquery(b, `id = `+b.Arg(id))
	return func() (Credential, error) {
		if rows := found.Authentic(); len(rows) == 1 && rows[0].ID == id {
			return rows[0].live()
		}
		return Credential{}, ErrUnauthorized
	}
}

// AddSecret gives a client of the policy a secret, which cannot be read again afterwards.
func (s *Store) AddSecret(ctx context.Context, client string) (string, error) {
	secret := newSecret()
	return changeFor(ctx, s, "add client secret", func(tx pgx.Tx) (string, error) {
		var (
			c   = Client{ID: client, Secret: secret}
			has bool
		)
		err := tx.QueryRow(ctx, `SELECT owner, secret_env, EXISTS (SELECT FROM credentials WHERE client = $1 AND revoked_at IS NULL)
			FROM clients WHERE id = $1`, client).Scan(&c.Owner, &c.SecretEnv, &has)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return "", fmt.Errorf("the policy in force has no client %q: add it under clients, and give the running assent serve a few seconds to load it", client)
		case err != nil:
			return "", err
		case c.SecretEnv != "":
			return "", fmt.Errorf("%s takes its secret from %s: change that variable, or remove secret_env from the policy", client, c.SecretEnv)
		case has:
			return "", fmt.Errorf("%s already has a secret: to replace it, first run assent client revoke %s", client, client)
		}
		return secret, s.issue(ctx, tx, c, fromCommand)
	})
}

func newSecret() string {
	return "assent_" + strings.ToLower(rand.Text()+rand.Text())
}

func (s *Store) issue(ctx context.Context, tx pgx.Tx, c Client, source string) error {
	row := credentialRow{
		Credential: Credential{ID: rand.Text(), Client: c.ID, Owner: c.Owner, Machine: c.machine},
		source:     source, secretHash: s.keys.hashSecret(c.ID, c.Secret), createdAt: time.Now(), suspended: c.suspended,
	}
	if err := s.credentials.Save(ctx, tx, row); err != nil {
		return err
	}
	return s.log.Append(ctx, tx, audit.Entry{
		Event: "credential_added", Actor: audit.System, Credential: row.ID, Client: c.ID, Person: c.Owner, Reason: source, Note: c.machine,
	})
}

// Revoke ends a client's secret and the access tokens made from it. A secret from the
// environment stays revoked until the variable changes.
func (s *Store) Revoke(ctx context.Context, client string) error {
	return s.change(ctx, "revoke", func(tx pgx.Tx) error {
		revoked, err := s.revoke(ctx, tx, "command", `client = $1`, client)
		if err == nil && len(revoked) == 0 {
			return fmt.Errorf("no client %q has a secret: see assent client list", client)
		}
		return err
	})
}

// revoke ends the credentials that meet an SQL condition, audits each, and returns them.
// That includes altered rows: signing a row as revoked gives nobody access.
func (s *Store) revoke(ctx context.Context, tx pgx.Tx, reason, condition string, args ...any) (revoked []credentialRow, err error) {
	found, err := s.credentials.Unchecked(ctx, tx, `revoked_at IS NULL AND (`+condition+`) ORDER BY client`, args...)
	if err != nil {
		return nil, err
	}
	var entries []audit.Entry
	for _, f := range found {
		r := f.Unchecked
		r.revokedAt, r.suspended = zeronull.Timestamptz(time.Now()), ""
		revoked, entries = append(revoked, r), append(entries, r.entry("credential_revoked", reason))
	}
	if err := s.credentials.Save(ctx, tx, revoked...); err != nil {
		return nil, err
	}
	return revoked, s.log.Append(ctx, tx, entries...)
}

func (c Credential) entry(event, reason string) audit.Entry {
	return audit.Entry{Event: event, Actor: audit.System, Reason: reason, Credential: c.ID, Client: c.Client, Person: c.Owner}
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
	Suspended Suspension
}

// Clients lists every client that the policy names or that has a live secret.
func (s *Store) Clients(ctx context.Context) ([]ClientStatus, error) {
	rows, _ := s.db.Query(ctx, `SELECT coalesce(c.id, k.client), coalesce(c.owner, k.owner), coalesce(k.source, ''), k.created_at, k.revoked_at,
			coalesce(k.machine, ''), k.fetched_at, coalesce(k.suspended, '')
		FROM clients c FULL JOIN (SELECT DISTINCT ON (client) * FROM credentials ORDER BY client, revoked_at DESC NULLS FIRST) k ON k.client = c.id
		WHERE c.id IS NOT NULL OR k.revoked_at IS NULL ORDER BY 1`)
	clients, err := pgx.CollectRows(rows, pgx.RowToStructByPos[ClientStatus])
	if err != nil {
		return nil, fmt.Errorf("list clients: %w", err)
	}
	return clients, nil
}
