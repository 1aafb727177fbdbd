package server_test

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rowauth"
	"assent/audit"
	"assent/gate/receipt"
	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/server/servertest"
)

// handOutAgain starts a host whose keys were revoked, with new secrets in its environment, and returns its caller.
func handOutAgain(h *servertest.Host) *client.Client {
	confirmAccess(h)
	h.Config.Secret = func(string) (string, error) { return servertest.Secret + "-new", nil }
	h.Start()
	caller, err := client.New(client.Config{URL: h.Address(), ID: "agent", Secret: servertest.Secret + "-new"})
	h.Must(err)
	return caller
}

func revoke(h *servertest.Host) server.Revocation {
	h.Must(h.Close())
	r, err := server.Revoke(h.Ctx, h.Config)
	h.Must(err)
	return r
}

func TestNothingThatRevokedKeysCouldMakeWorks(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant(), servertest.WithInbox())
	old, confirmed, pending := h.Keys, approvedPush(h, "granted", "Approve for 30 min"), h.Ask(client.Request{ActionType: "lenient"})
	oldReceipt, browser, link, oldCaller := h.Result(confirmed).Receipt, h.Browser("developer"), h.SignInLink("reviewer"), h.Client("agent")
	browser.AddPasskey(nil)
	login := h.Login("developer")
	_, err := oldCaller.Result(h.Ctx, confirmed) // which gets it a token
	h.Must(err)
	_, err = server.Revoke(h.Ctx, h.Config)
	wantRefusal(t, err, "stop every replica")

	if r := revoke(h); r.Pending != 1 || r.Confirmed != 1 || r.Grants != 1 || len(r.Unconfirmed) != 4 || len(r.Clients) != 3 {
		t.Errorf("the revocation is %+v", r)
	}
	h.Start() // with the old secrets still in its environment
	for _, id := range []string{"agent", login.ClientID} {
		for _, secret := range []string{servertest.Secret, login.Secret} {
			if _, err := h.Identities.Authenticate(h.Ctx, id, secret); !errors.Is(err, identity.ErrUnauthorized) {
				t.Errorf("an old secret of %s gives %v", id, err)
			}
		}
	}
	h.Must(h.Close())
	caller := handOutAgain(h)

	if _, err := oldCaller.Result(h.Ctx, confirmed); err == nil {
		t.Error("an old token still reads")
	}
	for _, id := range []string{confirmed, pending.TransactionID} {
		if r, err := caller.Result(h.Ctx, id); err != nil || r.Outcome != client.Failed || *r.Reason != client.KeysRevoked {
			t.Errorf("what was open is %+v (error: %v)", r, err)
		}
	}
	published, err := receipt.FetchKeys(h.Ctx, h.Address(), nil)
	h.Must(err)
	keys, err := receipt.ReadKeys(strings.NewReader(published))
	h.Must(err)
	_, err = receipt.Verify(oldReceipt, keys, receipt.Expected{Client: "agent", Action: "push"}, time.Now())
	wantRefusal(t, err, "not among the saved keys")
	token, err := old.Sign("test", jwt.RegisteredClaims{})
	if h.Must(err); h.Keys.Verify("test", token, &jwt.RegisteredClaims{}) == nil || old.Token("link") == h.Keys.Token("link") {
		t.Error("the old file still makes tokens or links")
	}
	browser.Get("/web/inbox")
	if status, _ := h.Visitor().SignIn(link); status == http.StatusOK || browser.URL.Path != "/web/signin" {
		t.Errorf("the old link gives %d, and the old session is at %s", status, browser.URL)
	}
	if ring, err := h.Identities.Keyring(h.Ctx, "developer"); err != nil || ring.Has {
		t.Errorf("the passkey is still there (error: %v)", err)
	}

	created, err := caller.Create(h.Ctx, client.Request{ActionType: "push", SlotValues: pushTo("granted").SlotValues})
	h.Must(err)
	h.Phone("developer").WaitFor("a new card", func(m telegramsim.Message) bool {
		return slices.Contains(m.Labels(), "Approve") && strings.Contains(m.Text, "granted")
	})
	h.Browser("developer").Post("/web/inbox/answer", approvalForm(h, created.TransactionID, "developer"))
	h.Must(caller.Consume(h.Ctx, created.TransactionID, pushTo("granted")))
	verifyLog(h, audit.VerifyConfig{})
	if slices.Contains(h.Events(""), "restored") {
		t.Errorf("the log has %v", h.Events(""))
	}
}

