package host_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/approval/identity"
	"assent/internal/host"
	"assent/internal/hosttest"
	"assent/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func wantNoStart(t *testing.T, h *hosttest.Host, cfg host.Config, cause string) {
	t.Helper()
	var err error
	cfg.Listener, err = net.Listen("tcp", "127.0.0.1:0")
	h.Must(err)
	if _, err := host.Start(h.Ctx, cfg); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("starting gave %v, want an error that says %q", err, cause)
	}
}

func TestReplicaNeedsTheHostsKeyFile(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t)
	cfg := h.Config
	cfg.Data = t.TempDir()
	wantNoStart(t, h, cfg, "copy it there")
	h.Must(identity.CreateKeys(filepath.Join(cfg.Data, "keys.json")))
	wantNoStart(t, h, cfg, "the same key file")
}

func TestOlderProgramRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t)
	_, err := h.DB.Exec(h.Ctx, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	h.Must(err)
	wantNoStart(t, h, h.Config, "upgrade assent")
}

func TestRestartWithTheSamePolicyLogsNothing(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t)
	before := h.Events("")
	h.Restart()
	if after := h.Events(""); len(after) != len(before) || before[0] != "policy_loaded" {
		t.Errorf("the log went from %v to %v", before, after)
	}
}
