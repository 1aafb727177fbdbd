package server_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if p, ok := errors.AsType[*client.Problem](err); !ok || p.Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func pushTo(branch string) client.Use {
	return client.Use{ActionType: "push", SlotValues: client.Slots{"branch": branch, "force": "false"}}
}

func approvedPush(h *servertest.Host, branch, button string) string {
	id := askToPush(h, branch)
	h.Phone("developer").NextCard().Tap(button)
	h.WantOutcome(id, client.Confirmed, "")
	return id
}

func backUp(t *testing.T, h *servertest.Host) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "monday.backup")
	h.Must(server.Backup(h.Ctx, h.Config, file))
	return file
}

// loseDatabase stops the host, and points it at an empty database.
func loseDatabase(t *testing.T, h *servertest.Host) {
	t.Helper()
	h.Must(h.Close())
	h.Config.DatabaseURL = pgtest.URL(t)
}

// confirmAccess does what assent access confirm --all does.
func confirmAccess(h *servertest.Host) {
	store, err := server.Open(h.Ctx, h.Config)
	h.Must(err)
	_, err = store.Identities.Confirm(h.Ctx)
	h.Must(errors.Join(err, store.Close()))
}

func verifyLog(h *servertest.Host, cfg audit.VerifyConfig) audit.Report {
	h.Must(h.Audit.Seal(h.Ctx))
	report, err := h.Verify(h.Ctx, cfg, approval.NewLogCheck())
	h.Must(err)
	return report
}

func TestNothingOpenInABackupWorksAfterItsRestore(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant())
	used, unused := approvedPush(h, "used", "Approve"), approvedPush(h, "unused", "Approve for 30 min")
	h.Must(h.Client("agent").Consume(h.Ctx, used, pushTo("used")))
	pending := askToPush(h, "pending")
	card := h.Phone("developer").NextCard()
	h.WaitForEvent(pending, "delivered", 1)
	invitation, err := h.Identities.Invite(h.Ctx, "newcomer", time.Hour)
	h.Must(err)
	link, err := h.Identities.InviteSignIn(h.Ctx, "manager", time.Hour)
	h.Must(err)
	session, err := h.Identities.SignIn(h.Ctx, link, "")
	h.Must(err)
	file := backUp(t, h)
	h.Must(h.Client("agent").Consume(h.Ctx, unused, pushTo("unused"))) // the backup does not know of this

	loseDatabase(t, h)
	voided, err := server.Restore(h.Ctx, h.Config, file)
	if want := (approval.Voided{Pending: 1, Confirmed: 2, Grants: 1}); err != nil || voided.Voided != want || len(voided.Unconfirmed) > 0 {
		t.Fatalf("voided %+v, %v; want %+v", voided, err, want)
	}
	if again, err := server.Void(h.Ctx, h.Config); err != nil || again.Voided != (approval.Voided{}) {
		t.Fatalf("a repeat voided %+v, %v", again, err)
	}
	confirmAccess(h)
	h.Start()

	wantCode(t, h.Client("agent").Consume(h.Ctx, unused, pushTo("unused")), "approval_stale")
	wantCode(t, h.Client("agent").Consume(h.Ctx, used, pushTo("used")), "already_consumed")
	_, err = h.Approvals.Clients.Exchange(h.Ctx, identity.Credential{Client: "agent"}, used)
	wantCode(t, err, "invalid_grant")
	h.WantOutcome(pending, client.Failed, client.Restored)
	card.Closed()
	if _, err := h.Identities.Challenge(h.Ctx, invitation); !errors.Is(err, identity.ErrNoChallenge) {
		t.Errorf("the invitation gave %v", err)
	}
	if _, err := h.Identities.Session(h.Ctx, session.Token); !errors.Is(err, identity.ErrNoSession) {
		t.Errorf("the session gave %v", err)
	}
	var logged []string
	for _, e := range h.Entries("") {
		if e.Reason == "restored" && !strings.HasPrefix(e.Event, "access_") || e.Event == "restored" {
			logged = append(logged, e.Event)
		}
	}
	slices.Sort(logged)
	if got, want := fmt.Sprint(logged), "[failed grant_ended links_voided restored restored signed_out voided voided]"; got != want {
		t.Errorf("logged %s, want %s", got, want)
	}

	fresh := approvedPush(h, "unused", "Approve") // the grant would have sent no card
	h.Must(h.Client("agent").Consume(h.Ctx, fresh, pushTo("unused")))
	verifyLog(h, audit.VerifyConfig{})
}

