package identity

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Unenrolled is the access that [Store.Unenroll] ended.
type Unenrolled struct {
	Accounts        []Account
	Logins          []ClientStatus
	Sessions, Links int
}

// Unenroll ends one account of a person, given as "telegram:12345", or all of them if only is empty.
// It also ends all the person's logins, sessions and unused links, since any account may have obtained
// those. An account that the policy pins stays ended until it is enrolled again.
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
	if only != "" && len(u.Accounts) == 0 {
		return u, fmt.Errorf("%s has no account %s: write it as CHANNEL:ID, or leave it out to end them all", person, only)
	}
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

// endSessionsAndLinks is for a person who loses an account, since that account may have obtained them.
func (s *Store) endSessionsAndLinks(ctx context.Context, tx pgx.Tx, person, reason string) (sessions, links int, err error) {
	if links, err = s.voidLinks(ctx, tx, person); err != nil {
		return 0, 0, err
	}
	sessions, err = s.endSessions(ctx, tx, reason, `person = $1`, person)
	return sessions, links, err
}
