package approval

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// Create freezes a request's question and steps, and starts asking. A refused request stores
// nothing. A repeat with the same idempotency key returns the first transaction and sends no card.
// The reply has no QR pictures.
func (s *Service) Create(ctx context.Context, caller identity.Credential, r client.Request) (reply client.Confirmation, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		c, err := s.create(ctx, tx, caller, r)
		if err == nil {
			reply, err = s.confirmation(c.transaction, c.connected, r.IncludeChannelEntries)
		}
		return err
	})
	if err != nil {
		return client.Confirmation{}, fmt.Errorf("create transaction: %w", err)
	}
	return reply, nil
}

func (s *Service) create(ctx context.Context, tx pgx.Tx, caller identity.Credential, r client.Request) (*change, error) {
	var first transaction
	l := newLoader(newID())
	if key := r.IdempotencyKey; key != "" && isLabel(key) {
		// Attempts with one key take turns, so that a retry that overtakes its original finds it.
		l.Queue(lockByName, strings.Join([]string{"key", caller.Client, key}, "\n"))
		l.row(&first, `WHERE client = $1 AND idempotency_key = $2`, caller.Client, key)
	}
	l.surroundings()
	p, err := s.run(ctx, tx, l)
	if err != nil {
		return nil, err
	}
	asker, err := clientOf(p.Policy, caller)
	if err != nil {
		return nil, err
	}
	d, err := newDraft(p, asker, r)
	if err != nil {
		return nil, err
	}
	c := l.change
	if first.stored() {
		return c, c.repeat(&first, d)
	}
	if err := s.checkRoom(ctx, tx, d, c.connected); err != nil {
		return nil, err
	}
	if d.Steps, err = s.chain(ctx, tx, p.Policy, d); err != nil {
		return nil, err
	}
	grant, err := s.grantFor(ctx, tx, d)
	if err != nil {
		return nil, err
	}
	c.begin(d, grant)
	return c, s.insert(ctx, tx, c, r.IdempotencyKey)
}

// repeat answers a draft with the transaction that already has its idempotency key.
func (c *change) repeat(first *transaction, d draft) error {
	if !bytes.Equal(first.Fingerprint, d.Fingerprint) {
		return problem("idempotency_key_conflict", "This idempotency_key was used for a different request. Use a new key for each request.")
	}
	c.transaction = first
	return nil
}

// lockByName takes a lock on a name until the database transaction ends.
const lockByName = `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`

// checkRoom refuses a request that could not be shown, or is one too many. It takes no lock, so
// requests that arrive together can pass the limit by a few.
func (s *Service) checkRoom(ctx context.Context, tx pgx.Tx, d draft, all []Channel) error {
	if len(usable(all, d.Channels)) == 0 && !slices.Contains(d.Channels, Web) {
		return noChannel(d.Channels)
	}
	if s.maxPending == 0 {
		return nil
	}
	var pending int
	err := tx.QueryRow(ctx, `SELECT count(*) FROM transactions WHERE outcome = 'pending' AND expires_at > now() AND client = $1`, d.Client).Scan(&pending)
	if err == nil && pending >= s.maxPending {
		return problem("rate_limited", "This client has %d transactions pending, the most that the host allows. Wait for some, or cancel them.", s.maxPending)
	}
	return err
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

// insert saves a new transaction. Nobody can be waiting on it yet, so it spares the NOTIFY, which
// makes commits take turns.
func (s *Service) insert(ctx context.Context, tx pgx.Tx, c *change, idempotencyKey string) error {
	if err := s.complete(ctx, tx, c); err != nil {
		return err
	}
	link, waitingFor := s.lookups(c)
	var batch pgx.Batch
	batch.Queue(`INSERT INTO transactions (id, client, action, requester, idempotency_key, created_at, expires_at, terms, progress, outcome, link_hash, waiting_for, ended_at, wake_at)
		VALUES ($1, $2, $3, $4, nullif($5, ''), $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		c.id, c.Client, c.Action, c.Requester, idempotencyKey, c.createdAt, c.expiresAt, c.terms, c.progress, c.Outcome, link, waitingFor,
		orNull(c.EndedAt), orNull(c.wakeAt()))
	return s.saveEffects(ctx, tx, c, &batch)
}

func (s *Service) confirmation(t *transaction, all []Channel, everyChannel bool) (client.Confirmation, error) {
	entries := s.entries(t, all)
	if len(entries) == 0 {
		return client.Confirmation{}, noChannel(t.Channels)
	}
	deadline := t.expiresAt.UTC()
	reply := client.Confirmation{TransactionID: t.id, ExpiresAt: deadline, ResponseValidUntil: deadline, ChannelEntry: entries[0], Question: t.question()}
	if everyChannel {
		reply.ChannelEntries = entries
	}
	return reply, nil
}

// entries returns the current step's link in each channel that the transaction can use, the web last.
func (s *Service) entries(t *transaction, all []Channel) []client.ChannelEntry {
	var entries []client.ChannelEntry
	for _, ch := range usable(all, t.Channels) {
		if ch.Name == Email {
			continue
		}
		entries = append(entries, client.ChannelEntry{
			Kind: "deep_link", ChannelType: &ch.Name, DisplayName: &ch.DisplayName,
			URL: ch.LinkPrefix + s.linkToken(t), ValidUntil: t.expiresAt.UTC(),
		})
	}
	if slices.Contains(t.Channels, Web) {
		entries = append(entries, client.ChannelEntry{Kind: "page_url", URL: s.issuer + InboxLinkPath + s.linkToken(t), ValidUntil: t.expiresAt.UTC()})
	}
	return entries
}
