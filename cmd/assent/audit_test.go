package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"assent/internal/postgres/pgtest"
)

func TestAuditorVerifiesWithOnlyTheKey(t *testing.T) {
	m := newTeam(t)
	databaseURL := pgtest.URL(t)
	m.set("DATABASE_URL=" + databaseURL)
	m.serve()
	asking := m.assent("ask", "push", "branch=main")
	m.answer(m.developer, "main", "Approve")
	m.answer(m.reviewer, "main", "Approve")
	asking.exits(0)

	key := m.assent("audit", "key").exits(0).stdout.String()
	saved := m.write("checkpoint", m.assent("audit", "checkpoint").exits(0).stdout.String())
	m.assent("audit", "verify", "--checkpoint", saved).exits(0, "Verified", "extends the saved checkpoint")
	whole := m.assent("audit", "export").exits(0).stdout.String()
	id := regexp.MustCompile(`"transaction_id":"([^"]+)"`).FindStringSubmatch(whole)[1]
	evidence := m.assent("audit", "export", "--transaction", id).exits(0).stdout.String()
	m.assent("audit", "export", "--transaction", "unknown").exits(2, "no transaction")

	m.set("DATABASE_URL=not-a-database")
	verify := func(text string, more ...string) *process {
		return m.assent(append([]string{"audit", "verify", "--file", m.write("export.jsonl", text), "--key", key}, more...)...)
	}
	verify(whole, "--checkpoint", saved).exits(0, "extends the saved checkpoint")
	verify(evidence).exits(0, "The receipt agrees", "the host's word")
	verify(strings.Replace(whole, `"approved"`, `"denied"`, 1)).exits(1, "Not verified", "was edited")
	verify(whole, "--checkpoint", "").exits(2, "--checkpoint")
	verify(whole, "--help").exits(2)
	verify("time,event\n").exits(2, "CSV contains no proof")
	m.assent("audit", "verify", "--file", "export.jsonl").exits(2, "needs --key")

	db, err := pgx.Connect(t.Context(), databaseURL)
	m.must(err)
	defer func() { _ = db.Close(t.Context()) }()
	_, err = db.Exec(t.Context(), `SET session_replication_role = replica; DELETE FROM audit_entries WHERE event = 'approved'`)
	m.must(err)
	m.set("DATABASE_URL=" + databaseURL)
	m.assent("audit", "verify").exits(1, "was dropped")
}

func TestATransactionIsRedactedBesideARunningHost(t *testing.T) {
	m, _ := servedTeam(t)
	asking := m.assent("ask", "push", "branch=hunter2")
	m.answer(m.developer, "hunter2", "Deny")
	asking.exits(1)
	saved := m.write("checkpoint", m.assent("audit", "checkpoint").exits(0).stdout.String())
	id := m.assent("audit", "export").exits(0, "hunter2").stdout.await(`"transaction_id":"([^"]+)"`)

	m.assent("audit", "redact", "--transaction", id).exits(2, "--reason")
	m.assent("audit", "redact", "--transaction", id, "--reason", " ").exits(2, "--reason must have")
	m.assent("audit", "redact", "--transaction", "", "--reason", "A password").exits(2, "say what to erase")
	m.assent("audit", "redact", "--person", "developer", "--reason", "Left").exits(2, "still has accounts")
	m.assent("audit", "redact", "--transaction", id, "--reason", "A password").exits(0, "Entries blanked: 1.", "audit compact")
	m.assent("audit", "compact").exits(0, "now take")
	m.assent("audit", "verify", "--checkpoint", saved).exits(0, "has blanked: 1.", "extends the saved checkpoint")
	for _, format := range []string{"jsonl", "csv"} {
		if export := m.assent("audit", "export", "--format", format).exits(0, "A password").stdout.String(); strings.Contains(export, "hunter2") {
			t.Errorf("the export is:\n%s", export)
		}
	}
}
