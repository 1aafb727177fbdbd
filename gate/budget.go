package gate

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/gate/meter"
)

const (
	// keepCount is how long the files of an idle conversation stay in the cache.
	keepCount = 30 * 24 * time.Hour
)

// A spendLimit is one of the two that a call must be within: its conversation's, and its person's for the day.
type spendLimit interface {
	// balance returns the figures as this machine knows them.
	balance(ctx context.Context, budget *client.Budget) (balance, error)
	// fetch brings the machine's copy of the host's figures up to date.
	fetch(ctx context.Context) error
}

// A budgetStore is where a limit's approvals are kept: under name at the host, and in dir in the cache.
type budgetStore struct{ name, dir string }

// Files in a budgetStore's folder, beside those of package meter.
const (
	approvedFile = "approved.json" // a copy of the host's total for a conversation
	pendingFile  = "pending.json"  // the top-up that is being asked for
	stoppedFile  = "stopped.json"  // the top-up that was not given
	promptFile   = "prompt.json"   // a random name for the latest prompt that a hook reported
)

func (g *Gate) meterDir() string { return filepath.Join(g.cfg.CacheDir, "meter") }

// budgetStore keeps logins apart, so that what one host approved never counts at another.
func (g *Gate) budgetStore(name, key string) budgetStore {
	var login string
	if g.cfg.Login != nil {
		login = g.cachePath()
	}
	return budgetStore{name, filepath.Join(g.meterDir(), hash(login, key)[:32])}
}

func (a budgetStore) file(name string) string { return filepath.Join(a.dir, name) }

// A balance compares what was spent with a limit, in USD. The zero balance is not over.
type balance struct {
	budgetStore
	daily                   bool
	spent, budget, approved decimal.Decimal
	// Reading is what the calling conversation has used, and prompt names its latest prompt.
	meter.Reading
	prompt string
	// prompts has the latest prompt of each conversation that a refused top-up would stop.
	prompts []string
}

func (t balance) limit() decimal.Decimal { return t.budget.Add(t.approved) }

func (t balance) over() bool { return t.spent.GreaterThan(t.limit()) }

// A conversation is one session of an agent, as the meter knows it.
type conversation struct {
	budgetStore
	gate                       *Gate
	agent, session, transcript string
}

func (g *Gate) conversation(agent, session, transcript string) conversation {
	return conversation{g.budgetStore(conversationName(session), session), g, agent, session, transcript}
}

func conversationName(session string) string { return hash(session)[:32] }

// notePrompt lets a stopped conversation ask again. Where a hook reports prompts, it knows better than
// the transcript which ones a person typed.
func (g *Gate) notePrompt(call Call) {
	if !g.profile(call.Agent).ReportsPrompts {
		return
	}
	c := g.conversation(call.Agent, call.Session, call.Transcript)
	if _, err := os.Stat(c.dir); err == nil { // otherwise it has not been metered, and so not stopped
		_ = writeJSON(c.file(promptFile), rand.Text()) // failing that, it stays stopped
	}
}

func (c conversation) read(ctx context.Context) (meter.Reading, error) {
	format := c.gate.profile(c.agent).Meter
	if format == nil {
		return meter.Reading{}, fmt.Errorf("the spending of %q cannot be counted", c.agent)
	}
	return format.Read(ctx, c.dir, meter.Conversation{Session: c.session, Transcript: c.transcript})
}

func (c conversation) balance(ctx context.Context, budget *client.Budget) (t balance, err error) {
	if t.Reading, err = c.read(ctx); err != nil {
		return t, fmt.Errorf("count what this conversation has spent: %w", err)
	}
	if t.spent, err = t.Cost(budget.Prices); err != nil {
		return t, err
	}
	reported, _ := readJSON[string](c.file(promptFile))
	t.budgetStore, t.prompt = c.budgetStore, c.name[:8]+t.Prompt+reported
	t.prompts = []string{t.prompt}
	t.approved, _ = readJSON[decimal.Decimal](c.file(approvedFile))
	t.budget, err = decimal.NewFromString(budget.USD)
	return t, err
}

func (c conversation) fetch(ctx context.Context) error {
	host, err := c.gate.Client()
	if err != nil {
		return err
	}
	spend, err := host.Spend(ctx, c.name)
	if err != nil {
		return err
	}
	return writeJSON(c.file(approvedFile), spend.ApprovedUSD)
}

// withinBudget returns nil once the call's conversation may spend more. It needs the host only when
// a limit has been passed.
func (g *Gate) withinBudget(ctx context.Context, j judgement) error {
	call := j.call
	if j.host.Budget == nil || g.profile(call.Agent).Meter == nil || call.Tool == "" || call.Session == "" {
		return nil
	}
	if isOwnTool(call.Tool, "approve_run") {
		return g.noteRun(ctx, call)
	}
	if call.Transcript == "" || call.Tool == "ToolSearch" || isOwnTool(call.Tool, "show_qr") {
		return nil
	}
	c := g.conversation(call.Agent, call.Session, call.Transcript)
	if _, err := os.Stat(c.dir); err != nil {
		removeOlder(g.meterDir(), keepCount)
	}
	own, err := c.balance(ctx, j.host.Budget)
	if err != nil {
		return err
	}
	d := g.today(c)
	if daily, err := d.record(ctx, own, j.host.Budget); err != nil || !own.over() && !daily.over() {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestWait/2, errWaitedEnough) // the call's own approval may follow
	defer cancel()
	if err := g.awaitBudget(ctx, c, j); err != nil { // first, since its top-up also takes the conversation out of the day's count
		return err
	}
	return g.awaitBudget(ctx, d, j)
}

func isOwnTool(tool, name string) bool {
	return tool == "mcp__assent__"+name || tool == "mcp__plugin_assent_assent__"+name
}
