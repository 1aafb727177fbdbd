package web_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
	"assent/gate/login"
	"assent/server"
	"assent/server/servertest"
)

const (
	answerPage = "/web/inbox/answer"
	addPage    = "/web/devices/passkeys/add"
	removePage = "/web/devices/passkeys/remove"
	signInPage = "/web/signin/passkey"
)

// withPasskey starts a host on which the developer has one.
func withPasskey(t *testing.T, options ...servertest.Option) (*servertest.Host, *servertest.Browser, *servertest.Authenticator) {
	t.Parallel()
	h := servertest.New(t, append([]servertest.Option{servertest.WithInbox(), servertest.WithPushGrant()}, options...)...)
	b := h.Browser("developer")
	return h, b, b.AddPasskey(nil)
}

func TestOnlyOnesOwnPasskeySigningThisVeryApprovalApproves(t *testing.T) {
	h, b, key := withPasskey(t)
	id := askUnforced(h, "topic")
	form := formOf(t, b, "/web/inbox", "approve")
	another := formOf(t, b, "/web/inbox/request/"+askUnforced(h, "topic"), "approve")
	unverified, phished := *key, *key
	unverified.Unverified, phished.Origin = true, "http://localhost:1"
	forAWhile := url.Values{"card": form["card"], "answer": {"grant"}}
	for name, assertion := range map[string]string{
		"none":                    "",
		"not JSON":                "\x00{",
		"an unknown passkey":      b.Sign(answerPage, form, h.Authenticator(), nil).Get("assertion"),
		"another person's":        b.Sign(answerPage, form, h.Browser("reviewer").AddPasskey(nil), nil).Get("assertion"),
		"no user verification":    b.Sign(answerPage, form, &unverified, nil).Get("assertion"),
		"made at another origin":  b.Sign(answerPage, form, &phished, nil).Get("assertion"),
		"for another request":     b.Sign(answerPage, another, key, nil).Get("assertion"),
		"for another sort of yes": b.Sign(answerPage, forAWhile, key, nil).Get("assertion"),
		"for signing in":          b.Sign(signInPage, nil, key, nil).Get("assertion"),
	} {
		_, body := answer(b, url.Values{"card": form["card"], "answer": {"approve"}, "assertion": {assertion}})
		if !strings.Contains(body, "you need your passkey") || h.Result(id).Outcome != client.Pending {
			t.Fatalf("%s gives:\n%s", name, body)
		}
	}
	if !slices.ContainsFunc(h.Entries(id), func(e audit.Entry) bool { return e.Reason == "no_passkey" }) {
		t.Errorf("the log has only %v", h.Events(id))
	}

	sees(t, http.StatusOK, "You approved")(answer(b, b.Sign(answerPage, forAWhile, key, nil)))
	h.WantOutcome(id, client.Confirmed, "")
	shows(t, b, "/web/transactions/"+id, http.StatusOK, "signed this request with their passkey "+key.ID())
	another.Set("answer", "deny")
	sees(t, http.StatusOK, "You denied")(answer(b, another))
}

func TestTheLogProvesWhoseKeySignedWhat(t *testing.T) {
	h, b, key := withPasskey(t)
	id := h.AskToPush("ветка <&>")
	answer(b, b.Sign(answerPage, formOf(t, b, "/web/inbox", "approve"), key, nil))
	b.Post(removePage, b.Sign(removePage, url.Values{"id": {key.ID()}}, key, nil))
	h.AskToPush("after")
	sees(t, http.StatusOK, "You approved")(answer(b, formOf(t, b, "/web/inbox", "approve")))

	h.Must(h.Audit.Seal(h.Ctx))
	whole, evidence := approval.NewLogCheck(), approval.NewLogCheck()
	_, wholeErr := h.Verify(h.Ctx, audit.VerifyConfig{}, whole)
	file := shows(t, b, "/web/transactions/"+id+"/evidence.jsonl", http.StatusOK)
	_, err := audit.VerifyExport(strings.NewReader(file), h.Audit.PublicKey(), audit.VerifyConfig{Check: evidence.Add})
	if h.Must(errors.Join(wholeErr, err)); whole.Signatures.Checked != 1 || evidence.Signatures.Checked != 1 {
		t.Fatalf("checked %+v in the log, and %+v in the evidence", whole.Signatures, evidence.Signatures)
	}

	for want, edits := range map[string][]string{
		"not for that request":              {`"branch":"ветка`, `"branch":"main`},
		"a passkey that was not theirs":     {`"event":"enrolled"`, `"event":"invited"`},
		"without the passkey that they had": {`"event":"unenrolled"`, `"event":"invited"`},
	} {
		if err := checkEdited(h, edits...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", edits, err, want)
		}
	}
}

