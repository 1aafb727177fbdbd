package approval

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// Create freezes a request's question and steps, and starts asking. A refused request stores
// nothing. A repeat with the same idempotency key returns the first transaction and sends no card.
// The reply has no QR pictures. The caller needs only its ID and Client, and gets
// [identity.ErrUnauthorized] unless it is live.
func (s *Service) Create(ctx context.Context, caller identity.Credential, r client.Request) (reply client.Confirmation, err error) {
	lane := s.laneOf(caller)
	err = errAlone
	if !bulky(r) {
		reply, err = lane.passShared(ctx, r)
	}
	if errors.Is(err, errAlone) {
		reply, err = lane.passAlone(ctx, r)
	}
	if err != nil {
		return client.Confirmation{}, fmt.Errorf("create transaction: %w", err)
	}
	return reply, nil
}

// bulky reports whether storing a request, and its words for search, would keep others waiting.
func bulky(r client.Request) bool {
	size := 0
	for _, value := range r.SlotValues {
		size += len(value)
	}
	return size > 2<<10
}

// admit adds a request's transaction to an intake, unless it is refused or a repeat.
func (s *Service) admit(ctx context.Context, in *intake, r client.Request) (reply client.Confirmation, err error) {
	asker, err := clientOf(in.policy.Policy, in.caller)
	if err != nil {
		return reply, err
	}
	d, err := newDraft(in.policy, asker, in.caller.Machine, r)
	if err != nil {
		return reply, err
	}
	if first, repeated := in.byKey[r.IdempotencyKey]; repeated {
		if first == nil || first.Client != in.caller.Client || !bytes.Equal(first.Fingerprint, d.Fingerprint) {
			return reply, problem("idempotency_key_conflict", "This idempotency_key was used for a different request. Use a new key for each request.")
		}
		return s.confirmation(first, in.connected, r.IncludeChannelEntries)
	}
	if err := s.checkRoom(in, d); err != nil {
		return reply, err
	}
	c, err := s.start(ctx, in, d)
	if err != nil {
		return reply, err
	}
	if reply, err = s.confirmation(c.transaction, in.connected, r.IncludeChannelEntries); err != nil {
		return reply, err
	}
	in.created = append(in.created, c)
	if r.IdempotencyKey != "" {
		in.byKey[r.IdempotencyKey] = c.transaction
	}
	return reply, nil
}

// checkRoom refuses a request that could not be shown or is one too many, or sends it on alone.
func (s *Service) checkRoom(in *intake, d draft) error {
	limited := s.maxPending > 0
	switch {
	case slices.Contains(in.contested, d.request.IdempotencyKey):
		return errAlone
	case len(usable(in.connected, d.Channels)) == 0 && !slices.Contains(d.Channels, Web):
		return noChannel(d.Channels)
	case limited && in.pending >= s.maxPending:
		return problem("rate_limited", "This client has %d transactions pending, the most that the host allows. Wait for some, or cancel them.", s.maxPending)
	case !in.shared:
		return nil
	case d.Offer != nil, len(d.action.Windows()) > 0: // it takes locks, and its sums must count each request before it
		return errAlone
	case limited && len(in.created) >= (s.maxPending-in.pending)/maxShared:
		return errAlone
	}
	return nil
}

// start makes a transaction of a draft, and writes nothing.
func (s *Service) start(ctx context.Context, in *intake, d draft) (_ *change, err error) {
	if d.Steps, err = s.chain(ctx, in.tx, in.policy.Policy, d); err != nil {
		return nil, err
	}
	grant, err := s.grantFor(ctx, in.tx, d)
	if err != nil {
		return nil, err
	}
	d.Crowding = crowding(in.pending + len(in.created))
	now := in.now()
	t := &transaction{id: newID(now), idempotencyKey: d.request.IdempotencyKey}
	c := &change{transaction: t, now: now, policy: in.policy.Policy, connected: in.connected}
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
