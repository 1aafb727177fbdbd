package approval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/approval/rowauth"
	"assent/approval/rules"
	"assent/internal/query"
)

// Create fixes a request's question and steps, and starts asking. A refused request stores
// nothing. A repeat with the same idempotency key returns the first transaction and sends no card.
// The reply has no QR pictures. The caller needs only its ID and Client, and gets
// [identity.ErrUnauthorized] unless it is live.
func (s *Clients) Create(ctx context.Context, caller identity.Credential, r client.Request) (reply client.Confirmation, err error) {
	places := s.creating.placesOf(caller.ID)
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		if reply, err = s.create(ctx, caller, r); r.IdempotencyKey != "" && mayHaveRaced(err) {
			reply, err = s.create(ctx, caller, r)
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return client.Confirmation{}, fmt.Errorf("create transaction: %w", err)
	}
	return reply, nil
}

// mayHaveRaced reports whether a request may have failed because its own repeat was created meanwhile,
// and so has taken its key or added to its sums. Another attempt then finds that transaction.
func mayHaveRaced(err error) bool {
	refusal, refused := errors.AsType[*client.Problem](err)
	return errors.Is(err, errOutdated) || refused && refusal.Code == "chain_unsatisfiable"
}

// A creationLimit lets each credential use only a few connections at a time, so that a noisy client cannot
// take the whole pool. It is never emptied: its keys come from the host's own tokens.
type creationLimit struct{ byCredential sync.Map }

func (l *creationLimit) placesOf(credential string) chan struct{} {
	const connections = 8 // half of the default pool
	places, _ := l.byCredential.LoadOrStore(credential, make(chan struct{}, connections))
	return places.(chan struct{})
}

func (s *Clients) create(ctx context.Context, caller identity.Credential, r client.Request) (reply client.Confirmation, err error) {
	c, err := s.readForCreation(ctx, caller, r.IdempotencyKey)
	if err != nil {
		return reply, err
	}
	asker, err := clientOf(c.Policy, c.caller)
	if err != nil {
		return reply, err
	}
	d, err := rules.NewDraft(c.Policy, asker, c.caller.Machine, r)
	switch {
	case err != nil:
		return reply, err
	case len(c.sameKey) > 0:
		return s.repeated(c, d, r)
	case len(usable(c.channels, d.Channels)) == 0 && !slices.Contains(d.Channels, rules.Web):
		return reply, errNoChannel(d.Channels)
	case s.cfg.MaxPending > 0 && c.pending >= s.cfg.MaxPending:
		return reply, rules.Refuse("rate_limited", "This client has %d transactions pending, the most that the host allows. Wait for some, or cancel them.", s.cfg.MaxPending)
	}
	d.PolicyHash, d.Crowding, d.Generation = c.policyHash, crowding(c.pending), s.cfg.Keys.Generation()
	u, err := s.startAndSave(ctx, c.State, d)
	if err != nil {
		return reply, err
	}
	return s.confirmation(&u.Transaction, c.channels, r.IncludeChannelEntries)
}

// startAndSave begins a database transaction only where one statement will not do: to keep the locks
// that sums, grants and absences take, or to add jobs.
func (s *Clients) startAndSave(ctx context.Context, state rules.State, d rules.Draft) (u update, err error) {
	locks := len(d.Windows()) > 0 || d.Offer != nil || state.Policy.MaxAway() > 0
	if !locks {
		if u, err = s.start(ctx, s.db, state, d); err != nil {
			return u, err
		} else if len(u.Draw)+len(u.Notify) == 0 {
			return u, s.write(ctx, s.db, nil, u)
		}
	}
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
		if locks {
			if u, err = s.start(ctx, tx, state, d); err != nil {
				return err
			}
		}
		return s.save(ctx, tx, nil, u)
	})
	return u, err
}

// A creation is what is read before a transaction is created.
type creation struct {
	rules.State
	policyHash string
	channels   []Channel
	caller     identity.Credential
	// pending counts the client's pending transactions, as far as the count matters. It takes no lock,
	// so requests that overlap can pass the limit by a few.
	pending int
	// sameKey has the client's transaction with the request's idempotency key, if there is one.
	sameKey []rowauth.Row[transactionRow]
}

