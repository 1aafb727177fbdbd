package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
	"assent/internal/query"
)

// readTimeout bounds each read of a long wait.
const readTimeout = 7 * time.Second

// A Wait says how long [Clients.Result] may delay its reply. The zero value does not wait.
type Wait struct {
	// For is the longest time to wait for the outcome.
	For time.Duration
	// After, if set, ends the wait as soon as the revision is greater.
	After *int
}

// Result returns a transaction of the client that has a credential with this id. Every read gives
// [identity.ErrUnauthorized] unless that is live. A wait that runs out, or that the host's shutdown
// ends, returns the pending result. A waiting client uses no database connection.
func (s *Clients) Result(ctx context.Context, credential, id string, wait Wait) (*client.Result, error) {
	w := s.waiters.subscribe(id, wait.After != nil) // before the first read, so that no change is missed
	defer s.waiters.unsubscribe(id, w)
	timeout := time.After(wait.For)
	for waiting := wait.For > 0 && s.waitGoesOn(ctx, credential, id, wait); waiting; {
		select {
		case <-w.woken:
			if r, err := s.result(ctx, credential, id); err != nil || wait.endsWith(r.Outcome, r.Revision) {
				return r, err
			}
		case <-timeout:
			waiting = false
		case <-s.waiters.released:
			waiting = false
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return s.result(ctx, credential, id)
}

func (w Wait) endsWith(outcome client.Outcome, revision int) bool {
	return outcome != client.Pending || w.After != nil && revision > *w.After
}

// waitGoesOn reads a few columns, and believes them without their MAC: they decide only when the result is
// read. It is false after any error, which reading the result will then meet and explain.
func (s *Clients) waitGoesOn(ctx context.Context, credentialID, id string, wait Wait) bool {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var (
		b        query.Builder
		owner    string
		outcome  client.Outcome
		revision int
	)
	credential := s.cfg.Identities.SelectCredential(&b, credentialID)
	b.Select(`client, outcome, progress->'revision'`, &owner, &outcome, &revision)
	if b.Run(ctx, s.db, `FROM transactions WHERE expires_at > now() AND id = `+b.Arg(queryable(id))) != nil {
		return false
	}
	caller, err := credential()
	return err == nil && caller.Client == owner && !wait.endsWith(outcome, revision)
}

func (s *Clients) result(ctx context.Context, credentialID, id string) (*client.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var (
		credential func() (identity.Credential, error)
		entries    func() []json.RawMessage
	)
	t, err := s.view(ctx, lookup{id: id, also: func(b *query.Builder) {
		credential, entries = s.cfg.Identities.SelectCredential(b, credentialID), audit.SelectTexts(b, `t.id`)
	}})
	if errors.Is(err, errNotFound) {
		return s.missingResult(ctx, credentialID, err)
	} else if err != nil {
		return nil, fmt.Errorf("read result: %w", err)
	}
	if caller, err := credential(); err != nil || t.Client != caller.Client {
		return nil, cmp.Or(err, errNotFound)
	}
	r := t.Result()
	if r.Audit = entries(); r.Step != nil {
		r.Step.URL = s.link(t)
	}
	return &r, nil
}

// missingResult tells a live credential why there is no transaction to read.
func (s *Clients) missingResult(ctx context.Context, credential string, why error) (*client.Result, error) {
	if _, err := s.cfg.Identities.Credential(ctx, credential); err != nil || !isAltered(why) {
		return nil, cmp.Or(err, errNotFound)
	}
	return &client.Result{Outcome: client.Failed, Reason: new(client.Tampered), Audit: []json.RawMessage{}}, nil
}
