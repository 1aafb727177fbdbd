package identity

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"assent/audit"
)

// The two channels that are no chat.
const (
	webChannel   = "web"
	emailChannel = "email"
)

// An Account is someone's address in one channel. Only Channel and ID prove anything.
type Account struct {
	Channel string `json:"channel"`
	ID      string `json:"id"`
	// Name and Language are what the messenger says of the account. Its holder chooses both.
	Name     string `json:"name,omitempty"`
	Language string `json:"language,omitempty"`
	// Person is whom the account is registered to, or empty. The store sets it, and ignores it as input.
	Person string `json:"person,omitempty"`
}

// String returns the account as "telegram:12345".
func (a Account) String() string { return a.Channel + ":" + a.ID }

// InChat reports whether the account is a messenger's, and so can be written to.
func (a Account) InChat() bool { return a.Channel != webChannel && a.Channel != emailChannel }

// Actor names the account's holder in the audit log.
func (a Account) Actor() string {
	if a.Person == "" {
		return a.String()
	}
	return "person:" + a.Person
}

func (a Account) entry(event, actor, reason string) audit.Entry {
	return audit.Entry{Event: event, Actor: actor, Reason: reason, Person: a.Person, Channel: a.Channel, Account: a.ID, AccountName: a.Name}
}

// A Querier is a pool, a connection or a database transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Identify returns a with its person, if it is registered. It stays registered until any database
// transaction that db is in ends.
func (s *Store) Identify(ctx context.Context, db Querier, a Account) (Account, error) {
	query, args := `SELECT person FROM accounts WHERE channel = $1 AND id = $2 AND active FOR SHARE`, []any{a.Channel, a.ID}
	if a.Channel == webChannel {
		query, args = `SELECT id FROM people WHERE id = $1 FOR KEY SHARE`, []any{a.ID}
	}
	a.Person = ""
	err := db.QueryRow(ctx, query, args...).Scan(&a.Person)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return Account{}, fmt.Errorf("identify account: %w", err)
	}
	return a, nil
}

// Accounts returns the registered accounts of these people.
func (s *Store) Accounts(ctx context.Context, db Querier, people ...string) ([]Account, error) {
	rows, _ := db.Query(ctx, `SELECT channel, id, name, language, person FROM accounts
		WHERE person = ANY($1) AND active ORDER BY person, channel, id`, people)
	accounts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Account])
	if err != nil {
		return nil, fmt.Errorf("list accounts: %w", err)
	}
	return accounts, nil
}

// Refresh keeps the name and language that the messenger now gives for a, and returns a with its
// person, if it is registered.
func (s *Store) Refresh(ctx context.Context, a Account) (Account, error) {
	a.Person = ""
	err := s.db.QueryRow(ctx, `UPDATE accounts SET name = coalesce(nullif($3, ''), name), language = $4, blocked = false WHERE channel = $1 AND id = $2 AND active RETURNING person`,
		a.Channel, a.ID, a.Name, a.Language).Scan(&a.Person)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return Account{}, fmt.Errorf("refresh account: %w", err)
	}
	return a, nil
}

// Unenroll ends one account of a person, given as "telegram:12345", or all of them if only is empty,
// and returns those that it ended. It also voids the person's unused links, and signs all their
// browsers out. An account that the policy pins stays ended until it is enrolled again.
func (s *Store) Unenroll(ctx context.Context, person, only string) (ended []Account, err error) {
	err = s.change(ctx, func(tx pgx.Tx) error {
		if err := requirePerson(ctx, tx, person); err != nil {
			return err
		}
		if err := s.endBrowsing(ctx, tx, person, "command"); err != nil {
			return err
		}
		ended, err = s.endAccounts(ctx, tx, "command", `UPDATE accounts SET active = false
			WHERE person = $1 AND active AND $2 IN ('', channel || ':' || id) RETURNING person, channel, id`, person, only)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("unenroll: %w", err)
	}
	return ended, nil
}

// endBrowsing ends a person's sessions and unused links, which an account that they lose may have got.
func (s *Store) endBrowsing(ctx context.Context, tx pgx.Tx, person, reason string) error {
	if err := s.voidLinks(ctx, tx, person); err != nil {
		return err
	}
	return s.endSessions(ctx, tx, reason, `person = $1`, person)
}

func requirePerson(ctx context.Context, tx pgx.Tx, person string) error {
	err := tx.QueryRow(ctx, `SELECT FROM people WHERE id = $1`, person).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("the policy in force has no person %q: add them under people, and give the running assent serve a few seconds to load it", person)
	}
	return err
}
