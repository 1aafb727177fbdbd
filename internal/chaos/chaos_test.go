//go:build chaos && unix

package chaos

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
)

var (
	seed         = flag.Uint64("seed", 1, "decides the stories, and the order, victims and lengths of the faults")
	transactions = flag.Int("transactions", 5000, "how many transactions to run; at least 200")
	limit        = flag.Duration("limit", 15*time.Minute, "the time after which callers count as hung")
)

const (
	callers = 32
	// patience is how long a story holds up the next. It goes on after that, uncounted.
	patience = time.Second
	// settleWithin allows for a killed job to be rescued twice over.
	settleWithin = 3 * time.Minute
)

func TestPromisesHoldUnderFaults(t *testing.T) {
	if *transactions < 200 {
		t.Fatal("-transactions must be at least 200, to meet every plot and every fault")
	}
	s := newSite(t)
	began := time.Now()
	plays := s.perform(t, deal(rand.New(rand.NewPCG(*seed, 0)), *transactions))
	db, err := pgx.Connect(t.Context(), s.cluster.URL())
	must(t, err)
	defer db.Close(t.Context())

	s.settle(t, db)
	dossiers := gather(t, db, s.telegram, plays)
	judge(t, dossiers)
	s.tapStrays(t, db, plays, dossiers)
	out, err := s.verify(t.Context())
	if err != nil {
		t.Errorf("audit verify: %v", err)
	}
	t.Logf("audit verify: %s", out)
	summarise(t, dossiers, time.Since(began))

	if !t.Failed() {
		wantPlantsFound(t, dossiers)
		wantRewriteFound(t, s, db)
	}
}

// perform returns when every caller is done and every fault is healed.
func (s *site) perform(t *testing.T, stories []story) (plays []*play) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), *limit)
	byJob := map[string]*play{}
	for _, story := range stories {
		byJob[story.job] = &play{story: story}
		plays = append(plays, byJob[story.job])
	}
	var people, tormentor sync.WaitGroup
	defer people.Wait()
	defer cancel()
	for team := range teams {
		for seat := range teamSize {
			people.Go(func() { watch(ctx, s.telegram.phone(team, seat), seat, byJob) })
		}
	}
	cues := make(chan struct{})
	tormentor.Go(func() {
		dealt, err := s.torment(ctx, rand.New(rand.NewPCG(*seed, 1)), cues)
		if err != nil {
			t.Errorf("deal a fault: %v", err)
			cancel()
		}
		t.Logf("faults: %v", dealt)
	})
	call(ctx, s.client(t), plays, cues)
	tormentor.Wait()
	return plays
}

// call starts the stories, cues a fault at even steps between them, and waits for them all.
func call(ctx context.Context, c *client.Client, plays []*play, cues chan<- struct{}) {
	var running sync.WaitGroup
	defer running.Wait()
	defer close(cues)
	every := min(len(plays)/(len(faults)+2), 50)
	slots := make(chan struct{}, callers)
	for i, p := range plays {
		slots <- struct{}{}
		free := sync.OnceFunc(func() { <-slots })
		time.AfterFunc(patience, free)
		running.Go(func() {
			defer free()
			p.call(ctx, c)
		})
		if i%every == every-1 && i+every < len(plays) {
			cues <- struct{}{}
		}
	}
}

// settle waits until no update, job or unsealed entry is left.
func (s *site) settle(t *testing.T, db *pgx.Conn) {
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
func (s *site) tapStrays(t *testing.T, db *pgx.Conn, plays []*play, before []dossier) {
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

func (s *site) verify(ctx context.Context) ([]byte, error) {
	return s.command(ctx, s.cluster.URL(), "audit", "verify").CombinedOutput()
}

// judge reports the first few breaches of each promise.
func judge(t *testing.T, dossiers []dossier) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		breaches := 0
		for _, d := range dossiers {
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
}

func summarise(t *testing.T, dossiers []dossier, took time.Duration) {
	t.Helper()
	outcomes, taps, cards := map[client.Outcome]int{}, 0, 0
	var lags []time.Duration
	for _, d := range dossiers {
		outcomes[d.outcome()]++
		taps, cards, lags = taps+len(d.taps), cards+len(d.cards), append(lags, d.wakeLag().Round(time.Millisecond))
	}
	slices.Sort(lags)
	t.Logf("seed %d, %s: outcomes %v, %d cards, %d taps", *seed, took.Round(time.Second), outcomes, cards, taps)
	t.Logf("from outcome to caller: median %s, p99 %s, longest %s", lags[len(lags)/2], lags[len(lags)*99/100], lags[len(lags)-1])
}
