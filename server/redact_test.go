package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/wait"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/server/servertest"
)

const password = "correcthorse"

// tablesWith names the tables in which any column has a text, as it is or within bytes.
func tablesWith(h *servertest.Host, text string) (found []string) {
	rows, _ := h.DB.Query(h.Ctx, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	h.Must(err)
	for _, table := range tables {
		var has bool
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM `+table+` t WHERE strpos(lower(t::text), $1) > 0 OR strpos(t::text, encode($1::bytea, 'hex')) > 0)`, text).Scan(&has))
		if has {
			found = append(found, table)
		}
	}
	return found
}

func wantErased(t *testing.T, h *servertest.Host, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if found := tablesWith(h, text); len(found) > 0 {
			t.Errorf("%q is still in %v", text, found)
		}
	}
}

func eventually(h *servertest.Host, done func() bool) {
	h.Must(wait.Poll(h.Ctx, 20*time.Millisecond, func() (bool, error) { return done(), nil }))
}

func redact(h *servertest.Host, r server.Redaction) approval.Redacted {
	r.Reason = "It had to go"
	done, err := h.Redact(h.Ctx, r)
	h.Must(err)
	return done
}

func savedCheckpoint(h *servertest.Host) []byte {
	h.Must(h.Audit.Seal(h.Ctx))
	saved, err := h.Audit.Checkpoint(h.Ctx)
	h.Must(err)
	return saved.Note
}

// wantAllVerifies checks the database and an export of it against a checkpoint, and some partial exports.
func wantAllVerifies(t *testing.T, h *servertest.Host, saved []byte, partial ...audit.Filter) {
	t.Helper()
	verifyLog(h, audit.VerifyConfig{Saved: bytes.NewReader(saved)})
	for i, f := range append([]audit.Filter{{}}, partial...) {
		var export bytes.Buffer
		h.Must(h.Audit.ExportJSONL(h.Ctx, &export, f))
		cfg := audit.VerifyConfig{Check: approval.NewLogCheck().Add}
		if i == 0 {
			cfg.Saved = bytes.NewReader(saved)
		}
		if _, err := audit.VerifyExport(&export, h.Audit.PublicKey(), cfg); err != nil {
			t.Errorf("the export of %+v: %v", f, err)
		}
	}
}

// passRetries ends the minute in which a caller can consume again with the same key.
func passRetries(h *servertest.Host) {
	h.Rewrite("transactions", `progress = jsonb_set(progress, '{consumed_at}', to_jsonb(now() - interval '61s')) WHERE progress ? 'consumed_at'`)
}

func askWithPassword(h *servertest.Host, command string) string {
	return h.Ask(client.Request{
		ActionType: "push", SlotValues: client.Slots{"branch": password, "command": command},
		Binding: password, CorrelationID: password, ClientContext: password, IdempotencyKey: "once",
	}).TransactionID
}

func TestARedactedTransactionLeavesNothingButItsProof(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	other := approvedPush(h, "other", "Approve")
	id, phone := askWithPassword(h, strings.Repeat("git push "+password+"\n", 400)), h.Phone("developer") // a card in several parts
	_, err := h.Redact(h.Ctx, server.Redaction{Transaction: id})
	wantRefusal(t, err, "it is pending")
	phone.NextCard().Tap("Deny with a note")
	phone.Reply(phone.WaitForText("your note"), "Not with "+password)
	h.WantOutcome(id, client.Declined, client.Denied)
	phone.WaitForText("Denied.")
	if found := tablesWith(h, password); !slices.Contains(found, "audit_entries") || !slices.Contains(found, "transactions") {
		t.Fatalf("before the redaction it is found only in %v", found)
	}
	saved, createdID := savedCheckpoint(h), h.Entries(id)[0].ID

	if done := redact(h, server.Redaction{Transaction: id}); done.Entries != 2 || redact(h, server.Redaction{Transaction: id}).Entries != 0 {
		t.Errorf("it blanked %d entries, or the repeat blanked more", done.Entries)
	}
	eventually(h, func() bool { // all but the bot's prompt, which is no card
		return !slices.ContainsFunc(phone.Messages(), func(m telegramsim.Message) bool {
			return m.FromBot && strings.Contains(m.Text, password) && !m.WantsReply
		})
	})
	redact(h, server.Redaction{Transaction: id}) // a reply's job may have been running
	wantErased(t, h, password, strings.ToLower(createdID))
	wantAllVerifies(t, h, saved, audit.Filter{Transaction: id}, audit.Filter{From: time.Now().Add(-time.Hour), To: h.Entries(id)[1].Time.Add(1e3), ByEntry: true})

	if r := h.Result(id); r.Outcome != client.Declined || !r.Redacted || r.Note != nil || h.Result(other).Receipt == "" {
		t.Errorf("the result is %+v", r)
	}
	status, page := h.Browser("developer").Get("/web/transactions/" + id)
	if status != http.StatusOK || !strings.Contains(page, "has been redacted") || !strings.Contains(page, "It had to go") || strings.Contains(page, "proof of this record fails") {
		t.Errorf("its page is:\n%s", page)
	}
	h.Restart() // a new MAC is no sign of a database that went back
	if slices.Contains(h.Events(""), "restored") {
		t.Errorf("the log has %v", h.Events(""))
	}

	_, _, err = h.Compact(h.Ctx)
	h.Must(err)
	var inFiles bool
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace IN ('public'::regnamespace, 'pg_toast'::regnamespace) AND NOT relisshared
		AND position($1::bytea IN pg_read_binary_file(pg_relation_filepath(oid), 0, 1e8::bigint, true)) > 0)`, []byte(password)).Scan(&inFiles))
	if inFiles {
		t.Error("it is still in the tables' files")
	}
}

