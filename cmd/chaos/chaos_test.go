//go:build chaos && linux

package chaos

import (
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
)

func TestPromisesHoldUnderFaults(t *testing.T) {
	s := newDeployment(t)
	began := time.Now()
	plays := s.perform(t, shuffleStories(rand.New(rand.NewPCG(*seed, 0)), *transactions))
	if len(plays) < fewest {
		t.Fatalf("only %d transactions started, and it takes %d to meet every plot: raise -transactions or -duration", len(plays), fewest)
	}
	db, err := pgx.Connect(t.Context(), s.cluster.URL())
	must(t, err)
	defer db.Close(t.Context())

	s.settle(t, db)
	evidence := gather(t, db, s.telegram, plays)
	judge(t, evidence)
	s.tapStrays(t, db, plays, evidence)
	out, err := s.verify(t.Context())
	if err != nil {
		t.Errorf("audit verify: %v", err)
	}
	t.Logf("audit verify: %s", out)
	summarise(t, evidence, time.Since(began))

	if !t.Failed() {
		wantPlantsFound(t, evidence)
		wantRewriteFound(t, s, db)
	}
}

// perform returns the stories that it started, once every caller is done and every fault is healed.
func (s *deployment) perform(t *testing.T, stories []story) (plays []*play) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), *duration+settleWithin)
	byJob := map[string]*play{}
	for _, story := range stories {
		byJob[story.job] = &play{story: story}
		plays = append(plays, byJob[story.job])
	}
	var people, injector sync.WaitGroup
	defer people.Wait()
	defer cancel()
	for team := range teams {
		for seat := range teamSize {
			people.Go(func() { watch(ctx, s.telegram, team, seat, byJob) })
		}
	}
	cues := make(chan struct{})
	injector.Go(func() {
		dealt, err := s.injectFaults(ctx, rand.New(rand.NewPCG(*seed, 1)), cues)
		if err != nil {
			t.Errorf("deal a fault: %v", err)
			cancel()
		}
		t.Logf("faults: %v", dealt)
	})
	plays = s.call(ctx, s.client(t), plays, cues)
	injector.Wait()
	s.telegram.Heal()
	s.telegram.wantRefusalsMet(t)
	return plays
}

// call starts stories until time is up, cues a fault at even steps between them, and waits for them.
func (s *deployment) call(ctx context.Context, c *client.Client, plays []*play, cues chan<- struct{}) (started []*play) {
	var running sync.WaitGroup
	defer running.Wait()
	defer close(cues)
	end, every := time.Now().Add(*duration), min(max(len(plays), fewest)/(len(faults)+2), 50)
	var open atomic.Int64
	room := func() bool { return open.Load() < maxOpen && s.telegram.Unconfirmed() < maxTaps }
	for i, p := range plays {
		if !pause(ctx, 10*time.Millisecond) || !eventually(ctx, time.Until(end), room) || time.Now().After(end) {
			return plays[:i]
		}
		open.Add(1)
		running.Go(func() {
			defer open.Add(-1)
			p.call(ctx, c)
		})
		if i%every == every-1 && i+every < len(plays) {
			cues <- struct{}{}
		}
	}
	return plays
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
func (s *deployment) tapStrays(t *testing.T, db *pgx.Conn, plays []*play, before []storyEvidence) {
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
	after := gather(t, db, s.telegram, plays)
	for _, d := range after {
		for i := range d.cards {
			d.cards[i].tapped = true
		}
	}
	if !t.Failed() {
		judge(t, after)
	}
}

func (s *deployment) verify(ctx context.Context) ([]byte, error) {
	return s.command(ctx, s.cluster.URL(), "audit", "verify").CombinedOutput()
}

// judge reports the first few breaches of each promise.
func judge(t *testing.T, evidence []storyEvidence) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		breaches := 0
		for _, d := range evidence {
			if err := checks[name](d); err != nil {
				if breaches++; breaches <= 5 {
					t.Errorf("%s: %s (%s, %s): %v", name, d.job, d.name, d.id, err)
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
		outcomes[d.outcome()]++
		taps, cards = taps+len(d.taps), cards+len(d.cards)
	}
	lags := wakeLags(evidence)
	t.Logf("seed %d, %d transactions in %s: %v, %d cards, %d taps", *seed, len(evidence), took.Round(time.Second), outcomes, cards, taps)
	t.Logf("from outcome to caller: median %s, p99 %s, longest %s", lags[len(lags)/2], lags[len(lags)*99/100], lags[len(lags)-1])
}
