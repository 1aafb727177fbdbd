package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assent/gate/login"
	"assent/gate/witness"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func growLog(h *servertest.Host) {
	h.Session("developer")
	h.Must(h.Audit.Seal(h.Ctx))
}

func TestAnotherHistoryShowsUntilAPersonAcknowledgesIt(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	h := m.hostOfAgent(pricedPolicy)
	m.must(h.Audit.Seal(h.Ctx))
	m.assent("doctor").exits(0, "ok    witness")

	keys, err := os.ReadFile(filepath.Join(h.Config.Data, "keys.json"))
	m.must(err)
	h.Restart(servertest.WithDatabase(pgtest.URL(t)), func(c *server.Config) { c.Data = m.dir; m.write("keys.json", string(keys)) })
	growLog(h)
	m.assent("gate", "refresh").exits(0)
	m.assent("gate", "statusline").exits(0, "Assent ALARM: the audit log was rewritten (run assent doctor)")
	kept := m.assent("doctor").exits(1, "FAIL  witness", "ok    rules").stdout.await(`--checkpoint '?([^'\n]+)'?\n`)

	h.Close()
	m.set("ASSENT_ACKNOWLEDGE=true")
	m.assent("doctor").exits(1, "FAIL  host", "FAIL  witness")
	m.assent("doctor", "--acknowledge").exits(0, "Acknowledged: the audit log was rewritten")
	m.assent("gate", "statusline").exits(0).stdout.lacks("Assent")

	m.set("DATABASE_URL=" + h.Config.DatabaseURL)
	m.assent("audit", "verify", "--data", h.Config.Data, "--checkpoint", kept).exits(1, "does not extend the saved checkpoint")
}

func TestARestoreShowsWithItsTimeAndWhatWasSeen(t *testing.T) {
	m := newMachine(t)
	m.withoutAgents()
	h := m.hostOfAgent(pricedPolicy)
	backup := filepath.Join(m.dir, "monday.backup")
	m.must(server.Backup(h.Ctx, h.Config, backup))
	growLog(h)
	seen := m.assent("doctor").exits(0).stdout.await(`audit log's (\d+) entries`)

	m.must(h.Close())
	h.Config.DatabaseURL = pgtest.URL(t)
	_, err := server.Restore(h.Ctx, h.Config, backup)
	m.must(err)
	h.Start()
	m.assent("doctor").exits(0, "warn  witness", "are gone")
	m.assent("gate", "statusline").exits(0).stdout.await(`^Assent: the audit log was restored at [-\d]+ [:\d]+ UTC, after this machine had seen ` + seen + ` entries`)
}

func TestStatusLineTellsOfAHostThatLongProvesNothing(t *testing.T) {
	t.Parallel()
	now := time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)
	w := witness.Witness{Dir: t.TempDir(), Now: func() time.Time { return now }}
	refused := login.Login{URL: servertest.New(t).URL, ClientID: servertest.Caller, Secret: "revoked"}
	for range 10 {
		if _, err := w.Check(t.Context(), refused); err != nil || witnessLine(w, refused.URL) != "" {
			t.Fatalf("says %q, %v", witnessLine(w, refused.URL), err)
		}
	}
	now = now.Add(25 * time.Hour)
	if line := witnessLine(w, refused.URL); !strings.Contains(line, "has not proved its audit log since 2030-01-31 09:00 UTC") {
		t.Errorf("says %q", line)
	}
}
