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

// inTime returns a verdict before timeout, because an agent may run the call of a hook that it has had to kill.
// It leaves the question open, for a repeat of the call to go on with.
func inTime(ctx context.Context, timeout time.Duration, typed bool, decide func(context.Context) gate.Verdict) (gate.Verdict, error) {
	margin := min(timeout/5, time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout-margin, gate.ErrCutOff)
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
		if v.Decision != gate.Refused || !errors.Is(context.Cause(ctx), gate.ErrCutOff) {
			return v, nil
		}
	case <-time.After(timeout - margin/2): // creating a transaction ignores ctx, and the host may be slow
	}
	if typed {
		return gate.Verdict{Decision: gate.Refused, Reason: stillOpen + repeatTyped}, nil
	}
	return gate.Verdict{Decision: gate.Refused, Reason: stillOpen + repeatCall}, nil
}