func TestAHalfFinishedRestoreIsNotServed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := approvedPush(h, "topic", "Approve")
	file := backUp(t, h)
	loseDatabase(t, h)
	whole, err := os.ReadFile(file)
	h.Must(err)
	h.Must(os.WriteFile(file+".cut", whole[:len(whole)-200], 0o600))

	_, err = server.Restore(h.Ctx, h.Config, file+".cut")
	wantRefusal(t, err, "find a whole backup")
	_, err = server.Open(h.Ctx, h.Config)
	wantRefusal(t, err, "run assent restore FILE again")

	stranger := h.Config
	stranger.Data = t.TempDir()
	_, err = server.Restore(h.Ctx, stranger, file)
	wantRefusal(t, err, "first copy the host's keys.json")
	h.Must(identity.CreateKeys(filepath.Join(stranger.Data, "keys.json")))
	_, err = server.Restore(h.Ctx, stranger, file)
	wantRefusal(t, err, "the same key file")
	_, err = server.Open(h.Ctx, h.Config)
	wantRefusal(t, err, "run assent restore --void")
	wantRefusal(t, server.Backup(h.Ctx, h.Config, file+".2"), "has not finished")

	_, err = server.Void(h.Ctx, h.Config)
	h.Must(err)
	confirmAccess(h)
	h.Start()
	wantCode(t, h.Client("agent").Consume(h.Ctx, id, pushTo("topic")), "approval_stale")
	verifyLog(h, audit.VerifyConfig{})
}

func TestBackupAndRestoreReplaceNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := approvedPush(h, "topic", "Approve")
	file := backUp(t, h)
	wantRefusal(t, server.Backup(h.Ctx, h.Config, file), "exists")
	h.Must(h.Close())
	_, err := server.Restore(h.Ctx, h.Config, file)
	wantRefusal(t, err, "not empty")
	_, err = server.Restore(h.Ctx, h.Config, h.KeyFile)
	wantRefusal(t, err, "not a file as assent backup writes it")

	empty := h.Config
	empty.DatabaseURL = pgtest.URL(t)
	wantRefusal(t, server.Backup(h.Ctx, empty, file+".2"), "contains no host's data")
	_, err = server.Void(h.Ctx, empty)
	wantRefusal(t, err, "contains no host's data")

	h.Restart()
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
}

func TestBackupAndRestoreTakeTheServersSettingsInTheURL(t *testing.T) {
	t.Parallel()
	const settings = "&search_path=public,%20extensions&options=-c%20work_mem%3D8MB&application_name=a%5Cb"
	h := servertest.New(t, servertest.WithDatabase(pgtest.URL(t)+settings))
	file := backUp(t, h)
	loseDatabase(t, h)
	h.Config.DatabaseURL += settings + "&role=pg_database_owner"
	_, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	h.Start()
	var owner string
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT tableowner FROM pg_tables WHERE tablename = 'audit_entries'`).Scan(&owner))
	if owner != "pg_database_owner" {
		t.Errorf("the tables belong to %s, not to the role in the URL", owner)
	}
}

func askToPush(h *servertest.Host, branch string) string {
	return h.Ask(client.Request{ActionType: "push", SlotValues: pushTo(branch).SlotValues}).TransactionID
}
