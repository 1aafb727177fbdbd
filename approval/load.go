package approval

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
)

// A handle finds one transaction.
type handle struct {
	idSQL   string // gives the transaction's id, with token as $1
	token   string
	missing error
	card    bool // token is a card's
	// oneCard leaves out the transaction's other cards. A step for thousands has as many, and
	// reading them all to deliver each would take quadratic time.
	oneCard bool
}

func byID(id string) handle { return handle{idSQL: `$1`, token: queryable(id), missing: errNotFound} }

func byCard(token string) handle {
	return handle{idSQL: `(SELECT transaction_id FROM cards WHERE token = $1)`, token: queryable(token), missing: ErrNoCard, card: true}
}

func byCardAlone(token string) handle {
	h := byCard(token)
	h.oneCard = true
	return h
}

// What is read with a transaction. One statement reads it all, from one snapshot: round trips and
// statements, more than the rows in them, are what a busy host spends its time on.
const (
	surroundingColumns = `clock_timestamp(), (` + newestPolicyID + `), ` + usableChannels
	itsCards           = `ARRAY(SELECT (token, card, mac) FROM cards WHERE transaction_id = t.id ORDER BY token)`
	itsOneCard         = `ARRAY(SELECT (token, card, mac) FROM cards WHERE token = $1)`
	itsTrail           = `ARRAY(SELECT body FROM audit_entries WHERE transaction_id = t.id ORDER BY id)`
)

// surroundings are what the rules need besides a transaction.
type surroundings struct {
	databaseTime time.Time
	policyID     int64
	channels     []loadedChannel
}

func (s *surroundings) targets() []any { return []any{&s.databaseTime, &s.policyID, &s.channels} }

// maxClockLag is how far the database's clock may be behind the host's and still be believed.
const maxClockLag = time.Minute

// now is the database's time, which all replicas share. Setting that clock back extends no deadline
// by more than maxClockLag.
func (s *surroundings) now() time.Time {
	if earliest := time.Now().Add(-maxClockLag).Truncate(time.Microsecond); s.databaseTime.Before(earliest) {
		return earliest
	}
	return s.databaseTime
}

// A load is the reading of one transaction with its surroundings.
type load struct {
	handle
	// trail, unless nil, receives the text of the transaction's audit entries.
	trail *[]json.RawMessage

	surroundings
	row    rowauth.Row[transactionRow]
	cards  []loadedCard
	absent bool
}

// queueLocked is queueLoad for a transaction and surroundings as they stand once its row's lock is held.
func (s *Service) queueLocked(batch *pgx.Batch, l *load) {
	batch.Queue(`SELECT FROM transactions WHERE id = `+l.idSQL+` FOR NO KEY UPDATE`, l.token).QueryRow(l.scan())
	s.queueLoad(batch, l)
}

func (s *Service) queueLoad(batch *pgx.Batch, l *load) {
	cards := itsCards
	if l.oneCard {
		cards = itsOneCard
	}
	columns := s.transactions.Columns() + `, ` + surroundingColumns + `, ` + cards
	targets := append(append(s.transactions.Targets(&l.row), l.targets()...), &l.cards)
	if l.trail != nil {
		columns, targets = columns+`, `+itsTrail, append(targets, l.trail)
	}
	batch.Queue(`SELECT `+columns+` FROM transactions t WHERE id = `+l.idSQL, l.token).QueryRow(l.scan(targets...))
}

func (l *load) scan(targets ...any) func(pgx.Row) error {
	return func(row pgx.Row) error {
		err := row.Scan(targets...)
		if errors.Is(err, pgx.ErrNoRows) {
			l.absent = true
			return nil // an error would have pgx prepare the whole batch again
		}
		return err
	}
}

// settled returns what a load has read, settled under the policy in force.
func (s *Service) settled(ctx context.Context, db querier, l *load) (*change, error) {
	if l.absent {
		return nil, l.missing
	}
	t, err := s.decodeTransaction(l.row)
	if errors.As(err, new(rowauth.AlteredError)) {
		return nil, alteredTransaction{id: l.row.Unchecked.ID, missing: l.missing}
	} else if err != nil {
		return nil, err
	}
	if t.cards, err = s.decodeCards(t.id, l.cards); err != nil {
		return nil, err
	}
	if l.card && t.card(l.token) == nil || !l.card && t.id != l.token {
		return nil, l.missing
	}
	stored, err := s.policyByID(ctx, db, l.policyID)
	if err != nil {
		return nil, err
	}
	c := &change{transaction: t, now: l.now(), policy: stored.Policy, connected: s.authenticChannels(l.channels), oneCard: l.oneCard}
	c.settle()
	return c, nil
}

// view returns a committed state of a transaction. If it is due to end, to be reminded or to
// escalate, that is saved first.
func (s *Service) view(ctx context.Context, h handle) (*change, error) {
	return s.viewAfter(ctx, new(pgx.Batch), h, nil)
}

// viewAfter is view in the same round trip as batch. It also fills trail, unless that is nil.
func (s *Service) viewAfter(ctx context.Context, batch *pgx.Batch, h handle, trail *[]json.RawMessage) (*change, error) {
	l := &load{handle: h, trail: trail}
	s.queueLoad(batch, l)
	if err := s.db.SendBatch(ctx, batch).Close(); err != nil {
		return nil, err
	}
	c, err := s.settled(ctx, s.db, l)
	if err != nil || len(c.entries) == 0 {
		return c, s.failIfAltered(ctx, err)
	}
	if err := s.settle(ctx, c.id); err != nil {
		return nil, err
	}
	return s.viewAfter(ctx, new(pgx.Batch), h, trail)
}

// isToken keeps strangers' bytes, which Postgres may not accept as text, out of queries.
func isToken(s string) bool {
	return len(s) <= 64 && strings.Trim(s, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// queryable replaces what is no token by one that nothing has.
func queryable(token string) string {
	if !isToken(token) {
		return ""
	}
	return token
}
