package server_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/postgres"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

// snapshot returns the address of a copy of the database as it is now, made behind Assent's back.
func snapshot(t *testing.T, h *servertest.Host) string {
	t.Helper()
	archive, err := os.Open(backUp(t, h))
	h.Must(err)
	defer archive.Close()
	copied := pgtest.URL(t)
	h.Must(postgres.Load(h.Ctx, copied, archive))
	return copied
}

// failOver puts one database in the place of another, and breaks every connection to that.
func failOver(t *testing.T, h *servertest.Host, from, to string) {
	t.Helper()
	admin, err := pgx.Connect(h.Ctx, pgtest.URL(t))
	h.Must(err)
	defer admin.Close(h.Ctx)
	name := func(address string) string {
		u, err := url.Parse(address)
		h.Must(err)
		return u.Path[1:]
	}
	for _, sql := range []string{
		`ALTER DATABASE "%[1]s" ALLOW_CONNECTIONS false`,
		`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '%[1]s'`,
		`ALTER DATABASE "%[1]s" RENAME TO "%[1]s_lost"; ALTER DATABASE "%[2]s" RENAME TO "%[1]s"; ALTER DATABASE "%[1]s_lost" RENAME TO "%[2]s"`,
	} {
		_, err := admin.Exec(h.Ctx, fmt.Sprintf(sql, name(from), name(to)))
		h.Must(err)
	}
}

// useAndEnd uses an approval, and ends the manager's account and the robot's secret by a command.
func useAndEnd(h *servertest.Host, id string) {
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
	store, err := server.Open(h.Ctx, h.Config)
	h.Must(err)
	_, err = store.Approvals.Operator.Unenroll(h.Ctx, "manager", "")
	h.Must(errors.Join(err, store.Identities.Revoke(h.Ctx, "robot"), store.Close()))
}

func wantVoid(t *testing.T, h *servertest.Host, id string) {
	t.Helper()
	if r := h.WantOutcome(id, client.Failed, client.Restored); r.Receipt != "" {
		t.Error("a voided approval has a receipt")
	}
	wantCode(t, h.Client("agent").Consume(h.Ctx, id, pushTo("topic")), "approval_stale")
}

func wantRecoveries(t *testing.T, h *servertest.Host, want ...string) {
	t.Helper()
	var reasons []string
	for _, e := range h.Entries("") {
		if e.Event == "restored" {
			reasons = append(reasons, e.Reason)
		}
	}
	if !slices.Equal(reasons, want) {
		t.Errorf("the log has the recoveries %q, want %q", reasons, want)
	}
}

func TestEndedAccessStaysEndedAfterARestore(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := approvedPush(h, "topic", "Approve")
	file := backUp(t, h)
	useAndEnd(h, id)
	loseDatabase(t, h)
	recovered, err := server.Restore(h.Ctx, h.Config, file)
	if h.Must(err); len(recovered.Unconfirmed) > 0 {
		t.Errorf("the folder knows what ended, yet this waits: %v", recovered.Unconfirmed)
	}
	h.Start()
	wantVoid(t, h, id)
	wantEnded(t, h, "1003", "robot")
	approvedPush(h, "after", "Approve")
	wantRecoveries(t, h, "backup")
	verifyLog(h, audit.VerifyConfig{})
}

func TestAccessGivenAndEndedInTheLostTimeIsNotTakenForNew(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(edited(", telegram: 1003}", "}", "    secret_env: ROBOT_SECRET\n", "")))
	file := backUp(t, h)
	h.Restart(servertest.WithPolicy(servertest.Policy))
	useAndEnd(h, approvedPush(h, "topic", "Approve"))
	loseDatabase(t, h)
	_, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	h.Start()
	wantEnded(t, h, "1003", "robot")
}

func TestAnAccountThatWasEnrolledAgainStaysEnrolled(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	useAndEnd(h, approvedPush(h, "topic", "Approve"))
	token, err := h.Identities.Invite(h.Ctx, "manager", time.Hour)
	h.Must(err)
	_, err = h.Approvals.People.Enrol(h.Ctx, token, identity.Account{Channel: "telegram", ID: "1003"})
	h.Must(err)
	h.Must(h.Close())
	file := backUp(t, h) // a move: nothing is lost
	loseDatabase(t, h)
	recovered, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	h.Start()
	if got := personOf(h, "1003"); got != "manager" || len(recovered.Unconfirmed) > 0 {
		t.Errorf("the account is %q's, and this waits: %v", got, recovered.Unconfirmed)
	}
}

