package approval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// Create freezes a request's question and steps, and starts asking. A refused request stores
// nothing. A repeat with the same idempotency key returns the first transaction and sends no card.
// The reply has no QR pictures. The caller needs only its ID and Client, and gets
// [identity.ErrUnauthorized] unless it is live.
func (s *Service) Create(ctx context.Context, caller identity.Credential, r client.Request) (client.Confirmation, error) {
	a := &arrival{caller: caller, request: r}
	if err := s.lanes.pass(ctx, a); err != nil {
		return client.Confirmation{}, fmt.Errorf("create transaction: %w", err)
	}
	return a.reply, nil
}

// An intake is one database transaction that takes in requests made with one credential.
type intake struct {
	caller    identity.Credential
	tx        querier
	now       time.Time
	policyID  int64
	policy    *storedPolicy
	connected []Channel
	pending   int                     // how many the client has
	byKey     map[string]*transaction // its transactions with the requests' idempotency keys

	created []*change
	// closed is set once a request holds locks of its own. A second one could deadlock with
	// another replica, and would leave the first out of its sums.
	closed bool
}

// errNextIntake leaves a request for the next database transaction.
var errNextIntake = errors.New("the request cannot join this intake")

// createTogether answers the first n arrivals, and at least one, in a single commit. A refusal is
// that arrival's alone. An error is every one's.
func (s *Service) createTogether(ctx context.Context, arrivals []*arrival) (n int, err error) {
	in := &intake{caller: arrivals[0].caller, byKey: map[string]*transaction{}}
	read := func(batch *pgx.Batch) {
		s.identities.QueueCredential(batch, in.caller.ID, &in.caller)
		in.queueKeys(batch, arrivals)
		in.queueSurroundings(batch, max(s.maxPending, mostCrowded))
	}
	err = s.transact(ctx, read, func(tx querier, writes *pgx.Batch) (err error) {
		if in.policy, err = s.policyByID(ctx, tx, in.policyID); err != nil {
			return err
		}
		for in.tx = tx; n < len(arrivals) && !in.closed; n++ {
			a := arrivals[n]
			a.reply, a.err = s.admit(ctx, in, a)
			if errors.Is(a.err, errNextIntake) {
				break
			} else if _, refused := errors.AsType[*client.Problem](a.err); a.err != nil && !refused {
				return a.err
			}
		}
		return s.queueInsert(writes, in.created)
	})
	return n, err
}

// queueSurroundings counts the client's pending transactions up to most. The count takes no lock, so
// intakes that overlap can together pass the limit.
func (in *intake) queueSurroundings(batch *pgx.Batch, most int) {
	batch.Queue(`SELECT `+surroundings+`, count(*) FROM (
			SELECT FROM transactions WHERE outcome = 'pending' AND expires_at > now() AND client = $1 LIMIT (SELECT $2::int)) pending`, in.caller.Client, most).
		QueryRow(func(row pgx.Row) error { return row.Scan(&in.now, &in.policyID, &in.connected, &in.pending) })
}

// lockByNames takes a lock on each name, in order, until the database transaction ends.
const lockByNames = `SELECT pg_advisory_xact_lock(hashtextextended(unnest($1::text[]), 0))`

// queueKeys has batch fill byKey. Attempts with one key take turns, so that a retry that overtakes
// its original finds it.
func (in *intake) queueKeys(batch *pgx.Batch, arrivals []*arrival) {
	var keys, locks []string
	for _, a := range arrivals {
		if key := a.request.IdempotencyKey; key != "" && isLabel(key) {
			keys, locks = append(keys, key), append(locks, "key\n"+in.caller.Client+"\n"+key)
		}
	}
	if len(keys) == 0 {
		return
	}
	slices.Sort(locks)
	batch.Queue(lockByNames, locks)
	// The subselects leave Postgres one plan, made once, whatever its statistics say.
	batch.Queue(`SELECT t.* FROM unnest((SELECT $2::text[])) key, LATERAL (
			SELECT `+transactionColumns+`, idempotency_key FROM transactions WHERE client = $1 AND idempotency_key = key OFFSET 0) t`, in.caller.Client, keys).
		Query(func(rows pgx.Rows) error {
			for rows.Next() {
				t := new(transaction)
				if err := rows.Scan(append(t.targets(), &t.idempotencyKey)...); err != nil {
					return err
				}
				in.byKey[t.idempotencyKey] = t
			}
			return rows.Err()
		})
}

