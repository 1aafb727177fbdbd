package approval

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval/identity"
)

// A querier is the pool, or a connection in a database transaction.
type querier = identity.Querier

// transact is one database transaction in two round trips, and any that decide adds: BEGIN travels
// with the statements that read queues, and COMMIT with those that decide queues. Any error rolls
// it all back, but for a connection lost during the second trip, which leaves that unknown.
func (s *Service) transact(ctx context.Context, read func(*pgx.Batch), decide func(tx querier, writes *pgx.Batch) error) error {
	return s.db.AcquireFunc(ctx, func(conn *pgxpool.Conn) (err error) {
		defer func() {
			if err != nil {
				_, _ = conn.Exec(ctx, `ROLLBACK`) // if that fails too, the pool closes the connection
			}
		}()
		var reads, writes pgx.Batch
		reads.Queue(`BEGIN`)
		read(&reads)
		if err := conn.SendBatch(ctx, &reads).Close(); err != nil {
			return err
		}
		if err := decide(conn, &writes); err != nil {
			return err
		}
		writes.Queue(`COMMIT`).Exec(func(done pgconn.CommandTag) error {
			if done.String() != "COMMIT" {
				return pgx.ErrTxCommitRollback
			}
			return nil
		})
		return conn.SendBatch(ctx, &writes).Close()
	})
}
