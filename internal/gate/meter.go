package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/internal/gate/meter"
)

const (
	meteredAgent = "Claude Code"
	// keepCount is how long the files of an idle conversation stay in the cache.
	keepCount = 30 * 24 * time.Hour
)

// A conversation is one session of an agent, as the meter knows it.
type conversation struct {
	// name is what the host knows it by, and dir where the cache keeps it.
	name, dir string
}

// Files in a conversation's folder, beside those of package meter.
const (
	approvedFile = "approved.json" // a copy of the host's total
	pendingFile  = "pending.json"  // the top-up that is being asked for
	stoppedFile  = "stopped.json"  // the top-up that was not given
)

func (g *Gate) meterDir() string { return filepath.Join(g.cfg.CacheDir, "meter") }

// conversation keeps logins apart, so that what one host approved never counts at another.
func (g *Gate) conversation(session string) conversation {
	var login string
	if g.cfg.Login != nil {
		login = g.cachePath()
	}
	return conversation{hash(session)[:32], filepath.Join(g.meterDir(), hash(login, session)[:32])}
}

func (c conversation) file(name string) string { return filepath.Join(c.dir, name) }

// A tab is where a conversation stands, in USD.
type tab struct {
	meter.Reading
	spent, budget, approved decimal.Decimal
}

func (t tab) limit() decimal.Decimal { return t.budget.Add(t.approved) }

func (t tab) over() bool { return t.spent.GreaterThan(t.limit()) }

func (c conversation) tab(ctx context.Context, transcript string, budget *client.Budget) (t tab, err error) {
	if t.Reading, err = meter.Read(ctx, c.dir, transcript); err != nil {
		return t, fmt.Errorf("count what this conversation has spent: %w", err)
	}
	if t.spent, err = t.Cost(budget.Prices); err != nil {
		return t, err
	}
	t.approved, _ = readJSON[decimal.Decimal](c.file(approvedFile))
	t.budget, err = decimal.NewFromString(budget.USD)
	return t, err
}

// withinBudget returns nil once the call's conversation may spend more. It uses the network only
// for one that is over its limit, and then one call at a time, so that parallel calls share a question.
func (g *Gate) withinBudget(ctx context.Context, j judgement) error {
	call := j.call
	if j.host.Budget == nil || call.Agent != meteredAgent || call.Tool == "" || call.Session == "" {
		return nil
	}
	if isOwnTool(call.Tool, "approve_run") {
		return g.noteRun(call)
	}
	if call.Transcript == "" || call.Tool == "ToolSearch" || isOwnTool(call.Tool, "show_qr") {
		return nil
	}
	c := g.conversation(call.Session)
	if _, err := os.Stat(c.dir); err != nil {
		g.forgetIdle()
	}
	if t, err := c.tab(ctx, call.Transcript, j.host.Budget); err != nil || !t.over() {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestWait/2, errWaitedEnough) // the call's own approval may follow
	defer cancel()
	turn := flock.New(c.file("ask.lock"))
	defer turn.Close()
	if _, err := turn.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	return g.settle(ctx, c, j)
}

func isOwnTool(tool, name string) bool {
	return tool == "mcp__assent__"+name || tool == "mcp__plugin_assent_assent__"+name
}

// forgetIdle is housekeeping: what it fails to remove is tried again with the next conversation.
func (g *Gate) forgetIdle() {
	entries, _ := os.ReadDir(g.meterDir())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepCount {
			_ = os.RemoveAll(filepath.Join(g.meterDir(), entry.Name()))
		}
	}
}

// readJSON takes a file that cannot be read for one that is not there.
func readJSON[T any](path string) (value T, ok bool) {
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &value) != nil {
		return *new(T), false
	}
	return value, true
}
