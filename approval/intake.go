package approval

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rowauth"
)

// An intake is one database transaction that takes in requests made with one credential.
type intake struct {
	caller identity.Credential
	// shared is set if it may hold several. It then waits for no lock, and gives errAlone to a request
	// that needs one, or that could take the client past its limit.
	shared bool

	surroundings
	tx        querier
	policy    *storedPolicy
	connected []Channel
	pending   int                     // how many the client had as the intake began
	byKey     map[string]*transaction // its transactions with the requests' idempotency keys
	contested []string                // the keys that another intake holds

	keyed   []rowauth.Row[transactionRow] // what byKey is decoded from
	created []*change
}

var errAlone = errors.New("the request needs an intake of its own")

// takeIn answers arrivals in a single commit. A refusal is that arrival's alone. An error is every one's.
func (s *Service) takeIn(ctx context.Context, in *intake, arrivals []*arrival) error {
	var credential func() (identity.Credential, error)
	read := func(batch *pgx.Batch) {
		credential = s.identities.QueueCredential(batch, in.caller.ID)
		s.queueKeys(batch, in, arrivals)
		in.queueSurroundings(batch, max(s.maxPending, mostCrowded))
	}
	return s.transact(ctx, read, func(tx querier, writes *pgx.Batch) error {
		live, err := credential()
		if err != nil || live.Client != in.caller.Client {
			return identity.ErrUnauthorized
		}
		in.caller, in.tx, in.connected = live, tx, s.authenticChannels(in.channels)
		if err := s.decodeKeyed(in); err != nil {
			return err
		}
		if in.policy, err = s.policyByID(ctx, tx, in.policyID); err != nil {
			return err
		}
		for _, a := range arrivals {
			a.reply, a.err = s.admit(ctx, in, a.request)
			if _, refused := errors.AsType[*client.Problem](a.err); a.err != nil && !refused && !errors.Is(a.err, errAlone) {
				return a.err
			}
		}
		return s.queueInsert(writes, in.created)
	})
}

// queueSurroundings counts the client's pending transactions up to most. The count takes no lock, so
// intakes that overlap can pass the limit by what they hold.
func (in *intake) queueSurroundings(batch *pgx.Batch, most int) {
	batch.Queue(`SELECT `+surroundingColumns+`, count(*) FROM (
			SELECT FROM transactions WHERE outcome = 'pending' AND expires_at > now() AND client = $1 LIMIT (SELECT $2::int)) pending`, in.caller.Client, most).
		QueryRow(func(row pgx.Row) error { return row.Scan(append(in.targets(), &in.pending)...) })
}

// lockByName takes a lock on a name until the database transaction ends.
const lockByName = `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`

// queueKeys has batch fill keyed. Attempts with one key take turns, so that a retry that overtakes
// its original finds it.
func (s *Service) queueKeys(batch *pgx.Batch, in *intake, arrivals []*arrival) {
	var keys []string
	for _, a := range arrivals {
		if key := a.request.IdempotencyKey; key != "" && isLabel(key) {
			keys = append(keys, key)
		}
	}
	switch lockPrefix := "key\n" + in.caller.Client + "\n"; {
	case len(keys) == 0:
		return
	case in.shared:
		batch.Queue(`SELECT ARRAY(SELECT key FROM unnest($2::text[]) key WHERE NOT pg_try_advisory_xact_lock(hashtextextended($1 || key, 0)))`, lockPrefix, keys).
			QueryRow(func(row pgx.Row) error { return row.Scan(&in.contested) })
	default:
		batch.Queue(lockByName, lockPrefix+keys[0])
	}
	// The subselects leave Postgres one plan, made once, whatever its statistics say.
	batch.Queue(`SELECT t.* FROM unnest((SELECT $2::text[])) key, LATERAL (`+s.transactions.Query(`client = $1 AND idempotency_key = key OFFSET 0`)+`) t`,
		in.caller.Client, keys).Query(func(rows pgx.Rows) (err error) {
		in.keyed, err = pgx.CollectRows(rows, s.transactions.Scan)
		return err
	})
}

// decodeKeyed fills byKey, with nil for a transaction that was altered.
func (s *Service) decodeKeyed(in *intake) error {
	in.byKey = map[string]*transaction{}
	for _, row := range in.keyed {
		t, err := s.decodeTransaction(row)
		if err != nil && !errors.As(err, new(rowauth.AlteredError)) {
			return err
		}
		in.byKey[string(row.Unchecked.IdempotencyKey)] = t
	}
	return nil
}