func TestRedactionWaitsForWhatIsInUseAndKeepsWhatSumsNeed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	id, manager := h.AskToRun("900"), h.Browser("manager")
	card, err := h.Approvals.People.InboxCard(h.Ctx, id, "manager")
	h.Must(err)
	form := url.Values{"card": {card.Token}, "answer": {"approve"}, "amount": {"40"}}
	manager.Post("/web/inbox/answer", manager.Sign("/web/inbox/answer", form, manager.AddPasskey(nil), nil))
	_, err = h.Redact(h.Ctx, server.Redaction{Transaction: id})
	wantRefusal(t, err, "can still be used")
	use := client.Use{ActionType: "run", SlotValues: client.Slots{"cost_usd": "40"}, Key: "mine"}
	h.Must(h.Client("agent").Consume(h.Ctx, id, use))
	_, err = h.Redact(h.Ctx, server.Redaction{Transaction: id})
	wantRefusal(t, err, "can still be used") // by a retry whose reply was lost
	passRetries(h)
	saved := savedCheckpoint(h)

	if done := redact(h, server.Redaction{Transaction: id}); done.Kept["cost_usd"] != "40" {
		t.Errorf("it kept %v", done.Kept)
	}
	wantCode(t, h.Client("agent").Consume(h.Ctx, id, use), "already_consumed")
	if r := h.Result(id); r.Receipt != "" || r.Changes["cost_usd"] != (client.Change{Approved: "40"}) || !r.Unusable {
		t.Errorf("the result is %+v", r)
	}
	small, next := h.AskToRun("9"), h.AskToRun("1")
	if h.Result(small).Outcome != client.Confirmed || h.Result(next).Outcome != client.Pending {
		t.Errorf("the sum no longer has the 40 USD: %v, then %v", h.Events(small), h.Events(next))
	}
	wantErased(t, h, "client_data", "spend 900")
	wantAllVerifies(t, h, saved)
}

func TestATransactionIsRedactedOnlyOnceItsGrantHasEnded(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant())
	id := approvedPush(h, password, "Approve for 30 min")
	covered := askToPush(h, password)
	h.Must(errors.Join(h.Client("agent").Consume(h.Ctx, id, pushTo(password)), h.Client("agent").Consume(h.Ctx, covered, pushTo(password))))
	passRetries(h)
	_, err := h.Redact(h.Ctx, server.Redaction{Transaction: id})
	wantRefusal(t, err, "its grant is in force")
	_, err = h.Redact(h.Ctx, server.Redaction{Transaction: "unknown"})
	wantRefusal(t, err, "no such transaction")

	grants, err := h.Approvals.People.Grants(h.Ctx, "developer")
	h.Must(err)
	_, err = h.Approvals.People.RevokeGrant(h.Ctx, grants[0].ID, rules.WebAccount("developer"))
	h.Must(err)
	saved := savedCheckpoint(h)
	redact(h, server.Redaction{Transaction: covered})
	wantAllVerifies(t, h, saved)
	redact(h, server.Redaction{Transaction: id})
	wantAllVerifies(t, h, saved)
	wantErased(t, h, password)
}

func TestAnAlteredTransactionIsNotLaunderedByRedaction(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := askWithPassword(h, "")
	h.Phone("developer").NextCard().Tap("Deny")
	savedCheckpoint(h)
	_, err := h.DB.Exec(h.Ctx, `SET LOCAL session_replication_role = replica;
		UPDATE audit_entries SET body = convert_to(replace(convert_from(body, 'UTF8'), 'developer', 'reviewer'), 'UTF8') WHERE event = 'created'`)
	h.Must(err)
	_, err = h.Redact(h.Ctx, server.Redaction{Transaction: id})
	wantRefusal(t, err, "not as the host sealed it")
	if h.Result(id).Redacted {
		t.Error("its row was redacted all the same")
	}
}

