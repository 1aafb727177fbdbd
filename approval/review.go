package approval

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/audit"
)

// A Review is a transaction's entries, checked against its own row. It is for showing, and decides nothing.
type Review struct {
	audit.Trail
	// Row is nil if that is missing or was altered. The trail then has a fault.
	Row *rules.Transaction
}

// Review has no entries and no row for a transaction that does not exist. It does not check who may see it.
func (s *Operator) Review(ctx context.Context, id string) (r Review, err error) {
	found, err := s.selectTransactions(ctx, s.db, `id = $1`, queryable(id)) // first, so that all that it counts is committed
	if err != nil && !errors.As(err, new(rowauth.AlteredError)) {
		return r, fmt.Errorf("review transaction: %w", err)
	}
	var written int
	if err == nil && len(found) > 0 {
		r.Row = &found[0]
		if written, err = s.entriesWritten(ctx, r.Row); err != nil {
			return r, fmt.Errorf("review transaction: %w", err)
		}
	}
	r.Trail, err = s.cfg.Audit.Trail(ctx, id, written)
	if r.Row == nil && r.Fault == "" {
		r.Fault = "the transaction's own row was altered or deleted"
	}
	return r, err
}

// entriesWritten adds the one entry that no change of the transaction makes: the end of its grant.
func (s *Operator) entriesWritten(ctx context.Context, t *rules.Transaction) (int, error) {
	if t.GrantedUntil.IsZero() {
		return t.Logged, nil
	}
	ended, err := s.grants.Select(ctx, s.db, `ended AND terms->>'transaction' = $1`, t.ID)
	return t.Logged + len(ended), err
}

// labelSize is in bytes. The index cards_by_label repeats it.
const labelSize = 4

// Label tells a card from the others in its chat. Callers cannot know it, so they cannot forge it.
func Label(token string) string {
	sum := sha256.Sum256([]byte(token))
	return strings.ToUpper(hex.EncodeToString(sum[:labelSize]))
}

// Labelled returns the transactions that have a card with this [Label], in any letter case.
func (s *Cards) Labelled(ctx context.Context, label string) ([]string, error) {
	prefix, notHex := hex.DecodeString(label)
	if notHex != nil || len(prefix) != labelSize {
		return nil, nil //nolint:nilerr // it is some other word
	}
	rows, _ := s.db.Query(ctx, `SELECT transaction_id FROM cards WHERE substr(sha256(token::bytea), 1, 4) = $1`, prefix)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
