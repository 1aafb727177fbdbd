package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"assent/approval/client"
	"assent/gate/agent"
	"assent/gate/agents"
	"assent/gate/install"
)

// recentTranscripts is how many the doctor opens in search of one with a reply.
const recentTranscripts = 5

// checkMeter says whose spending is counted, of the agents that were found.
func checkMeter(ctx context.Context, found agents.List, report Reporter) {
	g, err := agents.OpenGate()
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
	for _, a := range found {
		if a.Meter != nil {
			report("meter", checkTranscripts(ctx, a, rules.Budget))
		} else {
			report("meter", warning(a.Name+" is unmetered: the gate cannot read what it spends", "set a spending limit with its model's provider"))
		}
	}
}

func checkBudget(rules client.GateRules) (f install.Diagnosis, usable bool) {
	if rules.Budget == nil {
		return warning("the policy has no budget, so every agent is unmetered", "add gate.budget to the policy"), false
	}
	if _, ok := rules.Actions[rules.Budget.Ask]["cost_usd"]; !ok {
		return failure("this client cannot ask for a top-up, so a conversation that passes its budget stays stopped",
			"in the policy, give "+rules.Budget.Ask+" a cost_usd slot, and add it to the client's actions or to login.actions"), false
	}
	return install.Diagnosis{}, true
}

func checkTranscripts(ctx context.Context, a agent.Agent, budget *client.Budget) install.Diagnosis {
	metered := fmt.Sprintf("%s may spend %s USD a conversation unasked", a.Name, budget.USD)
	if budget.DailyUSD != "" {
		metered += fmt.Sprintf(", and %s USD a day", budget.DailyUSD)
	}
	for _, path := range newestTranscripts(a.Transcripts) {
		switch used, err := a.Meter.Check(ctx, path); {
		case err != nil:
			return warning(fmt.Sprintf("%s is unmetered: the transcript %s cannot be read: %v", a.Name, path, err),
				"update Assent and the agent; until then, set a spending limit with the model's provider")
		case used:
			return fine(metered + "; its latest transcript can be priced")
		}
	}
	return fine(metered + "; there is no transcript to check yet")
}

func newestTranscripts(t *agent.Transcripts) []string {
	dir := t.Dir(install.Machine{Getenv: os.Getenv})
	names, _ := fs.Glob(os.DirFS(dir), t.Metered)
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
