package identity

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/query"
)

// An Account is someone's address in one channel.
type Account = rules.Account

func withPerson(a Account) string { return a.String() + " " + a.Person }

func accountEntry(a Account, event, actor, reason string) audit.Entry {
	return audit.Entry{Event: event, Actor: actor, Reason: reason, Person: a.Person, Channel: a.Channel, Account: a.ID, AccountName: a.Name}
}

// An accountRow is a row of accounts.
type accountRow struct {
	Account
	pinned bool // the policy itself gives the account to its person
	// A pinned account that was unenrolled keeps its row, inactive, so that loading the policy does not revive it.
	active    bool
	suspended Suspension
	blocked   bool
}

var accountSchema = rowauth.Schema[accountRow]{
	Table: "accounts", Key: []string{"channel", "id"},
	Signed: []string{"person", "pinned", "active", "suspended"}, Unsigned: []string{"name", "language", "blocked"},
	Fields: func(r *accountRow) []any {
		return []any{&r.Channel, &r.ID, &r.Person, &r.pinned, &r.active, &r.suspended, &r.Name, &r.Language, &r.blocked}
	},
	Name: func(r *accountRow) string { return r.String() },
}

func (r accountRow) usable() bool { return r.active && r.suspended == "" }

// Identify returns a with its person, if it is registered. It stays registered until any database
// transaction that db is in ends.
func (s *Store) Identify(ctx context.Context, db Querier, a Account) (Account, error) {
	var b query.Builder
	identified := s.SelectAccount(&b, a, true)
	if err := b.Run(ctx, db, ""); err != nil {
		return Account{}, fmt.Errorf("identify account: %w", err)
	}
	return identified(), nil
}

// SelectAccount is [Store.Identify] as part of a larger statement, and locks only if asked to.
// Call its result once the statement has run.
func (s *Store) SelectAccount(b *query.Builder, a Account, lock bool) func() Account {
	var (
		onWeb   bool
		rows    = new(rowauth.Subquery[accountRow])
		locking string
	)
	if a.Person = ""; lock {
		locking = ` FOR SHARE`
	}
	if a.Channel == rules.Web {
		b.Select(`EXISTS (SELECT FROM people WHERE id = `+b.Arg(a.ID)+locking+`)`, &onWeb)
	} else if a.Channel != "" {
		rows = s.accounts.Subquery(b, `(channel, id) = (`+b.Args(a.Channel, a.ID)+`)`+locking)
	}
	return func() Account {
		if onWeb {
			a.Person = a.ID
		}
		for _, r := range rows.Authentic() {
			if r.Is(a) && r.usable() {
				a.Person = r.Person
			}
		}
		return a
	}
}

// account locks and returns a's row, or the zero row if it has none.
func (s *Store) account(ctx context.Context, db Querier, a Account) (accountRow, error) {
	same := func(r accountRow) bool { return r.Channel == a.Channel && r.ID == a.ID }
	row, err := s.accounts.Find(ctx, db, same, `channel = $1 AND id = $2 FOR SHARE`, a.Channel, a.ID)
	return row, ifNoRow(err, nil)
}

// Accounts returns the registered accounts of these people.
func (s *Store) Accounts(ctx context.Context, db Querier, people ...string) (accounts []Account, err error) {
	rows, err := s.accounts.Select(ctx, db, `person = ANY($1) AND active ORDER BY person, channel, id`, people)
	if err != nil {
		return nil, fmt.Errorf("list accounts: %w", err)
	}
	for _, r := range rows {
		if r.usable() {
			accounts = append(accounts, r.Account)
		}
	}
	return accounts, nil
}

// Refresh keeps the name and language that the messenger now gives for a, and returns a with its
// person, if it is registered.
func (s *Store) Refresh(ctx context.Context, a Account) (Account, error) {
	_, err := s.db.Exec(ctx, `UPDATE accounts SET name = coalesce(nullif($3, ''), name), language = $4, blocked = false WHERE channel = $1 AND id = $2 AND active`,
		a.Channel, a.ID, a.Name, a.Language)
	if err != nil {
		return Account{}, fmt.Errorf("refresh account: %w", err)
	}
	return s.Identify(ctx, s.db, a)
}

// endAccounts deactivates the active accounts that meet an SQL condition, audits each, and returns them.
// That includes altered rows: signing a row as ended gives nobody access.
func (s *Store) endAccounts(ctx context.Context, tx pgx.Tx, reason, condition string, args ...any) (ended []Account, err error) {
	found, err := s.accounts.Unchecked(ctx, tx, `active AND (`+condition+`) ORDER BY channel, id`, args...)
	if err != nil {
		return nil, err
	}
	var (
		rows    []accountRow
		entries []audit.Entry
	)
	for _, f := range found {
		r := f.Unchecked
		r.active, r.suspended = false, ""
		a, actor := Account{Channel: r.Channel, ID: r.ID, Person: r.Person}, audit.System
		if reason == string(Removed) {
			actor = a.Actor()
		}
		rows, ended, entries = append(rows, r), append(ended, a), append(entries, accountEntry(a, "unenrolled", actor, reason))
	}
	if err := s.accounts.Save(ctx, tx, rows...); err != nil {
		return nil, err
	}
	return ended, s.log.Append(ctx, tx, entries...)
}

