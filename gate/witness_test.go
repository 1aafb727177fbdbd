package gate_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"assent/gate"
)

func TestSilencingTheWitnessAsks(t *testing.T) {
	t.Parallel()
	const asks = "ask gate-settings"
	newLaptop(t).withoutPacks().wantAll(map[string]string{
		"assent doctor --acknowledge":                    asks,
		"assent doctor --acknowledge=true":               asks,
		"go run ./cmd/assent doctor --acknowledge":       asks,
		`assent doctor "$FLAG"`:                          asks,
		"mv ~/.config/assent/witness /tmp/x":             asks,
		"echo {} > ~/.config/assent/witness/a1b2c3.json": asks,
		"assent doctor":                                  "pass",
		"cat ~/.config/assent/witness/a1b2c3.json":       "pass",
	})
}

// Each session's start fetches the rules, and only the refresh behind a call checks the audit log.
func TestFetchingTheRulesDoesNotPutOffTheRefresh(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	refreshes := 0
	tm.cfg.RefreshLater = func() { refreshes++ }
	<-tm.run("ls")
	cached, _ := filepath.Glob(filepath.Join(tm.cfg.CacheDir, "rules-*"))
	tm.Must(os.Chtimes(cached[0], time.Time{}, time.Now().Add(-time.Hour)))
	_, err := gate.New(tm.cfg).Rules(tm.Ctx)
	tm.Must(err)
	if <-tm.run("ls"); refreshes != 1 {
		t.Errorf("refreshed %d times, want once", refreshes)
	}
}