const (
	leaversID      = 987650001
	leaversAddress = "Leaver.Person@example.com"
)

// withLeaver adds a person to the group everyone.
var withLeaver = servertest.WithPolicy(strings.NewReplacer(
	"  newcomer: {}\n", fmt.Sprintf("  newcomer: {}\n  leaver: {email: %s} # also %d\n", leaversAddress, leaversID),
	"everyone: [reviewer,", "everyone: [leaver, reviewer,", "    wrong_account: ignore", "    wrong_account: ignore\n    ttl: 1h",
).Replace(servertest.Policy))

func TestAPersonsAccountsAreErasedAndTheirApprovalsStillVerify(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, withLeaver, servertest.WithInbox())
	phone := h.PhoneOf(telegramsim.User{ID: leaversID, Name: "Chosen Name"})
	phone.Scan(h.Ask(client.Request{ActionType: "lenient"}).ChannelEntry.URL).Tap("Approve") // as a stranger
	invitation, err := h.Identities.Invite(h.Ctx, "leaver", time.Hour)
	h.Must(err)
	phone.Scan("https://t.me/assent_bot?start=" + invitation).Tap("Confirm")
	browser := h.Browser("leaver")
	key := browser.AddPasskey(nil)

	inChat := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	phone.NextCard().Tap("Approve")
	h.Phone("manager").WaitForText("Deploy")
	h.Browser("manager").Post("/web/inbox/answer", approvalForm(h, inChat, "manager"))
	onWeb := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	browser.Post("/web/inbox/answer", browser.Sign("/web/inbox/answer", approvalForm(h, onWeb, "leaver"), key, nil))
	h.Browser("manager").Post("/web/inbox/answer", approvalForm(h, onWeb, "manager"))
	h.WantOutcome(onWeb, client.Confirmed, "")
	saved := savedCheckpoint(h)

	_, err = h.Redact(h.Ctx, server.Redaction{Person: "leaver"})
	wantRefusal(t, err, "still has accounts")
	h.Restart(servertest.WithPolicy(servertest.Policy))
	_, err = h.Redact(h.Ctx, server.Redaction{Person: "leaver"})
	wantRefusal(t, err, "can still be used")
	_, err = h.Redact(h.Ctx, server.Redaction{Person: "nobody"})
	wantRefusal(t, err, "no such person")
	h.Must(h.Client("agent").Consume(h.Ctx, inChat, client.Use{ActionType: "deploy"}))
	passRetries(h)
	h.Must(h.Close())

	h.Store, err = server.Open(h.Ctx, h.Config)
	h.Must(err)
	defer func() { h.Must(h.Store.Close()) }()
	if redact(h, server.Redaction{Person: "leaver"}).Entries == 0 || redact(h, server.Redaction{Person: "leaver"}).Entries != 0 {
		t.Error("the redaction blanked nothing, or its repeat did")
	}
	wantErased(t, h, fmt.Sprint(leaversID), leaversAddress, strings.ToLower(leaversAddress), "chosen name", "Chosen Name", key.ID())
	if found := tablesWith(h, "1003"); !slices.Contains(found, "transactions") && !slices.Contains(found, "cards") {
		t.Errorf("the manager's account is only in %v", found)
	}
	wantAllVerifies(t, h, saved, audit.Filter{Transaction: inChat}, audit.Filter{Person: "leaver"})
}

func approvalForm(h *servertest.Host, id, person string) url.Values {
	card, err := h.Approvals.People.InboxCard(h.Ctx, id, person)
	h.Must(err)
	return url.Values{"card": {card.Token}, "answer": {"approve"}}
}

func TestARestoreDoesNotBringBackWhatWasErased(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := askWithPassword(h, "")
	h.WaitForEvent(id, "delivered", 1)
	file := backUp(t, h)
	h.Phone("developer").NextCard().Tap("Deny")
	redact(h, server.Redaction{Transaction: id})

	loseDatabase(t, h)
	_, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	h.Store, err = server.Open(h.Ctx, h.Config) // before any host starts
	h.Must(err)
	defer func() { h.Must(h.Store.Close()) }()
	wantErased(t, h, password)
	verifyLog(h, audit.VerifyConfig{})
}