func TestWhatTheOldKeysWriteToTheDatabaseIsFoundOut(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	stolen := server.Config{Data: t.TempDir(), DatabaseURL: h.Config.DatabaseURL}
	h.Must(os.Link(h.KeyFile, filepath.Join(stolen.Data, "keys.json")))
	thief, old := h.Audit, h.Keys
	var account []byte
	const developer = `channel = 'telegram' AND id = '1001'`
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT mac FROM accounts WHERE `+developer).Scan(&account))
	_, err := h.DB.Exec(h.Ctx, `UPDATE accounts SET pinned = false WHERE id = '1002'`)
	h.Must(err)
	revoke(h)
	handOutAgain(h)

	_, err = server.Open(h.Ctx, stolen)
	wantRefusal(t, err, "all replicas need the same key file")
	_, err = h.DB.Exec(h.Ctx, `UPDATE accounts SET mac = $1 WHERE `+developer, account)
	h.Must(err)
	for _, id := range []string{"1001", "1002"} { // the second was altered before, and is not vouched for now
		if a, err := h.Identities.Identify(h.Ctx, h.DB, identity.Account{Channel: "telegram", ID: id}); err != nil || a.Person != "" {
			t.Errorf("account %s is %+v (error: %v)", id, a, err)
		}
	}
	if err := h.Rows.Verify(h.Ctx, h.DB); !errors.As(err, new(rowauth.AlteredError)) || bytes.Equal(old.RowKey(), h.Keys.RowKey()) {
		t.Errorf("the rows verify: %v", err)
	}
	h.Must(pgx.BeginFunc(h.Ctx, h.DB, func(tx pgx.Tx) error { return thief.Append(h.Ctx, tx, audit.Entry{Event: "enrolled"}) }))
	_, err = h.Audit.Verify(h.Ctx, audit.VerifyConfig{})
	wantRefusal(t, err, "this host did not write it")
}

func TestWhatWasForgedBeforeARevocationAllowsNothingAfterIt(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	lasting, retried, senseless := h.AskToRun("1"), h.AskToRun("2"), h.AskToRun("3")
	use := func(usd string) client.Use {
		return client.Use{ActionType: "run", SlotValues: client.Slots{"cost_usd": usd}, Key: "k"}
	}
	h.Must(h.Client("agent").Consume(h.Ctx, retried, use("2")))
	h.Rewrite("transactions", `terms = terms - 'use_within' || '{"Use_within": 3000000000000000000}' WHERE id = $1`, lasting)
	h.Rewrite("transactions", `progress = progress || '{"consumed_at": "2999-01-01T00:00:00Z", "exchanged": true}' WHERE id = $1`, retried)
	h.Rewrite("transactions", `progress = progress || '{"ended_at": "x"}', requester = 'deputy' WHERE id = $1`, senseless)
	h.Rewrite("policies", `text = convert_to(replace(convert_from(text, 'UTF8'), 'at_least: ', 'at_least: 99999'), 'UTF8'), loaded_at = '2999-01-01'`)
	revoke(h)

	caller := handOutAgain(h)
	for id, usd := range map[string]string{lasting: "1", retried: "2", senseless: "3"} {
		if r, err := caller.Result(h.Ctx, id); err != nil || r.Outcome != client.Failed || caller.Consume(h.Ctx, id, use(usd)) == nil {
			t.Errorf("the run of %s USD is %+v (error: %v), or was consumed", usd, r, err)
		}
	}
	created, err := caller.Create(h.Ctx, servertest.Run("50000"))
	h.Must(err)
	if r, err := caller.Result(h.Ctx, created.TransactionID); err != nil || r.Outcome != client.Pending {
		t.Errorf("under the forged policy a request is %+v (error: %v)", r, err)
	}
}

func TestRedactionsUnderRevokedKeysArePointedOut(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	redacted := func() string {
		id := h.AskToRun("1")
		age(h, id, "1h")
		redact(h, server.Redaction{Transaction: id})
		return id
	}
	redacted()
	saved, doubtful := savedCheckpoint(h), redacted()
	revoke(h)
	h.Start()
	check := approval.NewLogCheck()
	report, err := h.Verify(h.Ctx, audit.VerifyConfig{Saved: bytes.NewReader(saved)}, check)
	if found := check.DoubtfulRedactions(report.SavedSize); err != nil || len(found) != 1 || found[0].Transaction != doubtful {
		t.Errorf("it points out %+v (error: %v)", found, err)
	}
}

func TestAnAuditorFollowsTheHandoverWithAnEarlierCheckpoint(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(servertest.Policy+"webhooks: [{url: 'http://127.0.0.1:1/T0KEN', secret_env: HOOK, events: [exchanged]}]\n"),
		func(c *server.Config) {
			c.Secret = func(string) (string, error) { return "whsec_YSB0ZXN0J3Mga2V5LCB0aGlydHktdHdvIGJ5dGVzLiE=", nil }
		})
	_, err := h.Identities.RotateKey(h.Ctx, h.KeyFile)
	h.Must(err)
	h.Restart()
	firstKey, saved, before := h.Audit.PublicKey(), savedCheckpoint(h), backUp(t, h)
	first := revoke(h)
	h.Start()
	second := revoke(h)
	h.Start()

	wantAllVerifies(t, h, saved)
	var export bytes.Buffer
	h.Must(h.Audit.ExportJSONL(h.Ctx, &export, audit.Filter{}))
	check := approval.NewLogCheck()
	_, err = audit.VerifyExport(bytes.NewReader(export.Bytes()), second.AuditKey, audit.VerifyConfig{Check: check.Add})
	if err != nil || len(check.Handovers) != 2 || check.Handovers[0].AuditKey != first.AuditKey || !strings.HasPrefix(check.Handovers[0].Note, strings.Split(firstKey, "+")[0]) {
		t.Errorf("the handovers are %+v (error: %v)", check.Handovers, err)
	}
	for _, revoked := range []string{firstKey, first.AuditKey} {
		_, err = audit.VerifyExport(bytes.NewReader(export.Bytes()), revoked, audit.VerifyConfig{})
		wantRefusal(t, err, "this key was revoked")
	}
	if p, err := h.Approvals.Policies.InForce(h.Ctx); err != nil || !strings.HasSuffix(p.Webhooks()[0].URL, "T0KEN") {
		t.Errorf("the stored policy has lost its URL (error: %v)", err)
	}

	loseDatabase(t, h)
	_, err = server.Restore(h.Ctx, h.Config, before)
	wantRefusal(t, err, "is from before key")
	h.Must(os.Rename(first.OldKeyFile, h.KeyFile))
	_, err = server.Void(h.Ctx, h.Config)
	h.Must(err)
	revoke(h)
	h.Start()
	wantAllVerifies(t, h, saved)
}

func TestARevocationThatLosesACommitIsFinishedByARepeat(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id, saved := approvedPush(h, "before", "Approve"), savedCheckpoint(h)
	h.Must(h.Close())
	direct, leaked := h.Config.DatabaseURL, h.Keys.SigningID()
	link := pgtest.Proxy(t, direct)
	for _, c := range []struct {
		lose    func()
		opening string
	}{{link.LoseNextCommit, ""}, {link.LoseNextCommitReply, "has not finished"}, {link.LoseNextCommit, "has not finished"}} {
		h.Config.DatabaseURL = link.URL()
		c.lose()
		_, err := server.Revoke(h.Ctx, h.Config)
		wantRefusal(t, err, "assent keys rotate --revoke")
		h.Config.DatabaseURL = direct
		if store, err := server.Open(h.Ctx, h.Config); c.opening == "" {
			h.Must(errors.Join(err, store.Close()))
		} else {
			wantRefusal(t, err, c.opening)
		}
	}
	r := revoke(h)
	wantCode(t, handOutAgain(h).Consume(h.Ctx, id, pushTo("before")), "approval_stale")
	if revoked := h.Keys.RevokedIDs(); !slices.Equal(revoked, []string{leaked}) || r.KeyID != h.Keys.SigningID() || !r.Resumed {
		t.Errorf("the revoked keys are %v", revoked)
	}
	wantAllVerifies(t, h, saved)
}

func TestAFileLeftInThePlaceOfTheNextKeysIsNotResumedFrom(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	first := revoke(h)
	h.Must(os.Link(h.KeyFile, h.KeyFile+".next"))
	if second := revoke(h); second.Resumed || second.KeyID == first.KeyID {
		t.Errorf("after %+v, the revocation is %+v", first, second)
	}
}
