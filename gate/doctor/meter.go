package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/meter"
)

// recentTranscripts is how many the doctor opens in search of one with a reply.
const recentTranscripts = 5

// checkMeter says whose spending is counted, of the harnesses that are present.
func checkMeter(ctx context.Context, harnesses []string, report Report) {
	g, err := gate.Open()
	var rules client.GateRules
	if err == nil {
		rules, err = g.Rules(ctx)
	}
	if err != nil { // the check of the rules has said why
		return
	}
	if f, usable := checkBudget(rules); !usable {
		report("meter", f)
		return
	}
	for _, harness := range harnesses {
		if harness == "claude" {
			report("meter", checkTranscripts(ctx, rules.Budget))
		} else {
			report("meter", warning(harness+" is unmetered: only Claude Code's spending is counted", "set a spending limit with its model's provider"))
		}
	}
}

func checkBudget(rules client.GateRules) (f Finding, usable bool) {
	if rules.Budget == nil {
		return warning("the policy has no budget, so every agent is unmetered", "add gate.budget to the policy"), false
	}
	if _, ok := rules.Actions[rules.Budget.Ask]["cost_usd"]; !ok {
		return failure("this client cannot ask for a top-up, so a conversation that passes its budget stays stopped",
			"in the policy, give "+rules.Budget.Ask+" a cost_usd slot, and add it to the client's actions or to login.actions"), false
	}
	return Finding{}, true
}

func checkTranscripts(ctx context.Context, budget *client.Budget) Finding {
	metered := fmt.Sprintf("claude may spend %s USD a conversation unasked", budget.USD)
	if budget.DailyUSD != "" {
		metered += fmt.Sprintf(", and %s USD a day", budget.DailyUSD)
	}
	for _, path := range newestTranscripts() {
		switch used, err := meter.Check(ctx, path); {
		case err != nil:
			return warning(fmt.Sprintf("claude is unmetered: the transcript %s cannot be read: %v", path, err),
				"update Assent; until then, set a spending limit with the model's provider")
		case used:
			return fine(metered + "; its latest transcript can be priced")
		}
	}
	return fine(metered + "; there is no transcript to check yet")
}

func newestTranscripts() []string {
	home, _ := os.UserHomeDir() // without it none is found
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	names, _ := fs.Glob(os.DirFS(dir), "projects/*/*.jsonl")
	var paths []string
	modified := map[string]time.Time{}
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil {
			paths, modified[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return modified[b].Compare(modified[a]) })
	return paths[:min(len(paths), recentTranscripts)]
}
