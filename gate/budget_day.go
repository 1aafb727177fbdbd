package gate

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/shopspring/decimal"

	"assent/approval/client"
)

const (
	dayFile = "day.json"
	// Within its limits a call waits at most reportWithin for the host, and after a failure no call
	// tries for reportRetry.
	reportWithin = time.Second
	reportRetry  = time.Minute
)

// reportEvery is how much a machine may spend before it tells the host, in USD.
var reportEvery = decimal.New(50, -2)

// A dailyLimit is the limit on what a person spends without approval in one UTC day, as seen from one of their
// conversations. The machine adds up its own conversations, and learns of the rest from the host.
type dailyLimit struct {
	budgetStore
	gate    *Gate
	date    string
	current conversation
}

func (g *Gate) today(current conversation) dailyLimit {
	date := time.Now().UTC().Format(time.DateOnly)
	return dailyLimit{g.budgetStore(client.SpendDay(date), client.SpendDay(date)), g, date, current}
}

// A dayCount is what a machine knows of a day. Its amounts are in USD.
type dayCount struct {
	Conversations map[string]*dayShare `json:"conversations"` // by session
	// Elsewhere is what the host has of other conversations, and Approved the day's top-ups.
	Elsewhere decimal.Decimal `json:"elsewhere"`
	Approved  decimal.Decimal `json:"approved"`
	Failed    time.Time       `json:"failed,omitzero"` // when a report last failed
}

// A dayShare is one conversation's part in a day.
type dayShare struct {
	Agent      string          `json:"agent"` // older gates, which metered only one, left it out
	Transcript string          `json:"transcript"`
	Prompt     string          `json:"prompt"`
	Unasked    decimal.Decimal `json:"unasked"`
	Reported   decimal.Decimal `json:"reported"`
}

func (d dailyLimit) balance(ctx context.Context, budget *client.Budget) (balance, error) {
	t, err := d.current.balance(ctx, budget)
	if err != nil {
		return t, err
	}
	return d.record(ctx, t, budget)
}

// record puts the current conversation's balance into the day's count, and returns the day's balance. That is
// never over for a conversation that is still spending what people approved for it.
func (d dailyLimit) record(ctx context.Context, current balance, budget *client.Budget) (balance, error) {
	if budget.DailyUSD == "" {
		return balance{}, nil
	}
	t := balance{budgetStore: d.budgetStore, daily: true, Reading: current.Reading, prompt: current.prompt}
	err := d.update(ctx, func(count *dayCount) (err error) {
		_, known := count.Conversations[d.current.session]
		if !known {
			d.catchUp(ctx, count, budget)
		}
		if count.Conversations[d.current.session], err = d.share(count, d.current, current, budget); err != nil {
			return err
		}
		if (!known || count.unreported().GreaterThanOrEqual(reportEvery)) && time.Since(count.Failed).Abs() > reportRetry {
			d.tryReport(ctx, count)
		}
		t.spent, t.approved = count.Elsewhere, count.Approved
		for _, share := range count.Conversations {
			t.spent, t.prompts = t.spent.Add(share.Unasked), append(t.prompts, share.Prompt)
		}
		return nil
	})
	if err != nil {
		return balance{}, fmt.Errorf("count what has been spent today: %w", err)
	}
	if current.spent.LessThan(current.approved) {
		return balance{}, nil
	}
	t.budget, err = decimal.NewFromString(budget.DailyUSD)
	return t, err
}

// share counts what a conversation has spent on this day, beyond what people approved for it.
func (d dailyLimit) share(count *dayCount, c conversation, t balance, budget *client.Budget) (*dayShare, error) {
	earlier, err := t.Before(d.date).Cost(budget.Prices)
	unasked := t.spent.Sub(decimal.Max(earlier, t.approved))
	share := &dayShare{Agent: c.agent, Transcript: c.transcript, Prompt: t.prompt, Unasked: decimal.Max(unasked, decimal.Zero).RoundCeil(6)}
	if last, ok := count.Conversations[c.session]; ok {
		share.Reported = last.Reported
	}
	return share, err
}

// catchUp counts what the day's conversations spent after their last tool call, which in a loop of
// short ones is most of it. One that cannot be read keeps its last figure.
func (d dailyLimit) catchUp(ctx context.Context, count *dayCount, budget *client.Budget) {
	for session, last := range count.Conversations {
		c := d.gate.conversation(cmp.Or(last.Agent, d.current.agent), session, last.Transcript)
		if t, err := c.balance(ctx, budget); err == nil {
			if share, err := d.share(count, c, t, budget); err == nil {
				count.Conversations[session] = share
			}
		}
	}
}

func (c *dayCount) unreported() (usd decimal.Decimal) {
	for _, share := range c.Conversations {
		usd = usd.Add(share.Unasked.Sub(share.Reported).Abs())
	}
	return usd
}

func (d dailyLimit) tryReport(ctx context.Context, count *dayCount) {
	ctx, cancel := context.WithTimeout(ctx, reportWithin)
	defer cancel()
	if d.report(ctx, count) != nil {
		count.Failed = time.Now()
	}
}

// report tells the host what has changed here, and takes its figures for the rest.
func (d dailyLimit) report(ctx context.Context, count *dayCount) error {
	host, err := d.gate.Client()
	if err != nil {
		return err
	}
	report, sent := client.SpendReport{Day: d.date, UnaskedUSD: map[string]string{}}, []*dayShare{}
	for session, share := range count.Conversations {
		if !share.Unasked.Equal(share.Reported) && len(sent) < client.MaxReported {
			report.UnaskedUSD[conversationName(session)], sent = share.Unasked.String(), append(sent, share)
		}
	}
	total, err := host.ReportSpend(ctx, report)
	if err != nil {
		return err
	}
	for _, share := range sent {
		share.Reported = share.Unasked
	}
	return count.setTotals(total)
}

func (c *dayCount) setTotals(total client.DaySpend) error {
	elsewhere, err := decimal.NewFromString(total.UnaskedUSD)
	if err != nil {
		return err
	}
	for _, share := range c.Conversations {
		elsewhere = elsewhere.Sub(share.Reported)
	}
	c.Elsewhere, c.Failed = decimal.Max(elsewhere, decimal.Zero), time.Time{}
	c.Approved, err = decimal.NewFromString(total.ApprovedUSD)
	return err
}

func (d dailyLimit) fetch(ctx context.Context) error {
	if err := d.current.fetch(ctx); err != nil {
		return err
	}
	return d.update(ctx, func(count *dayCount) error { return d.report(ctx, count) })
}

// update changes the day's count under a lock that all the machine's conversations share.
func (d dailyLimit) update(ctx context.Context, change func(*dayCount) error) error {
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(d.file("day.lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	count, _ := readJSON[dayCount](d.file(dayFile))
	if count.Conversations == nil {
		count.Conversations = map[string]*dayShare{}
	}
	if err := change(&count); err != nil {
		return err
	}
	_ = os.Remove(d.file(dayFile)) // ext4 flushes a file that is renamed over another
	return writeJSON(d.file(dayFile), count)
}