func requirePerson(ctx context.Context, tx pgx.Tx, person string) error {
	err := tx.QueryRow(ctx, `SELECT FROM people WHERE id = $1`, person).Scan()
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("the policy in force has no person %q: add them under people, and give the running assent serve a few seconds to load it", person)
	}
	return err
}

// An AccountStatus is a registered account, and whether cards get there.
type AccountStatus struct {
	Account
	// Blocked is set if the bot could not write to the account, and has not heard from it since.
	Blocked   bool
	Suspended Suspension
}

// MarkBlocked notes that the bot cannot write to an account. [Store.Refresh] clears the mark.
// The mark is only informational, so it skips a row that an answer has locked, and cannot deadlock with one.
func (s *Store) MarkBlocked(ctx context.Context, db Querier, a Account) error {
	_, err := db.Exec(ctx, `UPDATE accounts SET blocked = true WHERE (channel, id) IN
		(SELECT channel, id FROM accounts WHERE channel = $1 AND id = $2 FOR UPDATE SKIP LOCKED)`, a.Channel, a.ID)
	return err
}

// Directory lists every registered account.
func (s *Store) Directory(ctx context.Context) (accounts []AccountStatus, err error) {
	rows, err := s.accounts.Select(ctx, s.db, `active ORDER BY person, channel, id`)
	if err != nil {
		return nil, fmt.Errorf("list accounts: %w", err)
	}
	for _, r := range rows {
		accounts = append(accounts, AccountStatus{r.Account, r.blocked, r.suspended})
	}
	return accounts, nil
}

// Unenrolled is the access that [Store.Unenroll] ended.
type Unenrolled struct {
	Accounts        []Account
	Logins          []ClientStatus
	Sessions, Links int
}

// Unenroll ends one account of a person, given as "telegram:12345", or all of them if only is empty.
// It also ends all the person's devices, logins, sessions and unused links, since any account may have obtained
// those. Their account on the web stands for just these. An account that the policy pins stays ended until it is enrolled again.
func (s *Store) Unenroll(ctx context.Context, tx pgx.Tx, person, only string) (u Unenrolled, err error) {
	if err := lock(ctx, tx); err != nil {
		return u, err
	}
	if err := requirePerson(ctx, tx, person); err != nil {
		return u, err
	}
	if u.Accounts, err = s.endAccounts(ctx, tx, "command", `person = $1 AND $2 IN ('', channel || ':' || id)`, person, only); err != nil {
		return u, err
	}
	if only != "" && only != rules.WebAccount(person).String() && len(u.Accounts) == 0 {
		return u, fmt.Errorf("%s has no account %s: write it as CHANNEL:ID, or leave it out to end them all", person, only)
	}
	devices, err := s.endDevices(ctx, tx, person, "command")
	if err != nil {
		return u, err
	}
	u.Accounts = append(u.Accounts, devices...)
	logins, err := s.revoke(ctx, tx, "unenrolled", `source = 'login' AND owner = $1`, person)
	if err != nil {
		return u, err
	}
	for _, l := range logins {
		u.Logins = append(u.Logins, ClientStatus{ID: l.Client, Owner: l.Owner, Source: l.source, Machine: l.Machine})
	}
	u.Sessions, u.Links, err = s.endSessionsAndLinks(ctx, tx, person, "command")
	return u, err
}

// Erase deletes what is left of the accounts of someone who has none any more: ended rows, and the links that they answered.
func (s *Store) Erase(ctx context.Context, tx pgx.Tx, who rules.Identity) error {
	_, err := tx.Exec(ctx, `WITH ended AS (DELETE FROM accounts WHERE person = $1 AND id = ANY ($2) AND NOT active)
		DELETE FROM challenges WHERE met_by->>'id' = ANY ($2)`, who.Person, who.IDs())
	return err
}

// endSessionsAndLinks is for a person who loses an account, since that account may have obtained them.
func (s *Store) endSessionsAndLinks(ctx context.Context, tx pgx.Tx, person, reason string) (sessions, links int, err error) {
	if links, err = s.voidLinks(ctx, tx, person); err != nil {
		return 0, 0, err
	}
	sessions, err = s.endSessions(ctx, tx, reason, `person = $1`, person)
	return sessions, links, err
}