func (s *Clients) readForCreation(ctx context.Context, caller identity.Credential, key string) (c creation, err error) {
	var b query.Builder
	sameKey := new(rowauth.Subquery[transactionRow])
	if key != "" && rules.IsLabel(key) {
		sameKey = s.transactions.Subquery(&b, `client = `+b.Arg(caller.Client)+` AND idempotency_key = `+b.Arg(key))
	}
	credential, world := s.cfg.Identities.SelectCredential(&b, caller.ID), s.selectWorld(&b, true)
	b.Select(`(SELECT count(*) FROM (SELECT FROM transactions WHERE outcome = 'pending' AND expires_at > now()
		AND client = `+b.Arg(caller.Client)+fmt.Sprint(` LIMIT `, max(s.cfg.MaxPending, mostCrowded))+`) pending)`, &c.pending)
	if err := b.Run(ctx, s.db, ""); err != nil {
		return c, err
	}
	if c.caller, err = credential(); err != nil || c.caller.Client != caller.Client {
		return c, identity.ErrUnauthorized
	}
	c.channels, c.sameKey = world.channels(), sameKey.Unchecked
	c.State, c.policyHash, err = world.state(ctx, s.db)
	return c, err
}

func (s *Clients) repeated(c creation, d rules.Draft, r client.Request) (client.Confirmation, error) {
	first, err := s.decodeTransaction(c.sameKey[0])
	if err != nil && !errors.As(err, new(rowauth.AlteredError)) {
		return client.Confirmation{}, err
	}
	if err != nil || first.Client != c.caller.Client || !bytes.Equal(first.Fingerprint, d.Fingerprint) {
		return client.Confirmation{}, rules.Refuse("idempotency_key_conflict", "This idempotency_key was used for a different request. Use a new key for each request.")
	}
	return s.confirmation(&first, c.channels, r.IncludeChannelEntries)
}

// start makes a transaction of a draft, and writes nothing.
func (s *Clients) start(ctx context.Context, tx querier, state rules.State, d rules.Draft) (update, error) {
	earlier, counted, err := s.earlierSums(ctx, tx, d)
	if err != nil {
		return update{}, err
	}
	if err := s.withAccounts(ctx, tx, state, func() error { return d.Plan(state, earlier) }); err != nil {
		return update{}, err
	}
	if d.ByPolicy && counted >= maxSummed {
		return update{}, rules.Refuse("rate_limited", "This requester has %d requests in the period of a sum, the most that the policy confirms by itself. Ask for more at a time.", maxSummed)
	}
	grant, err := s.grantFor(ctx, tx, d)
	if err != nil {
		return update{}, err
	}
	return s.apply(ctx, tx, state, func(state rules.State) (rules.State, rules.Effects, error) { return rules.Start(state, d, grant) })
}

// maxSummed bounds the rows that a sum reads, where no person's answer slows their growth.
const maxSummed = 5000

// earlierSums adds up what the requester has pending or had confirmed, for each of the action's
// `over` tests. It keeps a lock until tx ends, so that requests made together see each other.
// Requests with no requester are added up by client.
func (s *Clients) earlierSums(ctx context.Context, tx querier, d rules.Draft) (sums map[policy.Window]decimal.Decimal, counted int, err error) {
	windows := d.Windows()
	if len(windows) == 0 {
		return nil, 0, nil
	}
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "sum\n"+d.Action+"\n"+d.Requester); err != nil {
		return nil, 0, err
	}
	sums = map[policy.Window]decimal.Decimal{}
	for _, w := range windows {
		earlier, err := s.selectTransactions(ctx, tx, `requester = $1 AND action = $2 AND ($1 <> '' OR client = $3)
			AND (outcome = 'pending' AND expires_at > now() OR outcome = 'confirmed' AND ended_at > now() - $4::interval)`,
			d.Requester, d.Action, d.Client, w.Over)
		if err != nil {
			return nil, 0, fmt.Errorf("add up earlier requests: %w", err)
		}
		sums[w], counted = sumOf(earlier, w.Slot), max(counted, len(earlier))
	}
	return sums, counted, nil
}

func sumOf(transactions []rules.Transaction, slot string) (sum decimal.Decimal) {
	for _, t := range transactions {
		sum = sum.Add(rules.Amount(t.CurrentValues()[slot]))
	}
	return sum
}

func (s *Clients) confirmation(t *rules.Transaction, all []Channel, everyChannel bool) (client.Confirmation, error) {
	entries := s.links(t, all)
	if len(entries) == 0 {
		return client.Confirmation{}, errNoChannel(t.Channels)
	}
	deadline := t.ExpiresAt.UTC()
	reply := client.Confirmation{TransactionID: t.ID, ExpiresAt: deadline, ResponseValidUntil: deadline, ChannelEntry: entries[0], Question: t.Question()}
	if everyChannel {
		reply.ChannelEntries = entries
	}
	return reply, nil
}

func errNoChannel(wanted []string) error {
	return rules.Refuse("channel_display_failed", "The host is not connected to %s, so nobody can be asked. Its operator has to set up a messenger, as with TELEGRAM_BOT_TOKEN, or add web to the action's channels.", strings.Join(wanted, " or "))
}
