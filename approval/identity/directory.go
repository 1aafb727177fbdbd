package identity

import (
	"context"
	"fmt"
)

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