func TestARedactionThatMustWaitAfterARestoreIsNotForgotten(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam("ttl: 2h", "use_within: 1s"))
	id := h.AskToRun("100")
	h.Browser("on-call").Post("/web/inbox/glass", url.Values{"transaction": {id}, "reason": {password}})
	age(h, id, "1h")
	file := backUp(t, h)
	review := func() { h.Must(h.Approvals.People.ReviewGlass(h.Ctx, id, rules.WebAccount("auditor"), "")) }
	review()
	redact(h, server.Redaction{Transaction: id})

	loseDatabase(t, h)
	_, err := server.Restore(h.Ctx, h.Config, file)
	h.Must(err)
	h.Start()
	h.WaitForLog("cannot be erased again yet")
	review()
	h.Restart()
	eventually(h, func() bool { return h.Result(id).Redacted })
}

func TestARepeatedRedactionSparesALaterPersonOfTheSameName(t *testing.T) {
	t.Parallel()
	comeAndGo := func(h *servertest.Host, account string) {
		h.Restart(servertest.WithPolicy(strings.Replace(servertest.Policy, "newcomer: {}", "newcomer: {}\n  alex: {telegram: "+account+"}", 1)))
		h.Restart(servertest.WithPolicy(servertest.Policy))
	}
	h := servertest.New(t)
	comeAndGo(h, "987650001")
	redact(h, server.Redaction{Person: "alex"})
	comeAndGo(h, "987650002")
	_, err := h.Jobs.Insert(h.Ctx, waitingJob{}, &river.InsertOpts{Queue: "nobody"})
	h.Must(errors.Join(err, h.Close()))
	_, err = server.Void(h.Ctx, h.Config)
	h.Must(err)
	h.Start()

	redact(h, server.Redaction{Policies: true})
	if first, second := tablesWith(h, "987650001"), tablesWith(h, "987650002"); len(first) > 0 || len(second) == 0 || len(tablesWith(h, "unrelated")) == 0 {
		t.Errorf("the first is in %v, and the second in %v; another's job is in %v", first, second, tablesWith(h, "unrelated"))
	}
}

// A waitingJob has a null among its arguments, as a reply with no buttons does.
type waitingJob struct{ Buttons []string }

func (waitingJob) Kind() string { return "unrelated" }

// age moves a transaction's end into the past.
func age(h *servertest.Host, id, by string) {
	h.Rewrite("transactions", `ended_at = ended_at - $2::interval, progress = jsonb_set(progress, '{ended_at}', to_jsonb(ended_at - $2::interval)) WHERE id = $1`, id, by)
}

func TestRetentionErasesByAgeAndSparesWhatIsNeeded(t *testing.T) {
	t.Parallel()
	edits := []string{"over: 24h", "over: 20d", "required: true, label: Cost in USD, adjust: lower}", "required: true}\n      what: {type: string}"}
	h := servertest.New(t, servertest.WithTeam(edits...))
	ask := func(usd, what string) string {
		return h.Ask(client.Request{ActionType: "run", SlotValues: client.Slots{"cost_usd": usd, "what": what}}).TransactionID
	}
	old, summed, recent, forged := ask("1", "ancient"), ask("45", "summed"), ask("1", "recent"), ask("1", "forged")
	denied, unreviewed := ask("500", "refusal"), ask("500", "emergency")
	h.Browser("on-call").Post("/web/inbox/glass", url.Values{"transaction": {unreviewed}, "reason": {"Down"}})
	h.Phone("manager").NextCard()
	denial := approvalForm(h, denied, "manager")
	denial.Set("answer", "deny")
	h.Browser("manager").Post("/web/inbox/answer", denial)
	for id, by := range map[string]string{old: "30d", denied: "30d", unreviewed: "30d", summed: "15d", recent: "9d"} {
		age(h, id, by)
	}
	_, err := h.DB.Exec(h.Ctx, `UPDATE transactions SET ended_at = '2001-01-01' WHERE id = $1`, forged)
	h.Must(err)
	saved := savedCheckpoint(h)
	if done, err := h.Approvals.Operator.Retain(h.Ctx); err != nil || done.Transactions > 0 {
		t.Fatalf("with no retention it did %+v (error: %v)", done, err)
	}

	h.Restart(servertest.WithTeam(append(edits, "away:", "retention: 10d\naway:")...))
	h.WaitForLog("applied the policy's retention")
	wantErased(t, h, "ancient", "refusal", "summed")
	for _, kept := range []string{"recent", "forged", "emergency"} {
		if found := tablesWith(h, kept); !slices.Contains(found, "audit_entries") || !slices.Contains(found, "transactions") {
			t.Errorf("%q is left only in %v", kept, found)
		}
	}
	_, err = h.DB.Exec(h.Ctx, `DELETE FROM transactions WHERE id = $1`, forged)
	h.Must(err)
	if next := ask("4", "next"); h.Result(next).Outcome != client.Pending {
		t.Errorf("the sum has lost the 45 USD: %v", h.Events(next))
	}
	wantAllVerifies(t, h, saved, audit.Filter{Transaction: old})
}
