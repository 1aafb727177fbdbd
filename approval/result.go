package approval

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"assent/approval/client"
	"assent/approval/identity"
)

// A Wait says how long [Service.Result] may hold its reply. The zero value does not wait.
type Wait struct {
	// For is the longest time to wait for the outcome.
	For time.Duration
	// After, if set, ends the wait as soon as the revision is greater.
	After *int
}

// Result returns one of the caller's transactions. A wait that runs out, or that the host's
// shutdown ends, returns the pending result. A waiting caller holds no database connection.
func (s *Service) Result(ctx context.Context, caller identity.Credential, id string, wait Wait) (client.Result, error) {
	changed, stop := s.waiters.subscribe(id) // before the first read, so that no change falls between
	defer stop()
	timeout := time.After(wait.For)
	for {
		r, err := s.result(ctx, caller, id)
		if err != nil {
			return client.Result{}, fmt.Errorf("read result: %w", err)
		}
		if wait.For <= 0 || r.Outcome != client.Pending || wait.After != nil && r.Revision > *wait.After {
			return r, nil
		}
		select {
		case <-changed:
		case <-timeout:
			return r, nil
		case <-s.waiters.released:
			return r, nil
		case <-ctx.Done():
			return client.Result{}, ctx.Err()
		}
	}
}

func (s *Service) result(ctx context.Context, caller identity.Credential, id string) (client.Result, error) {
	var trail []json.RawMessage
	c, err := s.view(ctx, id, &trail)
	if err != nil {
		return client.Result{}, err
	}
	if c.Client != caller.Client {
		return client.Result{}, notFound()
	}
	r := c.result()
	if r.Audit = trail; r.Step != nil {
		r.Step.URL = s.link(c)
	}
	return r, nil
}

func (c *change) result() client.Result {
	r := client.Result{Outcome: c.Outcome, Receipt: c.Receipt, Revision: c.Revision}
	if c.Reason != "" {
		r.Reason = &c.Reason
	}
	switch {
	case c.pending():
		r.Step = c.stepStatus()
	case c.Outcome == client.Confirmed:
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
	for _, person := range status.WaitingFor {
		status.Pushed = status.Pushed || slices.ContainsFunc(c.cardsOf(person), (*card).underway)
		if why := c.failureOf(person); why != "" {
			status.Unreachable = append(status.Unreachable, client.Unreachable{Person: person, Cause: string(why)})
		}
	}
	return status
}
