package webhook_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
	"assent/server"
)

func TestASIEMGetsEveryEntryAsItWasHashedAndACheckpointThatVerifies(t *testing.T) {
	t.Parallel()
	siem := newReceiver(t, nil)
	h := newHost(t, withHooks("  - {url_env: HOOK_URL, secret_env: HOOK_SECRET}\n"), withURL(siem.URL+"/"+urlToken))
	for range 5 {
		h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "тема", "command": "a <b && c\u2028"}})
		h.Phone("developer").NextCard().Tap("Approve")
		h.Must(h.Audit.Seal(h.Ctx))
	}
	settle(h)

	var got []string
	var newest struct {
		Size int
		Note string
	}
	periods := map[time.Time]bool{}
	for _, e := range siem.got() {
		if e.Type != "checkpoint" {
			got = append(got, string(e.Data))
			if e.Type != e.entry.Event || !e.Timestamp.Equal(e.entry.Time) || e.id != "msg_"+e.entry.ID {
				t.Errorf("%s of %v as %s carries %s", e.Type, e.Timestamp, e.id, e.Data)
			}
			continue
		}
		period := e.Timestamp.Truncate(10 * time.Second)
		if periods[period] {
			t.Errorf("two checkpoints were sent for %v", period)
		}
		periods[period] = true
		c := newest
		if h.Must(json.Unmarshal(e.Data, &c)); c.Size > newest.Size {
			newest = c
		}
	}
	rows, _ := h.DB.Query(h.Ctx, `SELECT convert_from(body, 'UTF8') FROM audit_entries`)
	want, err := pgx.CollectRows(rows, pgx.RowTo[string])
	h.Must(err)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) || newest.Size != len(want) {
		t.Errorf("got a checkpoint of %d and\n%q, want\n%q", newest.Size, got, want)
	}
	_, err = h.Audit.Verify(h.Ctx, audit.VerifyConfig{Saved: strings.NewReader(newest.Note + "\n")}) // as jq -r saves it
	h.Must(err)
}

func TestATicketGetsTheLinkWhichIsStoredNowhere(t *testing.T) {
	t.Parallel()
	tickets := newReceiver(t, nil)
	h := newHost(t, withHooks(tickets.wants("step_started", "confirmed"), tickets.wants("confirmed")))
	id := h.AskToPush("topic")
	link := tickets.await(h, 1)[0].Link
	_, token, _ := strings.Cut(link, "start=")
	if token == "" || strings.Contains(jobsText(h), token) {
		t.Fatalf("the link is %q, and the jobs %s", link, jobsText(h))
	}
	h.Phone("developer").Scan(link).Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	settle(h)
	if got := tickets.got(); len(got) != 2 || got[1].Type != "confirmed" || got[1].Link != "" || got[1].entry.Transaction != id {
		t.Errorf("got %+v", got)
	}
}

func TestWhatAShortCommandSealedIsSentToo(t *testing.T) {
	t.Parallel()
	siem := newReceiver(t, nil)
	h := newHost(t, withHooks(siem.wants("signin_invited")))
	settle(h)
	h.Must(h.Close())
	command, err := server.Open(h.Ctx, h.Config)
	h.Must(err)
	_, err = command.SignInLink(h.Ctx, "manager", "", time.Minute)
	h.Must(err)
	h.Must(command.Audit.Seal(h.Ctx))
	h.Must(command.Close())

	h.Start()
	h.Replica()
	settle(h)
	if got := siem.got(); len(got) != 1 || got[0].entry.Person != "manager" {
		t.Errorf("got %+v", got)
	}
}

func TestAFailedEventComesAgainUnderItsID(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fail   http.HandlerFunc
		wait   time.Duration
		logged string
	}{
		"an error": {func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusBadGateway) }, time.Second, "HTTP 502"},
		"a redirect": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}, time.Second, "redirects are not followed"},
		"a dropped connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, time.Second, "EOF"},
		"a pause": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 3 * time.Second, "HTTP 429"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rec := newReceiver(t, func(n int, w http.ResponseWriter, r *http.Request) {
				if n == 1 {
					c.fail(w, r)
				}
			})
			h := newHost(t, withHooks(rec.wants("created")))
			h.AskToPush("topic")
			got := rec.await(h, 2)
			if waited := got[1].arrived.Sub(got[0].arrived); got[0].id != got[1].id || waited < c.wait {
				t.Errorf("%s came after %v as %s", got[0].id, waited, got[1].id)
			}
			if !strings.Contains(h.Log(), c.logged) || strings.Contains(jobsText(h), urlToken) {
				t.Errorf("the jobs are %s", jobsText(h))
			}
		})
	}
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	t.Parallel()
	cut := make(chan struct{})
	rec := newReceiver(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 4096))
		}
		close(cut)
	})
	h := newHost(t, withHooks(rec.wants("created")))
	h.AskToPush("topic")
	settle(h)
	<-cut
	if len(rec.got()) != 1 {
		t.Errorf("got %+v", rec.got())
	}
}

func TestAnEndpointThatHangsHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	revived := make(chan struct{})
	dead := newReceiver(t, func(_ int, _ http.ResponseWriter, r *http.Request) {
		select {
		case <-revived:
		case <-r.Context().Done():
		}
	})
	alive := newReceiver(t, nil)
	h := newHost(t, withHooks(dead.wants("signin_invited"), alive.wants("confirmed")))
	const backlog = 100
	for range backlog {
		h.SignInLink("manager")
	}
	id := h.AskToPush("topic")
	h.Phone("developer").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	alive.await(h, 1)
	if n := len(dead.got()); n > 4 {
		t.Errorf("%d requests were left hanging", n)
	}
	close(revived)
	dead.await(h, backlog)
}

func TestNothingIsSentUntilTheSecretIsRight(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ secret, complaint string }{
		{"", "HOOK_SECRET is not set"},
		{strings.TrimPrefix(secret, "whsec_"), "HOOK_SECRET is not whsec_"},
		{"whsec_c2hvcnQ=", "HOOK_SECRET is not whsec_"},
		{secret + "!", "HOOK_SECRET is not whsec_"},
	} {
		t.Run(c.secret, func(t *testing.T) {
			t.Parallel()
			rec := newReceiver(t, nil)
			h := newHost(t, withHooks(rec.wants("policy_loaded")), withSecret(c.secret))
			until(h, func() bool { return strings.Contains(h.Log(), c.complaint) })
			if len(rec.got()) > 0 {
				t.Fatalf("got %+v", rec.got())
			}
			h.Restart(withSecret(secret))
			rec.await(h, 1)
		})
	}
}

func TestAnEntryThatWasEditedInTheDatabaseIsNotSent(t *testing.T) {
	t.Parallel()
	siem := newReceiver(t, nil)
	h := newHost(t, withHooks(siem.wants("created", "confirmed")))
	h.AskToPush("topic")
	siem.await(h, 1)
	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE audit_entries DISABLE TRIGGER append_only;
		UPDATE audit_entries SET body = convert_to(replace(convert_from(body, 'UTF8'), '"created"', '"confirmed"'), 'UTF8') WHERE event = 'created'`)
	h.Must(err)
	until(h, func() bool {
		_, err := h.DB.Exec(h.Ctx, `UPDATE river_job SET state = 'available', finalized_at = NULL WHERE kind = 'deliver_webhook' AND state = 'completed'`)
		h.Must(err)
		return strings.Contains(jobsText(h), "this host did not write it") || len(siem.got()) > 1
	})
	if got := siem.got(); len(got) != 1 {
		t.Errorf("the webhook was sent %s", got[1].Data)
	}
}
