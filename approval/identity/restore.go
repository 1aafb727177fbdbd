package identity

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// VoidRestored ends every session, and every link and login that is still open: since the backup
// any of them may have been used or ended. It may be repeated.
func (s *Store) VoidRestored(ctx context.Context) error {
	err := s.change(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `WITH voided AS (
				DELETE FROM challenges WHERE `+unusedChallenge+` RETURNING person)
			SELECT DISTINCT person FROM voided WHERE person IS NOT NULL ORDER BY person`)
		entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (audit.Entry, error) {
			e := audit.Entry{Event: "links_voided", Actor: audit.System, Reason: "restored"}
			err := row.Scan(&e.Person)
			return e, err
		})
		if err != nil {
			return err
		}
		if err := s.log.Append(ctx, tx, entries...); err != nil {
			return err
		}
		_, err = s.endSessions(ctx, tx, "restored", `true`)
		return err
	})
	if err != nil {
		return fmt.Errorf("void sessions and links: %w", err)
	}
	return nil
}
