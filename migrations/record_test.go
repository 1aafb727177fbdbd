package migrations_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"assent/approval/client"
	"assent/server/servertest"
)

var recordTo = flag.String("record", "", "keep the recording of today's schema in this new folder, such as testdata/schema7")

// A recording is a folder with dump.sql, keys.json, and this as recorded.json.
type recording struct {
	Policy string
	// Results contains what the caller was told of each transaction, by the part that it plays.
	Results map[string]recordedResult
	// The rest was handed out before the dump, and must still work.
	LoginClient, LoginSecret string
	Invitation, Session      string
	AuditKey, Checkpoint     string
}

type recordedResult struct {
	ID     string
	Result client.Result
}

// Today's schema goes through the same checks as the kept ones, so the recorder cannot rot.
func TestARecordingOfTodaysSchemaOpensWhole(t *testing.T) {
	t.Parallel()
	h, dir := servertest.New(t, servertest.WithPushGrant()), t.TempDir()
	if *recordTo != "" {
		dir = *recordTo
		h.Must(os.Mkdir(dir, 0o755)) // a recording is never replaced
	}
	r := recording{Policy: string(h.Config.Policy), Results: map[string]recordedResult{}}
	ids := askOfEveryKind(h)
	r.handOut(h)
	for part, id := range ids {
		r.Results[part] = recordedResult{id, h.Result(id)}
	}
	h.Must(h.Audit.Seal(h.Ctx))
	checkpoint, err := h.Audit.Checkpoint(h.Ctx)
	h.Must(err)
	r.AuditKey, r.Checkpoint = h.Audit.PublicKey(), string(checkpoint.Note)
	h.Must(h.Close())
	r.save(h, dir)
	opensWhole(t, dir)
}

func askOfEveryKind(h *servertest.Host) map[string]string {
	ids := map[string]string{}
	ask := func(part string) servertest.Card {
		ids[part] = askToPush(h, part)
		card := h.Phone("developer").NextCard()
		h.WaitForEvent(ids[part], "delivered", 1)
		return card
	}
	ask("confirmed").Tap("Approve")
	ask("consumed").Tap("Approve")
	h.Must(h.Client("agent").Consume(h.Ctx, ids["consumed"], pushTo("consumed")))
	ask("declined").Tap("Deny")
	ask("granting").Tap("Approve for 30 min")
	ids["granted"] = askToPush(h, "granting")
	ask("cancelled")
	_, err := h.Client("agent").Cancel(h.Ctx, ids["cancelled"])
	h.Must(err)
	ask("expired")
	h.PassDeadline(ids["expired"])
	ask("main").Tap("Approve") // which leaves it pending at its second step
	h.WaitForEvent(ids["main"], "delivered", 2)
	return ids
}

func pushTo(branch string) client.Use {
	return client.Use{ActionType: "push", SlotValues: client.Slots{"branch": branch, "force": "false"}}
}

func (r *recording) handOut(h *servertest.Host) {
	login := h.Login("developer")
	invitation, err := h.Identities.Invite(h.Ctx, "newcomer", time.Hour)
	h.Must(err)
	link, err := h.Identities.InviteSignIn(h.Ctx, "manager", time.Hour)
	h.Must(err)
	session, err := h.Identities.SignIn(h.Ctx, link, "")
	h.Must(err)
	r.LoginClient, r.LoginSecret, r.Invitation, r.Session = login.ClientID, login.Secret, invitation, session.Token
	_, err = h.Identities.RotateKey(h.Ctx, h.KeyFile)
	h.Must(err)
	h.Restart()
}

// forPsql matches pg_dump's comments, and its commands to psql: a driver can run the rest.
var forPsql = regexp.MustCompile(`(?m)^(--( .*)?|\\(un)?restrict .*)\n+`)

func (r *recording) save(h *servertest.Host, dir string) {
	dump, err := exec.CommandContext(h.Ctx, "pg_dump", "--inserts", "--no-owner", "--no-privileges", h.Config.DatabaseURL).Output()
	h.Must(err)
	keys, err := os.ReadFile(h.KeyFile)
	h.Must(err)
	recorded, err := json.Marshal(r) // indenting would change the bytes of the audit entries
	h.Must(err)
	for name, text := range map[string][]byte{"dump.sql": forPsql.ReplaceAll(dump, nil), "keys.json": keys, "recorded.json": recorded} {
		h.Must(os.WriteFile(filepath.Join(dir, name), text, 0o644))
	}
}

func askToPush(h *servertest.Host, branch string) string {
	return h.Ask(client.Request{ActionType: "push", SlotValues: pushTo(branch).SlotValues}).TransactionID
}