func TestRestoredAccessWaitsWhereTheFolderCannotKnow(t *testing.T) {
	t.Parallel()
	copyOf := func(t *testing.T, h *servertest.Host, pattern string) string {
		dir := t.TempDir()
		names, err := filepath.Glob(filepath.Join(h.Config.Data, pattern))
		h.Must(err)
		for _, name := range names {
			text, err := os.ReadFile(name)
			h.Must(errors.Join(err, os.WriteFile(filepath.Join(dir, filepath.Base(name)), text, 0o600)))
		}
		return dir
	}
	// Each returns, at the time of the backup, the folder that the restore will use.
	for name, folder := range map[string]func(*testing.T, *servertest.Host, string) func() string{
		"only the keys": func(t *testing.T, h *servertest.Host, _ string) func() string {
			return func() string { return copyOf(t, h, "keys.json") }
		},
		"a copy of the whole folder": func(t *testing.T, h *servertest.Host, _ string) func() string {
			dir := copyOf(t, h, "*.json")
			return func() string { return dir }
		},
		"last night's folder, put back": func(t *testing.T, h *servertest.Host, _ string) func() string {
			old := copyOf(t, h, "*.json")
			return func() string {
				h.Must(os.Rename(filepath.Join(old, "ended-access.json"), filepath.Join(h.Config.Data, "ended-access.json")))
				text, err := os.ReadFile(filepath.Join(old, "position.json"))
				text = regexp.MustCompile(`"watched_at":"[^"]+"`).ReplaceAll(text, []byte(`"watched_at":"2026-01-01T00:00:00Z"`))
				h.Must(errors.Join(err, os.WriteFile(filepath.Join(h.Config.Data, "position.json"), text, 0o600)))
				return h.Config.Data
			}
		},
		"one that has only seen a rehearsal": func(t *testing.T, h *servertest.Host, file string) func() string {
			return func() string {
				rehearsal := server.Config{Data: copyOf(t, h, "keys.json"), DatabaseURL: pgtest.URL(t)}
				_, err := server.Restore(h.Ctx, rehearsal, file)
				h.Must(err)
				return rehearsal.Data
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t)
			id := approvedPush(h, "topic", "Approve")
			file := backUp(t, h)
			h.Must(h.Close())
			chosen := folder(t, h, file)
			h.Start()
			useAndEnd(h, id)
			loseDatabase(t, h)
			h.Config.Data = chosen()
			_, err := server.Restore(h.Ctx, h.Config, file)
			h.Must(err)
			h.Start()
			h.WaitForLog("until you confirm them")
			wantEnded(t, h, "1003", "robot")
			_, err = h.Client("agent").Result(h.Ctx, id)
			wantRefusal(t, err, "assent access confirm")

			_, err = h.Identities.Confirm(h.Ctx, "developer", "nobody")
			wantRefusal(t, err, `no access of "nobody"`)
			wantEnded(t, h, "1001", "agent")
			_, err = h.Identities.Confirm(h.Ctx, "developer")
			h.Must(err)
			wantVoid(t, h, id)
			approvedPush(h, "after", "Approve")
			h.Restart()
			wantEnded(t, h, "1003", "robot")
		})
	}
}

func TestAHostThatStartsOnAnOlderDatabaseVoidsWhatWasOpen(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id, pending := approvedPush(h, "topic", "Approve"), askToPush(h, "pending")
	card := h.Phone("developer").NextCard()
	h.WaitForEvent(pending, "delivered", 1)
	older := snapshot(t, h)
	useAndEnd(h, id)
	h.Must(h.Close())
	h.Config.DatabaseURL = older

	store, err := server.Open(h.Ctx, h.Config)
	h.Must(err)
	h.Store = store
	wantFault(t, h, "went back in time")
	h.Must(store.Close())

	h.Start()
	wantVoid(t, h, id)
	h.WantOutcome(pending, client.Failed, client.Restored)
	card.Closed()
	wantEnded(t, h, "1003", "robot")
	h.Restart()
	wantRecoveries(t, h, "database_behind")
	verifyLog(h, audit.VerifyConfig{})
}

