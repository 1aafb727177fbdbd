package identity

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// An AccountStatus is a registered account, and whether cards get there.
type AccountStatus struct {
	Account
	// Blocked is set if the bot could not write to the account, and has not heard from it since.
	Blocked bool
}

// MarkBlocked notes that the bot cannot write to an account. [Store.Refresh] takes the mark away.
// It is only for show, so it passes over a row that an answer holds, and cannot deadlock with one.
func (s *Store) MarkBlocked(ctx context.Context, db Querier, a Account) error {
	_, err := db.Exec(ctx, `UPDATE accounts SET blocked = true WHERE (channel, id) IN
		(SELECT channel, id FROM accounts WHERE channel = $1 AND id = $2 FOR UPDATE SKIP LOCKED)`, a.Channel, a.ID)
	return err
}

// Directory lists every registered account.
func (s *Store) Directory(ctx context.Context) ([]AccountStatus, error) {
	rows, _ := s.db.Query(ctx, `SELECT channel, id, name, language, person, blocked FROM accounts WHERE active ORDER BY person, channel, id`)
	accounts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[AccountStatus])
	if err != nil {
		return nil, fmt.Errorf("list accounts: %w", err)
	}
	return accounts, nil
}
