package identity

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// A Suspension is why an account or a secret gives no access for now.
type Suspension string

// The suspensions.
const (
	// Restored access may have been ended after the backup was made. The operator has to confirm it.
	Restored Suspension = "restored"
	// KeysRevoked access may have been forged with the old keys. The operator has to confirm it too.
	KeysRevoked Suspension = "keys_revoked"
	// NotInPolicy is the access of someone who is missing from an invalid policy file. That may be a
	// mistake in the same edit, so the access ends only when a valid file leaves them out too.
	NotInPolicy Suspension = "policy"
)

var awaitConfirmation = []Suspension{Restored, KeysRevoked}

// An Access is an account or a client's secret.
type Access struct {
	// Name is an account, as "telegram:12345", or a client.
	Name string
	// Person is whose it is, or empty.
	Person string
}

// SuspendPeople suspends these people, and lifts that suspension from everyone else.
func (s *Store) SuspendPeople(ctx context.Context, tx pgx.Tx, people []string) error {
	if err := lock(ctx, tx); err != nil {
		return err
	}
	suspended := map[string]bool{}
	for _, person := range people {
		suspended[person] = true
		if _, _, err := s.endSessionsAndLinks(ctx, tx, person, "person_removed"); err != nil {
			return err
		}
	}
	if _, err := s.setSuspension(ctx, tx, NotInPolicy, "", func(a Access) bool { return !suspended[a.Person] }); err != nil || len(people) == 0 {
		return err
	}
	_, err := s.setSuspension(ctx, tx, "", NotInPolicy, func(a Access) bool { return suspended[a.Person] })
	return err
}

// SuspendAll makes every account and secret wait for [Store.Confirm].
func (s *Store) SuspendAll(ctx context.Context, why Suspension) error {
	all := func(Access) bool { return true }
	return s.change(ctx, "suspend all access", func(tx pgx.Tx) error {
		if _, err := s.setSuspension(ctx, tx, NotInPolicy, why, all); err != nil {
			return err
		}
		_, err := s.setSuspension(ctx, tx, "", why, all)
		return err
	})
}

// Unconfirmed lists the access that waits for [Store.Confirm].
func (s *Store) Unconfirmed(ctx context.Context) (waiting []Access, err error) {
	for _, state := range awaitConfirmation {
		accounts, credentials, err := s.suspendedAs(ctx, s.db, state)
		if err != nil {
			return nil, fmt.Errorf("list unconfirmed access: %w", err)
		}
		for _, r := range accounts {
			waiting = append(waiting, r.access())
		}
		for _, r := range credentials {
			waiting = append(waiting, r.access())
		}
	}
	return waiting, nil
}

// Confirm lets access that waits for it work again, and returns it. Each name is a person, an account or a
// client. With no names it confirms all. A name for which nothing waits is an error, and changes nothing.
func (s *Store) Confirm(ctx context.Context, names ...string) ([]Access, error) {
	return changeFor(ctx, s, "confirm access", func(tx pgx.Tx) (confirmed []Access, _ error) {
		for _, state := range awaitConfirmation {
			more, err := s.setSuspension(ctx, tx, state, "", func(a Access) bool { return len(names) == 0 || slices.ContainsFunc(names, a.hasName) })
			if err != nil {
				return nil, err
			}
			confirmed = append(confirmed, more...)
		}
		for _, name := range names {
			if !slices.ContainsFunc(confirmed, func(a Access) bool { return a.hasName(name) }) {
				return nil, fmt.Errorf("no access of %q waits to be confirmed: see assent access list", name)
			}
		}
		return confirmed, nil
	})
}

func (a Access) hasName(name string) bool { return name != "" && (name == a.Name || name == a.Person) }

func (r accountRow) access() Access { return Access{r.String(), r.Person} }

func (r credentialRow) access() Access { return Access{r.Client, r.Owner} }

// suspendedAs returns the accounts and credentials that have not ended, and are in one state.
func (s *Store) suspendedAs(ctx context.Context, db Querier, state Suspension) ([]accountRow, []credentialRow, error) {
	accounts, err := s.accounts.Select(ctx, db, `active AND suspended = $1 ORDER BY person, channel, id`, state)
	if err != nil {
		return nil, nil, err
	}
	credentials, err := s.credentials.Select(ctx, db, `revoked_at IS NULL AND suspended = $1 ORDER BY owner, client`, state)
	return slices.DeleteFunc(accounts, func(r accountRow) bool { return r.suspended != state }),
		slices.DeleteFunc(credentials, func(r credentialRow) bool { return r.suspended != state }), err
}

// setSuspension moves the chosen access from one state to another, audits that, and returns it.
func (s *Store) setSuspension(ctx context.Context, tx pgx.Tx, from, to Suspension, chosen func(Access) bool) (changed []Access, err error) {
	accounts, credentials, err := s.suspendedAs(ctx, tx, from)
	if err != nil {
		return nil, err
	}
	accounts = slices.DeleteFunc(accounts, func(r accountRow) bool { return !chosen(r.access()) })
	credentials = slices.DeleteFunc(credentials, func(r credentialRow) bool { return !chosen(r.access()) })
	event, reason := "access_suspended", string(to)
	if to == "" {
		event, reason = "access_resumed", string(from)
	}
	var entries []audit.Entry
	for i, r := range accounts {
		accounts[i].suspended = to
		changed, entries = append(changed, r.access()), append(entries, accountEntry(r.Account, event, audit.System, reason))
	}
	for i, r := range credentials {
		credentials[i].suspended = to
		changed, entries = append(changed, r.access()), append(entries, r.entry(event, reason))
	}
	if err := s.accounts.Save(ctx, tx, accounts...); err != nil {
		return nil, err
	}
	if err := s.credentials.Save(ctx, tx, credentials...); err != nil {
		return nil, err
	}
	return changed, s.log.Append(ctx, tx, entries...)
}
