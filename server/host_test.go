package server_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/approval/identity"
	"assent/approval/policy"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func wantNoStart(t *testing.T, h *servertest.Host, cfg server.Config, cause string) {
	t.Helper()
	var err error
	cfg.Listener, err = net.Listen("tcp", "127.0.0.1:0")
	h.Must(err)
	if _, err := server.Start(h.Ctx, cfg); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("starting gave %v, want an error that says %q", err, cause)
	}
}

func TestReplicaNeedsTheHostsKeyFile(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	cfg := h.Config
	cfg.Data = t.TempDir()
	wantNoStart(t, h, cfg, "copy it there")
	h.Must(identity.CreateKeys(filepath.Join(cfg.Data, "keys.json")))
	wantNoStart(t, h, cfg, "the same key file")
}

func TestOlderProgramRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	_, err := h.DB.Exec(h.Ctx, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	h.Must(err)
	wantNoStart(t, h, h.Config, "upgrade assent")
}

func TestRestartWithTheSamePolicyLogsNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	before := h.Events("")
	h.Restart()
	if after := h.Events(""); len(after) != len(before) || before[0] != "policy_loaded" {
		t.Errorf("the log went from %v to %v", before, after)
	}
}

func TestAPoolTooSmallToWorkIsRefused(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	h := servertest.New(t, servertest.WithDatabase(url+"&pool_max_conns=4"))
	approvedPush(h, "topic", "Approve")
	cfg := h.Config
	cfg.DatabaseURL = url + "&pool_max_conns=1"
	_, err := server.Open(h.Ctx, cfg)
	wantRefusal(t, err, "needs at least 4")
}

func TestKeysThatHaveServedBeginNoSecondLog(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	loseDatabase(t, h)
	wantNoStart(t, h, h.Config, "have served another")
	h.Config.DatabaseURL = ""
	wantNoStart(t, h, h.Config, "DATABASE_URL, which is not set")
}

func TestAnUneditedStarterReplacesNoOtherPolicy(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(string(policy.InboxStarter("ann"))))
	h.Restart(servertest.WithPolicy(string(policy.Starter("ann"))))
	replica := h.Config
	replica.Policy = policy.Starter("root")
	wantNoStart(t, h, replica, "the starter, unedited")

	h.Restart(servertest.WithPolicy(servertest.Policy))
	replica.Policy = policy.Starter("ann")
	wantNoStart(t, h, replica, "the starter, unedited")
	approvedPush(h, "topic", "Approve")
	h.Restart(servertest.WithPolicy("# on purpose\n" + string(policy.Starter("ann"))))
}
