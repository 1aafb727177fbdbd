package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"assent/approval/client"
	"assent/messenger/telegram/telegramsim"
)

const waiting = 10_000

var (
	sizes      = flag.String("stored", "100000,1000000", "how many finished transactions each round finds stored")
	each       = flag.Duration("each", 10*time.Second, "how long each rate is measured")
	statements = flag.Bool("statements", false, "also list the SQL statements of each rate")
	only       = flag.String("only", "idle,approvals,latencies,creations,pictures,waiters", "what to measure")
)

// A figure is one measurement. A rate also has the floor that was measured beside it, and the
// CPU time that one operation took.
type figure struct {
	name, unit   string
	value, floor float64
	cost         cost
}

func BenchmarkHost(b *testing.B) {
	ctx, cancel := context.WithTimeout(b.Context(), 25*time.Minute)
	defer cancel()
	r := newRig(b)
	_, err := r.db.Exec(ctx, `CREATE TABLE floor_rows (id text PRIMARY KEY, body text);
		CREATE TABLE floor_log (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, body text)`)
	r.must(err)
	r.newTelegram()
	first := r.startReplica()
	_, _, err = r.approve(ctx, first, first, 0) // the transaction that store copies
	r.must(err)
	r.drain(ctx)
	first.stop()

	var rounds [][]figure
	for size := range strings.SplitSeq(*sizes, ",") {
		n, err := strconv.Atoi(size)
		r.must(err)
		r.store(ctx, n)
		rounds = append(rounds, r.round(ctx))
	}
	report(rounds)
}

func (r *rig) round(ctx context.Context) (figures []figure) {
	r.newTelegram()
	one := r.startReplica()
	defer one.stop()
	create := func(picture bool) func(int) error {
		return func(int) error { _, err := one.Create(ctx, request("open", picture)); return err }
	}
	for what := range strings.SplitSeq(*only, ",") {
		switch what {
		case "approvals":
			figures = append(figures, r.againstFloor(ctx, one, "whole approvals", func(caller int) error {
				_, _, err := r.approve(ctx, one, one, caller+callers*(int(serial.Add(1))%(people/callers)))
				return err
			}))
		case "latencies":
			figures = append(figures, r.latencies(ctx, one)...)
		case "creations":
			figures = append(figures, r.againstFloor(ctx, one, "creations", create(false)))
		case "pictures":
			figures = append(figures, r.againstFloor(ctx, one, "creations with QR", create(true)))
		case "idle":
			figures = append(figures, r.idle(ctx, one))
		case "waiters":
			figures = append(figures, r.wait(ctx, one)...)
		default:
			r.Fatalf("-only names %q, which is not measured", what)
		}
	}
	return figures
}

// againstFloor measures the floor on both sides of a rate, since shared cores drift.
func (r *rig) againstFloor(ctx context.Context, p *replica, name string, work func(caller int) error) figure {
	floor := func() float64 {
		n, took := r.repeat(ctx, *each/4, func(int) error { return r.floorWrite(ctx) })
		return float64(n) / took.Seconds()
	}
	r.repeat(ctx, *each/8, work) // connects, and prepares statements
	before, spent := floor(), r.spent(p)
	listStatements := r.countStatements(ctx)
	n, took := r.repeat(ctx, *each, work)
	spent = r.spent(p).each(spent, n)
	listStatements(name, n)
	return figure{name, "/s", float64(n) / took.Seconds(), (before + floor()) / 2, spent}
}

var serial atomic.Int64

func request(action string, picture bool) client.Request {
	return client.Request{ActionType: action, SlotValues: client.Slots{"branch": fmt.Sprintf("topic/%d/x", serial.Add(1))}, QR: &picture}
}

func (r *rig) floorWrite(ctx context.Context) error {
	return pgx.BeginFunc(ctx, r.db, func(tx pgx.Tx) error {
		body := strings.Repeat("x", 200)
		if _, err := tx.Exec(ctx, `INSERT INTO floor_rows VALUES (md5($1), $2)`, strconv.FormatInt(serial.Add(1), 10), body); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `INSERT INTO floor_log (body) VALUES ($1)`, body)
		return err
	})
}

// repeat has every caller repeat work, and counts the time until the last redraw and seal too.
func (r *rig) repeat(ctx context.Context, span time.Duration, work func(caller int) error) (times int64, took time.Duration) {
	var (
		all  errgroup.Group
		done atomic.Int64
	)
	start := time.Now()
	for caller := range callers {
		all.Go(func() error {
			for ; time.Since(start) < span; done.Add(1) {
				if err := work(caller); err != nil {
					return err
				}
			}
			return nil
		})
	}
	r.must(all.Wait())
	r.drain(ctx)
	return done.Load(), time.Since(start)
}

