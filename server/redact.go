package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/jobs"
	"assent/messenger"
)

// A Redaction says what to erase: one of a transaction, a person's accounts, and the URLs in old policies.
type Redaction struct {
	Transaction string `json:"transaction,omitempty"`
	Person      string `json:"person,omitempty"`
	Policies    bool   `json:"policies,omitempty"`
	// Reason stays in the log for good.
	Reason string `json:"reason"`
}

// pastRedactions is what a data folder remembers, so that a restore does not bring back what was erased.
type pastRedactions struct {
	All []Redaction `json:"all"`
	// RestoredAt is the era in which they were all last made.
	RestoredAt time.Time `json:"restored_at,omitzero"`
}

// Redact erases something, whether or not a host is running. It may be repeated.
func (s *Store) Redact(ctx context.Context, r Redaction) (approval.Redacted, error) {
	now, err := s.checkHistory(ctx, s.DB)
	if err != nil {
		return approval.Redacted{}, err
	}
	done, err := s.redact(ctx, r)
	if err != nil {
		return done, err
	}
	s.memory.redactions.update(func(past pastRedactions) pastRedactions {
		if len(past.All) == 0 {
			past.RestoredAt = now.RestoredAt
		}
		if !slices.Contains(past.All, r) {
			past.All = append(slices.Clip(past.All), r)
		}
		return past
	})
	return done, nil
}

func (s *Store) redact(ctx context.Context, r Redaction) (done approval.Redacted, err error) {
	var who rules.Identity
	operator := s.Approvals.Operator
	if r.Person != "" {
		if who, err = operator.IdentityOf(ctx, r.Person); err != nil {
			return done, err
		}
		// Now as well as at the end, when a repeat would no longer know the ids.
		if err := s.forget(ctx, "", who.IDs()); err != nil {
			return done, err
		}
	}
	switch {
	case r.Person != "":
		done, err = operator.RedactPerson(ctx, who, r.Reason)
	case r.Policies:
		done, err = operator.RedactPolicies(ctx, time.Now(), audit.Entry{Actor: audit.System, Reason: "policies", Note: r.Reason})
	default:
		done, err = operator.RedactTransaction(ctx, r.Transaction, r.Reason)
	}
	if err != nil {
		return done, err
	}
	return done, s.forget(ctx, r.Transaction, who.IDs())
}

// forget clears the tables that keep a copy of something for a short time.
func (s *Store) forget(ctx context.Context, transaction string, accounts []string) error {
	return errors.Join(messenger.Forget(ctx, s.DB, transaction, accounts), jobs.Forget(ctx, s.DB, accounts))
}

// redactAgain repeats the folder's redactions, if the database has been restored since they were made.
func (s *Store) redactAgain(ctx context.Context, cfg Config) error {
	past := s.memory.redactions.get()
	if len(past.All) == 0 {
		return nil
	}
	now, err := s.readEra(ctx, s.DB)
	if err != nil || past.RestoredAt.Equal(now.RestoredAt) {
		return err
	}
	for _, r := range past.All {
		if _, err := s.redact(ctx, r); errors.As(err, new(approval.NotRedactedError)) {
			cfg.Log.Warn("an earlier redaction was not repeated after the restore", "error", err)
		} else if err != nil {
			return fmt.Errorf("repeat a redaction: %w", err)
		}
	}
	s.memory.redactions.update(func(stored pastRedactions) pastRedactions { return pastRedactions{stored.All, now.RestoredAt} })
	return nil
}

// Compact has Postgres write each table to new files, which have nothing that was erased, and returns their size before and
// after. Whatever needs a table waits while it is written.
func (s *Store) Compact(ctx context.Context) (before, after int64, err error) {
	if before, err = s.size(ctx); err != nil {
		return 0, 0, err
	}
	if err := s.vacuum(ctx, `FULL, ANALYZE`); err != nil {
		return 0, 0, err
	}
	if _, err := s.DB.Exec(ctx, `VACUUM FULL pg_statistic`); err != nil { // it had samples of the rows
		return 0, 0, fmt.Errorf("compact the planner's statistics: %w", err)
	}
	after, err = s.size(ctx)
	return before, after, err
}

const ourTables = `FROM pg_tables WHERE schemaname = current_schema()`

func (s *Store) size(ctx context.Context) (bytes int64, err error) {
	if err := s.DB.QueryRow(ctx, `SELECT sum(pg_total_relation_size(quote_ident(tablename))) `+ourTables).Scan(&bytes); err != nil {
		return 0, fmt.Errorf("measure the tables: %w", err)
	}
	return bytes, nil
}

func (s *Store) vacuum(ctx context.Context, options string) error {
	rows, _ := s.DB.Query(ctx, `SELECT quote_ident(tablename) `+ourTables)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err == nil {
		_, err = s.DB.Exec(ctx, `VACUUM (`+options+`) `+strings.Join(tables, ", "))
	}
	if err != nil {
		return fmt.Errorf("vacuum the tables: %w", err)
	}
	return nil
}