func TestACookieAloneChangesNoPasskey(t *testing.T) {
	h, b, key := withPasskey(t)
	thiefs, remove := h.Authenticator(), url.Values{"id": {key.ID()}}
	sees(t, http.StatusForbidden, "needs your passkey")(b.Post(addPage, b.Sign(addPage, nil, nil, thiefs)))
	sees(t, http.StatusForbidden, "needs your passkey")(b.Post(addPage, b.Sign(addPage, nil, thiefs, thiefs)))
	sees(t, http.StatusForbidden, "needs your passkey")(b.Post(removePage, remove))
	sees(t, http.StatusForbidden)(b.Post(removePage, url.Values{"id": remove["id"], "assertion": b.Sign(addPage, nil, key, nil)["assertion"]}))
	h.Browser("reviewer").Post(removePage, remove)

	added := b.Sign(addPage, url.Values{"name": {"<b>Phone\x00"}}, key, h.Authenticator())
	sees(t, http.StatusOK, key.ID(), "&lt;b&gt;Phone")(b.Post(addPage, added))
	replayed := b.Sign(addPage, nil, nil, thiefs)
	replayed["assertion"] = added["assertion"]
	sees(t, http.StatusForbidden)(b.Post(addPage, replayed))
	h.Phone("developer").WaitForText("passkey:" + key.ID())
}

func TestAFirstPasskeyIsOfferedAndMadeOnlyJustAfterSigningIn(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	b, declining := h.Browser("developer"), h.Browser("developer")
	shows(t, b, "/web/log", http.StatusOK, "Make a passkey")
	declining.Post("/web/devices/passkeys/decline", nil)
	shows(t, declining, "/web/log", http.StatusOK, "!Make a passkey")

	form := b.Sign(addPage, nil, nil, h.Authenticator())
	h.Rewrite("sessions", `expires_at = expires_at - $1::interval`, identity.FirstPasskeyWithin)
	sees(t, http.StatusForbidden, "Sign in again first")(b.Post(addPage, form))
	shows(t, b, "/web/devices", http.StatusOK, "sign in again", "!Make a passkey")
}

func TestAPasskeySignsInUntilItIsUnenrolled(t *testing.T) {
	h, _, key := withPasskey(t)
	b := h.Visitor()
	form := b.Sign(signInPage, url.Values{"next": {"/web/devices"}}, key, nil)
	sees(t, http.StatusOK, key.ID())(b.Post(signInPage, form))
	sees(t, http.StatusForbidden, "not accepted")(h.Visitor().Post(signInPage, form))

	ended, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "web:developer")
	if h.Must(err); len(ended.Accounts) != 1 || ended.Accounts[0].ID != key.ID() {
		t.Errorf("unenrolling the web account ended %v", ended.Accounts)
	}
	wantSignedOut(t, b)
	sees(t, http.StatusForbidden, "not accepted")(b.Post(signInPage, b.Sign(signInPage, nil, key, nil)))
}

func TestAnActionCanRequireAPasskey(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	earlier := h.AskToPush("topic")
	h.Restart(servertest.WithPolicy(strings.Replace(string(h.Config.Policy), "    max_ttl: 1h\n", "    passkey: required\n", 1)))
	b := h.Browser("developer")
	shows(t, b, "/web/inbox", http.StatusOK, "needs a passkey", "!>Approve<", ">Deny<")
	form := formOf(t, b, "/web/inbox", "approve")
	sees(t, http.StatusOK, "you need your passkey")(answer(b, form))
	answer(b, b.Sign(answerPage, form, b.AddPasskey(nil), nil))
	h.WantOutcome(earlier, client.Confirmed, "")
}