func TestAFailoverThatLosesOnlyAUseDoesNotAllowASecond(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	replica := h.Replica()
	id := approvedPush(h, "topic", "Approve")
	h.Must(h.Audit.Seal(h.Ctx))
	standby := snapshot(t, h)
	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE audit_checkpoints ADD CHECK (false) NOT VALID`) // no checkpoint will cover the use
	h.Must(err)
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
	failOver(t, h, h.Config.DatabaseURL, standby)

	for _, serving := range []*servertest.Host{replica, h} {
		if err := serving.Client("agent").Consume(h.Ctx, id, pushTo("topic")); err == nil {
			t.Fatal("the approval was used twice")
		}
	}
	h.WaitForLog("what was open in it is void")
	wantVoid(t, h, id)
	approvedPush(h, "after", "Approve")
	wantRecoveries(t, h, "database_behind")
	verifyLog(h, audit.VerifyConfig{})
}

func TestRequestsDuringARecoveryDoNotReachPostgres(t *testing.T) {
	t.Parallel()
	direct := pgtest.URL(t)
	link := pgtest.Proxy(t, direct)
	h := servertest.New(t, func(c *server.Config) { c.DatabaseURL = link.URL() })
	id := approvedPush(h, "topic", "Approve")
	standby := snapshot(t, h)
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
	link.Cut()
	failOver(t, h, direct, standby)
	db, err := pgx.Connect(h.Ctx, direct)
	h.Must(err)
	defer db.Close(h.Ctx)
	number := func(sql string) (n int) {
		h.Must(db.QueryRow(h.Ctx, sql).Scan(&n))
		return n
	}
	number(`SELECT count(pg_advisory_lock(hashtextextended('assent recover', 0)))`)
	link.Restore()
	eventually(h, func() bool {
		return number(`SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))`) > 0
	})

	const requests, sessions = 200, `SELECT sessions FROM pg_stat_database WHERE datname = current_database()`
	before := number(sessions)
	for range requests {
		wantRefusal(t, h.DB.Ping(h.Ctx), "went back in time")
	}
	if made := number(sessions) - before; made > requests/2 { // Postgres counts some earlier ones late
		t.Errorf("%d requests made %d connections", requests, made)
	}
	h.Must(db.Close(h.Ctx))
	h.WaitForLog("what was open in it is void")
	wantVoid(t, h, id)
}

func TestAFailoverDoesNotBringBackAnOlderPolicy(t *testing.T) {
	h := watch(t, servertest.WithPolicy(edited("matches: [main]", "matches: [trunk]")))
	standby := snapshot(t, h.Host)
	h.save(servertest.Policy)
	h.awaitLoad(servertest.Policy)
	h.Must(h.Client("agent").Consume(h.Ctx, approvedPush(h.Host, "topic", "Approve"), pushTo("topic")))
	failOver(t, h.Host, h.Config.DatabaseURL, standby)
	h.WaitForLog("what was open in it is void")
	if step := h.Result(askToPush(h.Host, "main")).Step; step.Count != 2 {
		t.Errorf("a push to main has %d steps", step.Count)
	}
}

func TestAReplicaThatWasAwayAddsWhatItKnowsAndVoidsNothingMore(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := approvedPush(h, "topic", "Approve")
	file, away := backUp(t, h), h.Config.Data
	useAndEnd(h, id)
	loseDatabase(t, h)
	h.Config.Data = t.TempDir()
	h.Must(os.Link(h.KeyFile, filepath.Join(h.Config.Data, "keys.json")))
	_, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	confirmAccess(h)
	h.Start()
	fresh := approvedPush(h, "topic", "Approve")

	h.Restart(func(c *server.Config) { c.Data = away })
	h.Must(h.Client("agent").Consume(h.Ctx, fresh, pushTo("topic")))
	wantEnded(t, h, "1003", "robot")
	wantRecoveries(t, h, "backup")
}

func TestAccessThatOnlyThePolicyFileHasWaitsToo(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(edited(", telegram: 1003}", "}", "    secret_env: ROBOT_SECRET\n", "")))
	file := backUp(t, h)
	loseDatabase(t, h)
	h.Config.Data, h.Config.Policy = t.TempDir(), []byte(servertest.Policy)
	h.Must(os.Link(h.KeyFile, filepath.Join(h.Config.Data, "keys.json")))
	_, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	confirmAccess(h)
	h.Start()
	wantEnded(t, h, "1003", "robot")

	h.Restart(servertest.WithPolicy(edited("newcomer: {}", "newcomer: {telegram: 1005}")))
	if got := personOf(h, "1005"); got != "newcomer" {
		t.Errorf("an account that was pinned later is %q's", got)
	}
}

func TestPinningDoesNotReviveAnAccountThatWasUnenrolledInTheLostTime(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(edited(", telegram: 1003}", "}")))
	token, err := h.Identities.Invite(h.Ctx, "manager", time.Hour)
	h.Must(err)
	_, err = h.Approvals.People.Enrol(h.Ctx, token, identity.Account{Channel: "telegram", ID: "1003"})
	h.Must(err)
	file := backUp(t, h)
	h.Restart(servertest.WithPolicy(servertest.Policy))
	useAndEnd(h, approvedPush(h, "topic", "Approve"))
	loseDatabase(t, h)
	_, err = server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	h.Start()
	wantEnded(t, h, "1003", "robot")

	h.Restart(servertest.WithPolicy(edited(", telegram: 1003}", "}")))
	h.Restart(servertest.WithPolicy(servertest.Policy))
	h.Restart()
	if got := personOf(h, "1003"); got != "manager" {
		t.Errorf("taken out of the policy and put back, the account is %q's", got)
	}
}

func TestAReloadDoesNotReviveAccessWhoseRowsWereDeleted(t *testing.T) {
	h := watch(t)
	useAndEnd(h.Host, approvedPush(h.Host, "topic", "Approve"))
	alter(h.Host, `DELETE FROM accounts WHERE person = 'manager'`)
	alter(h.Host, `DELETE FROM credentials WHERE client = 'robot'`)
	h.save(servertest.Policy + "# edited\n")
	h.awaitLoad(servertest.Policy + "# edited\n")
	wantEnded(t, h.Host, "1003", "robot")
}

func TestAFailoverThatLosesOnlyARevocationIsNoticed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant())
	approvedPush(h, "topic", "Approve for 30 min")
	h.Must(h.Audit.Seal(h.Ctx))
	standby := snapshot(t, h)
	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE audit_checkpoints ADD CHECK (false) NOT VALID`)
	h.Must(err)
	grants, err := h.Approvals.People.Grants(h.Ctx, "developer")
	h.Must(err)
	_, err = h.Approvals.People.RevokeGrant(h.Ctx, grants[0].ID, rules.WebAccount("developer"))
	h.Must(err)
	failOver(t, h, h.Config.DatabaseURL, standby)
	h.WaitForLog("what was open in it is void")
	if got := h.Result(askToPush(h, "topic")).Outcome; got != client.Pending {
		t.Errorf("what the grant covered is %s", got)
	}
}

