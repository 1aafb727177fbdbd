//go:build chaos && linux

package chaos

import (
	"cmp"
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
)

var (
	seed         = flag.Uint64("seed", 1, "decides the stories, and the order, victims and lengths of the faults")
	transactions = flag.Int("transactions", 5000, "how many transactions to run")
	duration     = flag.Duration("duration", 20*time.Minute, "start no transaction after this long")
)

const (
	fewest = 200
	// No story starts while so many are open, or so many taps wait for the bot: the load follows
	// the machine.
	maxOpen, maxTaps = 128, 16
	// settleWithin allows for a killed job to be rescued twice over.
	settleWithin = 3 * time.Minute
	// patience is for any one thing that takes a second or two on an idle machine.
	patience = 2 * time.Minute
)

func TestPromisesHoldUnderFaults(t *testing.T) {
	s := newDeployment(t)
	began := time.Now()
	s.perform(t, nil)
	db := s.connect(t)
	evidence := s.examine(t, db)
	summarise(t, evidence, time.Since(began))

	if !t.Failed() {
		wantPlantsFound(t, evidence)
		wantRewriteFound(t, s, db)
	}
}

// perform runs the stories among the faults and the steps of a script. It returns once every caller is done and
// every fault is healed.
func (s *deployment) perform(t *testing.T, script []fault) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), *duration+settleWithin)
	var people, injector sync.WaitGroup
	defer people.Wait()
	defer cancel()
	for team := range teams {
		for seat := range teamSize {
			people.Go(func() { watch(ctx, s.telegram, team, seat, &s.cast) })
		}
	}
	cues := make(chan int)
	injector.Go(func() {
		dealt, err := s.injectFaults(ctx, rand.New(rand.NewPCG(*seed, 1)), script, cues)
		if err != nil {
			t.Errorf("deal a fault: %v", err)
			cancel()
		}
		t.Logf("faults: %v", dealt)
	})
	started := s.call(ctx, shuffleStories(rand.New(rand.NewPCG(*seed, 0)), *transactions), len(faults)+len(script), cues)
	injector.Wait()
	s.cast.running.Wait()
	if started < fewest {
		t.Errorf("only %d transactions started, and it takes %d to meet every plot: raise -transactions or -duration", started, fewest)
	}
	if t.Failed() {
		t.FailNow()
	}
	s.telegram.Heal()
	s.telegram.wantRefusalsMet(t)
}

// call starts stories until time is up, and cues a fault at even steps between them, at least a round in all.
// Each cue says how many more will follow.
func (s *deployment) call(ctx context.Context, stories []story, round int, cues chan<- int) (started int) {
	defer close(cues)
	end, every := time.Now().Add(*duration), min(max(len(stories), fewest)/(round+2), 50)
	var open atomic.Int64
	room := func() bool { return open.Load() < maxOpen && s.telegram.Unconfirmed() < maxTaps }
	for i, story := range stories {
		if !pause(ctx, 10*time.Millisecond) || !eventually(ctx, time.Until(end), room) || time.Now().After(end) {
			return i
		}
		p := &play{story: story}
		s.cast.add(p)
		open.Add(1)
		s.cast.running.Go(func() {
			defer open.Add(-1)
			p.call(ctx, s)
		})
		if i%every == every-1 && i+every < len(stories) {
			cues <- (len(stories) - 2 - i) / every
		}
	}
	return len(stories)
}

func (s *deployment) connect(t *testing.T) *pgx.Conn {
	t.Helper()
	db, err := pgx.Connect(t.Context(), s.cluster.URL())
	must(t, err)
	t.Cleanup(func() { _ = db.Close(context.Background()) })
	return db
}

// examine applies every check to the stories of a run that is over.
func (s *deployment) examine(t *testing.T, db *pgx.Conn) []storyEvidence {
	t.Helper()
	s.settle(t, db)
	evidence := s.gather(t, db)
	judge(t, evidence)
	s.tapStrays(t, db, evidence)
	out, err := s.run(t.Context(), "audit", "verify")
	if err != nil {
		t.Error(err)
	}
	t.Logf("audit verify: %s", out)
	return evidence
}

// settle waits until no update, job or unsealed entry is left.
func (s *deployment) settle(t *testing.T, db *pgx.Conn) {
	t.Helper()
	var left []string
	if !eventually(t.Context(), settleWithin, func() bool {
		unconfirmed := s.telegram.Unconfirmed()
		left = query(t, db, pgx.RowTo[string], `SELECT DISTINCT kind || ' ' || state FROM river_job WHERE finalized_at IS NULL
			UNION ALL SELECT DISTINCT 'unsealed entries' FROM audit_unsealed`)
		return unconfirmed == 0 && len(left) == 0 || !pause(t.Context(), 200*time.Millisecond)
	}) {
		t.Errorf("not settled after %s: %d updates, and %q", settleWithin, s.telegram.Unconfirmed(), left)
	}
}

// tapStrays presses Approve on each copy that the host never learnt of. That must repair the copy,
// and change nothing else.
func (s *deployment) tapStrays(t *testing.T, db *pgx.Conn, before []storyEvidence) {
	t.Helper()
	strays := 0
	for _, d := range before {
		for _, c := range d.cards {
			if button, _ := c.Button(approve); c.awaitsTap() {
				c.phone.Press(c.Message, button.Data)
				strays++
			}
		}
	}
	t.Logf("stray copies of cards: %d", strays)
	s.settle(t, db)
	after := s.gather(t, db)
	for _, d := range after {
		for i := range d.cards {
			d.cards[i].tapped = true
		}
	}
	if !t.Failed() {
		judge(t, after)
	}
}

// judge reports the first few breaches of each promise.
func judge(t *testing.T, evidence []storyEvidence) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		breaches := 0
		for _, d := range evidence {
			if err := checks[name](d); err != nil {
				if breaches++; breaches <= 5 {
					t.Errorf("%s: %s (%s, %s): %v", name, d.job(), d.name, d.id, err)
				}
			}
		}
		if breaches > 5 {
			t.Errorf("%s: %d breaches in all", name, breaches)
		}
	}
	if err := waitersNotified(evidence); err != nil {
		t.Errorf("waiter: %v", err)
	}
}

func summarise(t *testing.T, evidence []storyEvidence, took time.Duration) {
	t.Helper()
	outcomes, taps, cards := map[client.Outcome]int{}, 0, 0
	for _, d := range evidence {
		outcomes[cmp.Or(d.outcome(), "lost")]++
		taps, cards = taps+len(d.taps), cards+len(d.cards)
	}
	lags := wakeLags(evidence)
	t.Logf("seed %d, %d transactions in %s: %v, %d cards, %d taps", *seed, len(evidence), took.Round(time.Second), outcomes, cards, taps)
	t.Logf("from outcome to caller: median %s, p99 %s, longest %s", lags[len(lags)/2], lags[len(lags)*99/100], lags[len(lags)-1])
}
