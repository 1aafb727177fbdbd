package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/internal/query"
)

var (
	// ErrNoCard means that no card has the token.
	ErrNoCard = errors.New("no such card")

	errNotFound = rules.Refuse("transaction_not_found", "This client has no transaction with that id.")
)

// A lookup says which transaction to load, and what to load with it.
type lookup struct {
	// Either id or card is set. Card is a card's token.
	id, card string
	// oneCard leaves out all other cards. A step for thousands of people has as many, and reading
	// them all to deliver each would take quadratic time.
	oneCard bool
	// account, if set, is identified in the same statement.
	account rules.Account
	// also, if set, adds to the statement. It can refer to the transaction's row as t.
	also func(*query.Builder)
}

func (l lookup) errMissing() error {
	if l.card != "" {
		return ErrNoCard
	}
	return errNotFound
}

func byID(id string) lookup { return lookup{id: id} }

func byCard(token string) lookup { return lookup{card: cmp.Or(token, "none")} }

// A snapshot is a transaction as one statement read it.
type snapshot struct {
	rules.State
	// account is the lookup's, with the person that it is registered to.
	account  rules.Account
	channels []Channel
	// terms is the JSON as it is stored. Only a redaction changes it, so it is not encoded again.
	terms json.RawMessage
	// version is the row's xmin, which every save changes.
	version uint32
	readAt  time.Time
}

// errOutdated means that a transaction has been saved since its snapshot was taken.
var errOutdated = errors.New("the transaction has changed meanwhile")

// load reads a transaction and all that the rules need with it in one statement: a busy host spends its time
// on round trips and statements, more than on the rows in them. With lock, db must be a database transaction,
// and until that ends nobody else can change the transaction or unenroll the lookup's account.
func (s *store) load(ctx context.Context, db querier, l lookup, lock bool) (*snapshot, error) {
	var (
		b    query.Builder
		row  rowauth.Row[transactionRow]
		snap = &snapshot{readAt: time.Now()}
	)
	key := queryable(l.id + l.card)
	token := b.Arg(key)
	where, itsCards := `id = `+token, `transaction_id = t.id ORDER BY token`
	if l.card != "" {
		where = `id = (SELECT transaction_id FROM cards WHERE token = ` + token + `)`
	}
	if l.oneCard {
		itsCards = `token = ` + token
	}
	// The lock has a statement of its own, so that the clock, the policy and the cards are read after any wait for it.
	if lock {
		if _, err := db.Exec(ctx, `SELECT FROM transactions WHERE `+where+` FOR NO KEY UPDATE`, key); err != nil {
			return nil, err
		}
	}
	b.Select(s.transactions.Columns()+`, t.xmin`, append(s.transactions.Targets(&row), &snap.version)...)
	identified := s.cfg.Identities.SelectAccount(&b, l.account, lock)
	cards, world := s.cards.Subquery(&b, itsCards), s.selectWorld(&b, !l.oneCard)
	if l.also != nil {
		l.also(&b)
	}
	switch err := b.Run(ctx, db, `FROM transactions t WHERE `+where); {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, l.errMissing()
	case err != nil:
		return nil, err
	}

	t, err := s.decodeTransaction(row)
	if errors.As(err, new(rowauth.AlteredError)) {
		return nil, alteredTransaction{id: row.Unchecked.ID, missing: l.errMissing()}
	} else if err != nil {
		return nil, err
	}
	if t.Cards, err = decodeCards(t.ID, cards.Authentic()); err != nil {
		return nil, err
	}
	if l.card != "" && t.Card(l.card) == nil || l.card == "" && t.ID != l.id {
		return nil, l.errMissing()
	}
	snap.State, _, err = world.state(ctx, db)
	snap.Transaction, snap.OneCard = t, l.oneCard
	snap.account, snap.channels, snap.terms = identified(), world.channels(), row.Unchecked.Terms
	return snap, err
}

// view returns a committed state of a transaction. If it is due to end, to be reminded or to
// escalate, that is saved first.
func (s *store) view(ctx context.Context, l lookup) (*snapshot, error) {
	snap, err := s.load(ctx, s.db, l, false)
	if err != nil {
		return nil, s.failIfAltered(ctx, err)
	}
	if _, due, err := rules.Apply(snap.State, nil); err == nil && len(due.Entries) == 0 {
		return snap, nil
	}
	if err := s.settle(ctx, snap.ID); err != nil {
		return nil, err
	}
	return s.view(ctx, l)
}

// A worldRow is what the rules need besides a transaction, as a statement reads it.
type worldRow struct {
	store    *store
	time     time.Time
	policyID int64
	channels func() []Channel
}

// selectWorld needs the channels only where cards may be sent, or a link given out.
func (s *store) selectWorld(b *query.Builder, withChannels bool) *worldRow {
	w := &worldRow{store: s, channels: func() []Channel { return nil }}
	b.Select(`clock_timestamp(), (`+newestPolicyID+`)`, &w.time, &w.policyID)
	if withChannels {
		w.channels = s.channels.selectUsable(b)
	}
	return w
}

// state returns a state that has no transaction yet. Its time is the database's, which all replicas
// share. Setting that clock back extends no deadline by more than a minute.
func (w *worldRow) state(ctx context.Context, db querier) (state rules.State, policyHash string, err error) {
	stored, err := w.store.policyByID(ctx, db, w.policyID)
	if err != nil {
		return state, "", err
	}
	state = rules.State{Now: w.time, Policy: stored.Policy, Accounts: map[string][]rules.Account{}, Absences: map[string]time.Time{}}
	if earliest := time.Now().Add(-time.Minute).Truncate(time.Microsecond); state.Now.Before(earliest) {
		state.Now = earliest
	}
	for _, ch := range w.channels() {
		state.Connected = append(state.Connected, ch.Name)
	}
	return state, stored.hash, nil
}

// queryable replaces a text that is not a token by one that matches no row. That keeps strangers' bytes,
// which Postgres may not accept as text, out of queries.
func queryable(token string) string {
	if len(token) > 64 || strings.Trim(token, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return ""
	}
	return token
}
