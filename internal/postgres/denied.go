package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A deniedError is Postgres's own text for a privilege that the role lacks.
type deniedError string

func (e deniedError) Error() string { return string(e) }

// ExplainDenied replaces an error that says that the role of address lacks a privilege with one that
// says how to grant it. It returns any other error, or nil, as it is.
func ExplainDenied(err error, address string) error {
	const insufficientPrivilege = "42501"
	cause, denied := errors.AsType[deniedError](err)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		cause, denied = deniedError(refusal.Message), true
	}
	if !denied {
		return err
	}
	config, unreadable := pgconn.ParseConfig(address)
	if unreadable != nil {
		return err
	}
	role, database := pgx.Identifier{config.User}.Sanitize(), pgx.Identifier{config.Database}.Sanitize()
	if config.Database == "" {
		database = role // Postgres's default
	}
	return fmt.Errorf("the role %[1]s must own the database %[2]s and Assent's tables in it (%[3]s): put the owner in DATABASE_URL, "+
		"or have an administrator run ALTER DATABASE %[2]s OWNER TO %[1]s and, if another role made the tables, REASSIGN OWNED BY that_role TO %[1]s",
		role, database, cause.Error())
}