// approve takes one transaction from its creation at one replica to its result at another.
func (r *rig) approve(ctx context.Context, at, waitAt *replica, person int) (toCard, toCaller time.Duration, err error) {
	ask, phone, start := request("named", false), r.phone(person), time.Now()
	ask.Requester = fmt.Sprint("p", person)
	created, err := at.Create(ctx, ask)
	if err != nil {
		return 0, 0, err
	}
	var (
		caller   errgroup.Group
		answered time.Time
	)
	caller.Go(func() error {
		result, err := waitAt.Wait(ctx, created.TransactionID, nil)
		if answered = time.Now(); err == nil && result.Outcome != client.Confirmed {
			return fmt.Errorf("the outcome is %s", result.Outcome)
		}
		return err
	})
	card, err := phone.Wait(ctx, func(m telegramsim.Message) bool { return strings.Contains(m.Text, ask.SlotValues["branch"]) })
	if err != nil {
		return 0, 0, err
	}
	toCard = time.Since(start)
	if at != waitAt { // a person reads the card, so by the tap the caller is waiting
		time.Sleep(100 * time.Millisecond)
	}
	button, _ := card.Button("Approve")
	tapped := time.Now()
	phone.Press(card, button.Data)
	err = caller.Wait()
	return toCard, answered.Sub(tapped), err
}

// latencies starts 20 approvals a second, whether or not the earlier ones are done. The first
// replica polls Telegram, so the callers wait at a second.
func (r *rig) latencies(ctx context.Context, one *replica) []figure {
	other := r.startReplica()
	defer other.stop()
	n := int(each.Seconds() * 2 * 20)
	toCard, toCaller := make([]time.Duration, n), make([]time.Duration, n)
	var all errgroup.Group
	tick := time.NewTicker(time.Second / 20)
	defer tick.Stop()
	for i := range n {
		<-tick.C
		all.Go(func() (err error) {
			toCard[i], toCaller[i], err = r.approve(ctx, one, other, i%people)
			return err
		})
	}
	r.must(all.Wait())
	r.drain(ctx)
	p99 := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[(n*99+99)/100-1].Seconds() * 1000
	}
	return []figure{{name: "create to card, p99", unit: "ms", value: p99(toCard)}, {name: "tap to caller, p99", unit: "ms", value: p99(toCaller)}}
}

// idle measures a replica and Postgres while nobody asks for anything.
func (r *rig) idle(ctx context.Context, p *replica) figure {
	time.Sleep(*each / 2) // River's upkeep runs once at the start
	listStatements, before := r.countStatements(ctx), r.spent(p)
	time.Sleep(*each)
	spent := r.spent(p).each(before, int64(each.Seconds()))
	listStatements("an idle second", int64(each.Seconds()))
	return figure{name: "an idle second", unit: "% of a core", value: 100 * (spent.replica + spent.postgres).Seconds(), cost: spent}
}

// wait has callers wait on a transaction each, and measures their replica over one whole long poll.
func (r *rig) wait(ctx context.Context, p *replica) []figure {
	const longPoll = 50 * time.Second
	pending := func() []string {
		rows, _ := r.db.Query(ctx, `SELECT id FROM transactions WHERE outcome = 'pending' LIMIT $1`, waiting)
		ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
		r.must(err)
		return ids
	}
	for len(pending()) < waiting {
		r.repeat(ctx, time.Second, func(int) error { _, err := p.Create(ctx, request("open", false)); return err })
	}
	ctx, hangUp := context.WithCancel(ctx)
	var all sync.WaitGroup
	defer all.Wait()
	defer hangUp()
	start := time.Now()
	for i, id := range pending() {
		time.Sleep(time.Until(start.Add(longPoll / 4 * time.Duration(i) / waiting)))
		all.Go(func() {
			if _, err := p.Wait(ctx, id, nil); ctx.Err() == nil {
				r.Errorf("a caller stopped waiting: %v", err)
			}
		})
	}
	time.Sleep(time.Second)
	before := r.spent(p).replica
	time.Sleep(longPoll)
	peak, after := r.peakMB(p), r.spent(p).replica
	return []figure{
		{name: "10,000 waiting, peak memory", unit: "MB", value: peak},
		{name: "10,000 waiting, CPU", unit: "% of a core", value: 100 * (after - before).Seconds() / longPoll.Seconds()},
	}
}

// report ends each row with how many times worse the last round is than the first.
func report(rounds [][]figure) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nstored\t%s\tlast to first\tCPU for one, in the last\n", strings.ReplaceAll(*sizes, ",", "\t"))
	for i, first := range rounds[0] {
		fmt.Fprint(table, first.name)
		for _, round := range rounds {
			if f := round[i]; f.floor > 0 {
				fmt.Fprintf(table, "\t%.0f%s = %.3f of %.0f", f.value, f.unit, f.value/f.floor, f.floor)
			} else {
				fmt.Fprintf(table, "\t%.3g %s", f.value, f.unit)
			}
		}
		last := rounds[len(rounds)-1][i]
		worse := last.value / first.value
		if first.floor > 0 {
			worse = 1 / worse
		}
		fmt.Fprintf(table, "\t%.2f\t%s\n", worse, last.cost)
	}
	table.Flush()
}
