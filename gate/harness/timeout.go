package harness

import (
	"context"
	"errors"
	"time"

	"assent/gate"
)

const (
	stillOpen   = "Nobody has answered in Assent yet, and this hook may not wait any longer, so nothing ran. The question stays open. "
	repeatCall  = "Nothing is wrong: repeat exactly the same call, and it will go on waiting. Do not try another way to the same end."
	repeatTyped = "Enter the same command again to go on waiting."
)

// A schedule has a hook answer before its timeout, because an agent may run the call of a hook that it has had to kill.
// It leaves the question open, for a repeat of the call to go on with.
type schedule struct {
	// waitUntil ends the wait for people. An approval from just before then has until cutOff to be consumed.
	// At giveUp the hook answers without the gate: creating a transaction ignores its context, and the host may be slow.
	waitUntil, cutOff, giveUp time.Time
	typed                     bool
}

func newSchedule(started time.Time, timeout time.Duration, typed bool) schedule {
	end, margin := started.Add(timeout), min(timeout/5, time.Minute)
	return schedule{end.Add(-margin), end.Add(-margin / 2), end.Add(-margin / 3), typed}
}

// run returns decide's verdict, or a refusal if that does not come in time.
func (s schedule) run(ctx context.Context, decide func(context.Context) gate.Verdict) (gate.Verdict, error) {
	ctx, cancel := context.WithDeadlineCause(ctx, s.cutOff, gate.ErrCutOff)
	defer cancel()
	decided, panicked := make(chan gate.Verdict, 1), make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				panicked <- errors.New(crashed(cause))
			}
		}()
		decided <- decide(ctx)
	}()
	select {
	case err := <-panicked:
		return gate.Verdict{}, err
	case v := <-decided:
		return s.explained(v), nil
	case <-time.After(time.Until(s.giveUp)):
		return s.explained(gate.Verdict{}), nil
	}
}

// explained gives a refusal that comes once the wait has ended the advice to repeat the call.
func (s schedule) explained(v gate.Verdict) gate.Verdict {
	switch v = explained(v); {
	case v.Decision != gate.Refused || time.Now().Before(s.waitUntil):
		return v
	case s.typed:
		return gate.Verdict{Decision: gate.Refused, Reason: stillOpen + repeatTyped + v.Away, Away: v.Away}
	}
	return gate.Verdict{Decision: gate.Refused, Reason: stillOpen + repeatCall + v.Away, Away: v.Away}
}
