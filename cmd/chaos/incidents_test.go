//go:build chaos && linux

package chaos

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
)

// TestPromisesHoldThroughIncidents adds redactions, revocations of the keys and rollbacks of the database to the faults.
func TestPromisesHoldThroughIncidents(t *testing.T) {
	o := &operator{deployment: newDeployment(t), t: t}
	began := time.Now()
	o.perform(t, o.script())
	for _, p := range o.cast.all() {
		p.consume(t.Context(), o.caller, p.id, "last")
	}
	db := o.connect(t)
	evidence := o.examine(t, db)
	log := readDeclarations(t, db, o.incidents)
	for _, err := range []error{log.check(), o.tryLeaks(t.Context(), o.leaks, false), o.verifyCheckpoints(t.Context(), o.checkpoints)} {
		if err != nil {
			t.Error(err)
		}
	}
	summarise(t, evidence, time.Since(began))
	o.summariseIncidents(evidence)

	if !t.Failed() {
		o.wantIncidentPlantsFound(db, evidence, log)
	}
}

// An operator runs the host's own commands on a deployment, as the manual says, and keeps what the checks need.
type operator struct {
	*deployment
	t           *testing.T
	standby     *standby // set during the time that the next rollback loses
	checkpoints []checkpoint
	leaks       []leak
	staged      int
}

type scriptStep func(context.Context, injection) error

// script is one round of incidents. The first rollback undoes a redaction, and the second follows a revocation.
func (o *operator) script() []fault {
	named := func(name string, do scriptStep) fault {
		return fault{name, func(b injection, ctx context.Context) error { return do(ctx, b) }}
	}
	return []fault{
		named("redaction, killed", o.redaction(killCommand)),
		named("copy", o.copyDatabase),
		named("redaction, Postgres crashed", o.redaction(crashUnderCommand)),
		named("rollback, replicas up", o.rollback(false)),
		named("revocation", o.revoke),
		named("copy", o.copyDatabase),
		named("redaction, commit's reply lost", o.redaction(nil)),
		named("rollback, replicas down", o.rollback(true)),
	}
}

// An incident is a rollback or a revocation. Each voids what was open.
type incident struct {
	reason client.Reason
	// outage lasts from when the host could no longer commit anything until it served again.
	outage period
	// lost is the time whose commits a rollback lost. It ends where the outage begins.
	lost period
}

func (i incident) String() string {
	return fmt.Sprintf("%s from %s to %s", i.reason, i.outage.from.Format(time.StampMilli), i.outage.to.Format(time.StampMilli))
}

type period struct{ from, to time.Time }

func since(from time.Time) period { return period{from, time.Now()} }

func (p period) has(t time.Time) bool { return p.overlaps(period{t, t}) }

func (p period) overlaps(q period) bool { return p.from.Before(q.to) && q.from.Before(p.to) }

// The plots that an operator stages, so that every incident meets the cases that matter most.
const (
	spentInLostTime   = "spent in lost time"
	deniedInLostTime  = "denied in lost time"
	madeInLostTime    = "made in lost time"
	deniedAndRedacted = "denied and redacted"
	heldOver          = "approval held over an incident"
	approvedTooLate   = "approved during a revocation"
	spentBefore       = "spent before a revocation"
)

// stage starts a story of one step, whose person answers at once or waits for p.mayAnswer. Its caller waits for p.maySpend.
func (o *operator) stage(ctx context.Context, name, answer string, atOnce bool) *play {
	o.staged++
	ending := map[string]client.Outcome{approve: client.Confirmed, deny: client.Declined}[answer]
	p := &play{maySpend: make(chan struct{}), story: story{
		plot:   plot{name: name, chain: oneStep, answers: [teamSize]string{answer}, endings: []client.Outcome{ending}},
		number: *transactions + o.staged, team: o.staged % teams,
	}}
	if !atOnce {
		p.mayAnswer = make(chan struct{})
	}
	o.cast.add(p)
	o.cast.running.Go(func() { p.call(ctx, o.deployment) })
	return p
}

// awaitStaged returns once each play has gone as far as its gates allow.
func (o *operator) awaitStaged(ctx context.Context, plays ...*play) error {
	for _, p := range plays {
		ctx, cancel := context.WithTimeout(ctx, patience)
		_, err := o.telegram.phone(p.team, 0).Wait(ctx, p.isCard)
		arrived := err == nil && eventually(ctx, patience, func() bool {
			w := p.observed()
			return w.id != "" && (p.mayAnswer != nil || len(w.told) > 0)
		})
		if cancel(); !arrived {
			return fmt.Errorf("%s (%s) is stuck: %+v", p.job(), p.name, p.observed())
		}
	}
	return nil
}

// stopReplicas kills them all.
func (o *operator) stopReplicas() error {
	for i := range o.replicas {
		if err := o.replicas[i].kill(); err != nil {
			return err
		}
	}
	return nil
}

// startReplicas gives each a new link, since a start fails if it loses a commit.
func (o *operator) startReplicas(ctx context.Context) error {
	var starts errgroup.Group
	for i := range o.replicas {
		o.replicas[i].link = pgtest.Proxy(o.t, o.cluster.URL())
		starts.Go(func() error { return o.start(ctx, &o.replicas[i]) })
	}
	return starts.Wait()
}

// A checkpoint is a file that an auditor has kept.
type checkpoint struct {
	file string
	lost bool // it was taken in a time that a rollback lost
}

func (o *operator) keepCheckpoint(ctx context.Context) error {
	kept := checkpoint{o.path(fmt.Sprint("checkpoint-", len(o.checkpoints))), o.standby != nil}
	o.checkpoints = append(o.checkpoints, kept)
	return o.save(ctx, kept.file, "audit", "checkpoint")
}

// save keeps what a command prints.
func (o *operator) save(ctx context.Context, file string, args ...string) error {
	out, err := o.run(ctx, args...)
	if err != nil {
		return err
	}
	return os.WriteFile(file, out, 0o600)
}

func (o *operator) verifyCheckpoints(ctx context.Context, kept []checkpoint) error {
	for _, c := range kept {
		switch _, err := o.run(ctx, "audit", "verify", "--checkpoint", c.file); {
		case c.lost && !refused(err, 1, "checkpoint"):
			return fmt.Errorf("%s is from a lost time, and audit verify does not say so (error: %w)", c.file, err)
		case !c.lost && err != nil:
			return err
		}
	}
	return nil
}

func (o *operator) summariseIncidents(evidence []storyEvidence) {
	n, outages := map[string]int{}, map[client.Reason][]time.Duration{}
	for _, d := range evidence {
		for what, is := range map[string]bool{
			"lost": d.lost(), "failed while pending": d.cutShort(), "voided unused": d.voidedUnused(), "redacted": d.redacted,
			"spent in lost time": len(d.spenders) > len(d.events("consumed")),
		} {
			if is {
				n[what]++
			}
		}
	}
	for _, i := range o.incidents {
		outages[i.reason] = append(outages[i.reason], i.outage.to.Sub(i.outage.from).Round(100*time.Millisecond))
	}
	o.t.Logf("transactions that incidents touched: %v", n)
	o.t.Logf("outages: %v; %d checkpoints verified, and %d leaked things refused", outages, len(o.checkpoints), len(o.leaks))
}
