package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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

// A pastRedaction is what a data folder remembers, so that a restore does not bring back what was erased.
type pastRedaction struct {
	Redaction
	At time.Time `json:"at"`
	// DoneIn is the RestoredAt of the latest era in which it was made.
	DoneIn time.Time `json:"done_in,omitzero"`
}

// Redact erases something, whether or not a host is running. It may be repeated.
func (s *Store) Redact(ctx context.Context, r Redaction) (approval.Redacted, error) {
	now, err := s.checkHistory(ctx, s.DB)
	if err != nil {
		return approval.Redacted{}, err
	}
	made := pastRedaction{r, time.Now(), now.RestoredAt}
	done, err := s.redact(ctx, made)
	if err == nil {
		s.memory.noteRedaction(made)
	}
	return done, err
}

func (m *folderMemory) noteRedaction(made pastRedaction) {
	m.redactions.update(func(past []pastRedaction) []pastRedaction {
		return append(slices.DeleteFunc(slices.Clone(past), func(p pastRedaction) bool { return p.Redaction == made.Redaction && !p.At.After(made.At) }), made)
	})
}

func (s *Store) redact(ctx context.Context, r pastRedaction) (done approval.Redacted, err error) {
	var who rules.Identity
	operator := s.Approvals.Operator
	if r.Person != "" {
		if who, err = operator.IdentityOf(ctx, r.Person, r.At); err != nil {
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
		done, err = operator.RedactPolicies(ctx, r.At, audit.Entry{Actor: audit.System, Reason: "policies", Note: r.Reason})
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

// redactAgain repeats the folder's redactions that a restore may have undone. One that is refused for now stays due.
func (s *Store) redactAgain(ctx context.Context, log *slog.Logger) error {
	now, err := s.readEra(ctx, s.DB)
	if err != nil {
		return err
	}
	for _, r := range s.memory.redactions.get() {
		if r.DoneIn.Equal(now.RestoredAt) {
			continue
		}
		switch _, err := s.redact(ctx, r); {
		case errors.As(err, new(approval.NotRedactedError)):
			log.Warn("a restore has brought back what was redacted, and it cannot be erased again yet; will keep trying", "error", err)
		case err != nil && !errors.Is(err, approval.ErrNothingToRedact):
			return fmt.Errorf("repeat a redaction: %w", err)
		default:
			r.DoneIn = now.RestoredAt
			s.memory.noteRedaction(r)
		}
	}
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