// admit adds an arrival's transaction to the intake, unless it is refused or a repeat.
func (s *Service) admit(ctx context.Context, in *intake, a *arrival) (reply client.Confirmation, err error) {
	asker, err := clientOf(in.policy.Policy, in.caller)
	if err != nil {
		return reply, err
	}
	d, err := newDraft(in.policy, asker, a.request)
	if err != nil {
		return reply, err
	}
	key := a.request.IdempotencyKey
	if first, repeated := in.byKey[key]; repeated {
		if !bytes.Equal(first.Fingerprint, d.Fingerprint) {
			return reply, problem("idempotency_key_conflict", "This idempotency_key was used for a different request. Use a new key for each request.")
		}
		return s.confirmation(first, in.connected, a.request.IncludeChannelEntries)
	}
	c, err := s.start(ctx, in, d)
	if err != nil {
		return reply, err
	}
	if reply, err = s.confirmation(c.transaction, in.connected, a.request.IncludeChannelEntries); err != nil {
		return reply, err
	}
	if in.created = append(in.created, c); c.pending() {
		in.pending++
	}
	if key != "" {
		in.byKey[key] = c.transaction
	}
	return reply, nil
}

// start makes a transaction of a draft, and writes nothing.
func (s *Service) start(ctx context.Context, in *intake, d draft) (_ *change, err error) {
	switch {
	case len(usable(in.connected, d.Channels)) == 0 && !slices.Contains(d.Channels, Web):
		return nil, noChannel(d.Channels)
	case s.maxPending > 0 && in.pending >= s.maxPending:
		return nil, problem("rate_limited", "This client has %d transactions pending, the most that the host allows. Wait for some, or cancel them.", s.maxPending)
	}
	if in.closed = d.Offer != nil || len(d.action.Windows()) > 0; in.closed && len(in.created) > 0 {
		return nil, errNextIntake
	}
	if d.Steps, err = s.chain(ctx, in.tx, in.policy.Policy, d); err != nil {
		return nil, err
	}
	grant, err := s.grantFor(ctx, in.tx, d)
	if err != nil {
		return nil, err
	}
	d.Crowding = crowding(in.pending)
	t := &transaction{id: newID(in.now), idempotencyKey: d.request.IdempotencyKey}
	c := &change{transaction: t, now: in.now, policy: in.policy.Policy, connected: in.connected}
	c.begin(d, grant)
	return c, s.complete(ctx, in.tx, c)
}

func noChannel(wanted []string) error {
	return problem("channel_display_failed", "The host is not connected to %s, so nobody can be asked. Its operator has to set TELEGRAM_BOT_TOKEN, or add web to the action's channels.", strings.Join(wanted, " or "))
}

// begin makes a new transaction of a draft that has its steps, given any grant with its key.
func (c *change) begin(d draft, grant *storedGrant) {
	c.terms, c.progress = d.terms, progress{Outcome: client.Pending, Revision: 1}
	c.createdAt, c.expiresAt = c.now, c.now.Add(d.ttl())
	c.record(audit.Entry{
		Event: "created", Actor: c.clientActor(),
		Values: c.Values, Question: c.question(), Binding: c.Binding, Expected: c.Expected, ExpiresAt: c.expiresAt,
		CorrelationID: d.request.CorrelationID, ClientContext: d.request.ClientContext, PolicyHash: c.PolicyHash,
	})
	if !c.useGrant(grant) {
		c.startStep(0)
	}
}