func TestAForgedConfirmationInABackupWithNoMACsIsNotServed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := askToPush(h, "topic")
	h.WaitForEvent(id, "delivered", 1)
	forged := snapshot(t, h)
	conn, err := pgx.Connect(h.Ctx, forged)
	h.Must(err)
	_, err = conn.Exec(h.Ctx, `DELETE FROM history; UPDATE transactions SET mac = NULL, outcome = 'expired', ended_at = now(),
		progress = progress || jsonb_build_object('outcome', 'confirmed', 'ended_at', now() + '1 day')`)
	h.Must(errors.Join(err, conn.Close(h.Ctx), h.Close()))
	h.Config.DatabaseURL = forged
	_, err = server.Void(h.Ctx, h.Config)
	h.Must(err)
	confirmAccess(h)
	h.Start()
	h.WantOutcome(id, client.Failed, client.Tampered)
}

func TestARemovedPasskeyStaysRemovedAfterARestoreAndAnotherStillWorks(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	b := h.Browser("developer")
	lost := b.AddPasskey(nil)
	kept := b.AddPasskey(lost)
	file := backUp(t, h)
	const remove, signIn = "/web/devices/passkeys/remove", "/web/signin/passkey"
	b.Post(remove, b.Sign(remove, url.Values{"id": {lost.ID()}}, kept, nil))
	loseDatabase(t, h)
	_, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	h.Start()
	for key, want := range map[*servertest.Authenticator]int{lost: http.StatusForbidden, kept: http.StatusOK} {
		b := h.Visitor()
		if status, _ := b.Post(signIn, b.Sign(signIn, nil, key, nil)); status != want {
			t.Errorf("signing in gives %d, want %d", status, want)
		}
	}
	verifyLog(h, audit.VerifyConfig{})
}
