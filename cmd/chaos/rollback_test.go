//go:build chaos && linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"assent/approval/client"
	"assent/messenger/telegram/telegramsim"
)

// A standby is a copy of Postgres's files that gets no further commits. Failing over to it rolls the database back.
type standby struct {
	copied time.Time
	// The copy has two approvals that can be used, a pending request, and a transaction that is not redacted.
	spent, held, denied, toRedact *play
	deniedCard                    telegramsim.Message // with its buttons
}

// copyDatabase begins the time that the next rollback loses, and has an approval spent, a request denied and another made in it.
func (o *operator) copyDatabase(ctx context.Context, _ injection) (err error) {
	c := &standby{
		spent: o.stage(ctx, spentInLostTime, approve, true), held: o.stage(ctx, heldOver, approve, true), denied: o.stage(ctx, deniedInLostTime, deny, false),
	}
	if c.toRedact, err = o.nextToRedact(ctx); err != nil {
		return err
	}
	if err := o.awaitStaged(ctx, c.spent, c.held, c.denied); err != nil {
		return err
	}
	if c.deniedCard, err = o.telegram.phone(c.denied.team, 0).Wait(ctx, c.denied.isCard); err != nil {
		return err
	}
	c.copied, o.standby = time.Now(), c
	if err := o.crashPostgres(); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "cp", "-a", o.path("pg/postgres"), o.path("standby")).CombinedOutput(); err != nil {
		return fmt.Errorf("copy Postgres's files: %w: %s", err, out)
	}
	if err := o.startPostgres(ctx); err != nil {
		return err
	}
	close(c.spent.maySpend)
	close(c.denied.maySpend)
	close(c.denied.mayAnswer)
	made := o.stage(ctx, madeInLostTime, approve, true)
	close(made.maySpend)
	return awaitFinished(ctx, c.spent, c.denied, made)
}

func awaitFinished(ctx context.Context, plays ...*play) error {
	for _, p := range plays {
		if !eventually(ctx, patience, func() bool { return !p.observed().finished.IsZero() }) {
			return fmt.Errorf("the caller of %s (%s) has not finished: %+v", p.job(), p.name, p.observed())
		}
	}
	return nil
}

// rollback fails over to the standby. Nobody tells the replicas, which run through it or are restarted.
func (o *operator) rollback(restart bool) scriptStep {
	return func(ctx context.Context, _ injection) error {
		c := o.standby
		if err := o.loseDatabase(restart); err != nil {
			return err
		}
		stopped := time.Now()
		o.tryAgain(ctx, c)
		err := o.startPostgres(ctx)
		if restart && err == nil {
			err = o.startReplicas(ctx)
		}
		if err != nil {
			return err
		}
		if !eventually(ctx, patience, func() bool { return o.replicas[0].ready() && o.replicas[1].ready() && o.replicas[2].ready() }) {
			return errors.New("the replicas do not serve again")
		}
		o.incidents, o.standby = append(o.incidents, incident{client.Restored, since(stopped), period{c.copied, stopped}}), nil
		return o.awaitRedactions(ctx)
	}
}

// loseDatabase first waits for the creations under way. One that was repeated after it would make a second
// transaction of its story.
func (o *operator) loseDatabase(stopReplicas bool) error {
	o.creating.Lock()
	defer o.creating.Unlock()
	if stopReplicas {
		if err := o.stopReplicas(); err != nil {
			return err
		}
	}
	return errors.Join(o.crashPostgres(), os.RemoveAll(o.path("pg/postgres")), os.Rename(o.path("standby"), o.path("pg/postgres")))
}

// tryAgain has requests waiting for the moment that Postgres is back: a new key for each approval that was spent in the
// lost time, and Approve on the card that was denied in it.
func (o *operator) tryAgain(ctx context.Context, c *standby) {
	close(c.held.maySpend)
	for _, p := range o.cast.all() {
		w := p.observed()
		if len(w.spenders) > 0 && w.spenders[0].during.to.After(c.copied) {
			o.cast.running.Go(func() { p.consume(ctx, o.caller, w.id, "again") })
		}
	}
	button, _ := c.deniedCard.Button(approve)
	o.telegram.phone(c.denied.team, 0).Press(c.deniedCard, button.Data)
}