func TestDamageToAPasskeyDoesNotLetACookieApprove(t *testing.T) {
	h, b, key := withPasskey(t)
	h.AskToPush("topic")
	for _, damage := range []string{`UPDATE devices SET details = 'x'`, `DELETE FROM devices`, `UPDATE accounts SET active = false WHERE channel = 'passkey'`} {
		tamper(h, damage)
		sees(t, http.StatusOK, "you need your passkey")(answer(b, b.Sign(answerPage, formOf(t, b, "/web/inbox", "approve"), key, nil)))
	}
}

func TestConfirmingALoginNeedsThePasskey(t *testing.T) {
	h, b, key := withPasskey(t, servertest.WithoutBot())
	_, _, err := login.Login{URL: h.URL}.Obtain(h.Ctx, "laptop", login.Login{}, func(a client.LoginAttempt) {
		yes := url.Values{"answer": {"confirm"}}
		sees(t, http.StatusForbidden, "needs your passkey")(b.Post(a.Link, yes))
		sees(t, http.StatusOK, "You have confirmed")(b.Post(a.Link, b.Sign(a.Link, yes, key, nil)))
	})
	h.Must(err)
}

func TestNoPasskeyIsOfferedWhereBrowsersHaveNone(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, func(c *server.Config) { c.PublicURL = "http://127.0.0.1:1" })
	shows(t, h.Browser("developer"), "/web/devices", http.StatusOK, "--public-url", "!Make a passkey")
	shows(t, h.Visitor(), "/web/signin", http.StatusOK, "!Use a passkey")
}

func TestAnAnswerUnderWayWhenItsPersonIsUnenrolledDoesNotApprove(t *testing.T) {
	h, b, _ := withPasskey(t)
	id := h.AskToPush("topic")
	underWay := approval.WebAnswer{By: h.Session("developer"), Token: formOf(t, b, "/web/inbox", "").Get("card"), Approve: true}
	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "")
	h.Must(err)
	if _, err := h.Approvals.People.AnswerOnWeb(h.Ctx, underWay); !errors.Is(err, identity.ErrNoSession) || h.Result(id).Outcome != client.Pending {
		t.Errorf("the answer gives %v, and the events are %v", err, h.Events(id))
	}
}

// checkEdited checks the log as it would be if someone with the host's keys had written it otherwise.
func checkEdited(h *servertest.Host, oldAndNew ...string) error {
	check, edit := approval.NewLogCheck(), strings.NewReplacer(oldAndNew...)
	err := h.Audit.Each(h.Ctx, audit.Filter{}, func(e audit.Stored) error { return check.Add([]byte(edit.Replace(string(e.Text)))) })
	return errors.Join(err, check.Whole())
}

func TestNoUnsignedApprovalVerifiesWhereAPasskeyIsRequired(t *testing.T) {
	h, b, key := withPasskey(t, func(c *server.Config) {
		c.Policy = bytes.Replace(c.Policy, []byte("[web, telegram]"), []byte("[web]\n    passkey: required"), 1)
	})
	askUnforced(h, "topic")
	answer(b, b.Sign(answerPage, formOf(t, b, "/web/inbox", "grant"), key, nil))
	h.WantEvents(askUnforced(h, "topic"), "created", "granted", "confirmed")
	h.Must(checkEdited(h))
	for want, edits := range map[string][]string{
		"without the passkey that its policy": {`"passkey":{`, `"other":{`},
		`approve in "telegram"`:               {`"passkey":{`, `"other":{`, `"channel":"web"`, `"channel":"telegram"`},
		"did not sign":                        {`"event":"approved"`, `"event":"granted"`},
		"did not sign for it":                 {`"event":"grant_started"`, `"event":"other"`},
	} {
		if err := checkEdited(h, edits...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", edits, err, want)
		}
	}
}
