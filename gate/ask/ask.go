// Package ask puts one request to a host on behalf of a terminal or a script, and follows it to its end.
package ask

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"assent/approval/client"
)

const (
	// outageGrace is how long after the deadline the wait continues while the host is unreachable.
	outageGrace = time.Minute
	// cancelTimeout limits the attempt to cancel, since someone is waiting for the program to exit.
	cancelTimeout = 5 * time.Second
)

// ParseSlots reads arguments of the form slot=value. Its errors repeat no value.
func ParseSlots(args []string) (client.Slots, error) {
	slots := client.Slots{}
	for i, arg := range args {
		name, value, found := strings.Cut(arg, "=")
		if !found || name == "" {
			return nil, fmt.Errorf("argument %d after the action is not slot=value: quote a value that has spaces, and put -- before a command", i+1)
		}
		if _, twice := slots[name]; twice {
			return nil, fmt.Errorf("the slot %q is given twice: keep one", name)
		}
		slots[name] = value
	}
	return slots, nil
}

// An Ending is how a transaction ended.
type Ending struct {
	TransactionID string `json:"transaction_id"`
	client.Result
}

// Decide creates a transaction and waits for its outcome, through any restart of the host. If ctx ends first, it
// cancels the transaction and returns an error, with the outcome if the host gave one. An approval that races with an
// interrupt therefore allows nothing.
func Decide(ctx context.Context, c *client.Client, r client.Request, progress *Printer) (Ending, error) {
	// An interrupt must not lose the id of a transaction that then could not be cancelled.
	created, err := c.Create(context.WithoutCancel(ctx), r)
	if err != nil {
		return Ending{}, err
	}
	progress.asked(created)
	d := Ending{TransactionID: created.TransactionID}
	d.Result, err = wait(ctx, c, created, progress)
	if ctx.Err() != nil {
		d.Result, err = cancel(ctx, c, d.TransactionID)
	} else if err == nil {
		progress.ended(d.Result)
	}
	return d, err
}

// wait gives up only if the host is unreachable after the deadline, so a wrong local clock never shortens the
// approvers' time.
func wait(ctx context.Context, c *client.Client, t client.Confirmation, progress *Printer) (client.Result, error) {
	for {
		bounded, stop := context.WithTimeout(ctx, max(time.Until(t.ExpiresAt), 0)+outageGrace)
		result, err := c.Wait(bounded, t.TransactionID, progress.Pending)
		stop()
		if !errors.Is(err, context.DeadlineExceeded) {
			return result, err
		}
		if result, err = c.Result(ctx, t.TransactionID); err != nil || result.Outcome != client.Pending {
			return result, err
		}
	}
}

func cancel(ctx context.Context, c *client.Client, id string) (client.Result, error) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	result, err := c.Cancel(ctx, id)
	switch {
	case err != nil:
		return result, fmt.Errorf("interrupted; the transaction could not be cancelled, and will expire: %w", err)
	case result.Outcome != client.Failed:
		return result, fmt.Errorf("interrupted; the transaction had already ended as %s", result.Outcome)
	}
	return result, errors.New("interrupted; the transaction is cancelled")
}
