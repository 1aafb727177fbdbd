package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
)

// A Wait says how long [Service.Result] may hold its reply. The zero value does not wait.
type Wait struct {
	// For is the longest time to wait for the outcome.
	For time.Duration
	// After, if set, ends the wait as soon as the revision is greater.
	After *int
}

// Result returns a transaction of the client that has a credential with this id. Every read gives
// [identity.ErrUnauthorized] unless that is live. A wait that runs out, or that the host's shutdown
// ends, returns the pending result. A waiting caller holds no database connection.
func (s *Service) Result(ctx context.Context, credential, id string, wait Wait) (*client.Result, error) {
	// The frames from here up are kept small, which is why the result is a pointer: the collector
	// then halves a waiting caller's stack. make bench shows the difference.
	w := s.waiters.subscribe(id, wait.After != nil) // before the first read, so that no change falls between
	defer s.waiters.unsubscribe(id, w)
	timeout := time.After(wait.length())
	r, err := s.result(ctx, credential, id)
	for waiting := wait.For > 0; waiting && err == nil && !wait.endsWith(r); {
		select {
		case <-w.woken:
		case <-timeout:
			waiting = false
		case <-s.waiters.released:
			return r, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if w.outdated.Swap(false) {
			r, err = s.result(ctx, credential, id)
		}
	}
	return r, err
}

// length ends a long wait on a tick, up to a quarter of a second early. Polls that are renewed
// together cost far less than ones that each wake the process.
func (w Wait) length() time.Duration {
	if w.For < 10*time.Second {
		return w.For
	}
	return time.Until(time.Now().Add(w.For).Truncate(250 * time.Millisecond))
}

func (w Wait) endsWith(r *client.Result) bool {
	return r.Outcome != client.Pending || w.After != nil && r.Revision > *w.After
}

func (s *Service) result(ctx context.Context, credential, id string) (*client.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var (
		batch pgx.Batch
		trail []json.RawMessage
	)
	checked := s.identities.QueueCredential(&batch, credential)
	c, err := s.viewAfter(ctx, &batch, byID(id), &trail)
	if err != nil && !errors.Is(err, errNotFound) {
		return nil, fmt.Errorf("read result: %w", err)
	}
	altered := isAltered(err)
	caller, err := checked()
	if err != nil {
		return nil, err
	}
	if altered {
		return alteredResult(), nil
	}
	if c == nil || c.Client != caller.Client {
		return nil, errNotFound
	}
	r := c.result()
	r.Audit = trail
	if r.Step != nil {
		r.Step.URL = s.link(c)
	}
	return &r, nil
}

func (c *change) result() client.Result {
	if c.Voided { // many callers read nothing but the outcome
		return client.Result{Outcome: client.Failed, Reason: new(client.Restored), Revision: c.Revision}
	}
	r := client.Result{Outcome: c.Outcome, Receipt: c.Receipt, Revision: c.Revision}
	if c.Reason != "" {
		r.Reason = &c.Reason
	}
	switch {
	case c.pending():
		r.Step = c.stepStatus()
	case c.Outcome == client.Confirmed:
		r.Unusable = c.stale() || !c.ConsumedAt.IsZero()
		if name, ok := c.matchedType(c.Approvals[0].By); ok {
			r.MatchedType = &name
		}
	case c.Denial != nil && c.Denial.Note != "":
		r.Note = &c.Denial.Note
	}
	return r
}

func (c *change) stepStatus() *client.Step {
	status := &client.Step{Index: c.Step + 1, Count: len(c.Steps), Name: c.step().Name, WaitingFor: append([]string{}, c.candidates(c.Step)...)}
	status.Pushed = c.step().Anyone && c.findCard((*card).underway) != nil
	cards := c.cardsByPerson()
	for _, person := range status.WaitingFor {
		status.Pushed = status.Pushed || slices.ContainsFunc(cards[person], (*card).underway)
		if why := c.failureOf(person, cards[person]); why != "" {
			status.Unreachable = append(status.Unreachable, client.Unreachable{Person: person, Cause: string(why)})
		}
	}
	return status
}
