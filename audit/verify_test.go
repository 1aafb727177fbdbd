package audit_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/audit"
)

func appendTo(t testing.TB, log *audit.Log, db *pgxpool.Pool, entries ...audit.Entry) {
	t.Helper()
	must(t, pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error { return log.Append(t.Context(), tx, entries...) }))
}

// restarted returns the same log as a new process sees it.
func restarted(db *pgxpool.Pool) *audit.Log {
	return audit.New(audit.Config{
		DB: db, Keys: []audit.Key{{ID: "old", Secret: []byte("the older key")}, key}, CostSlot: "cost_usd", GroupSlot: "project",
		Transactions: `SELECT id, created_at, outcome, true AS consumed, true AS exchanged, true AS voided, 0 AS entries FROM transactions`,
	})
}

// tamper runs sql as a superuser who has switched the triggers off.
func tamper(t testing.TB, db *pgxpool.Pool, sql string, args ...any) {
	t.Helper()
	_, err := db.Exec(t.Context(), "SET LOCAL session_replication_role = replica;"+fmt.Sprintf(sql, args...))
	must(t, err)
}

// threeApprovals returns a log of nine entries, in rows 1 to 9, with a checkpoint after every third,
// and a function that puts it back as it was.
func threeApprovals(t *testing.T) (log *audit.Log, db *pgxpool.Pool, restore func()) {
	t.Helper()
	log, db = newLog(t)
	for day := 1; day <= 3; day++ {
		appendTo(t, log, db, approval(fmt.Sprint("t", day), march(day))...)
		must(t, log.Seal(t.Context()))
	}
	return log, db, keep(t, db, "audit_entries", "audit_leaves", "audit_checkpoints", "audit_tags")
}

// keep returns a function that puts tables back as they are now.
func keep(t *testing.T, db *pgxpool.Pool, tables ...string) (restore func()) {
	var undo string
	for _, table := range tables {
		tamper(t, db, `CREATE TABLE kept_%[1]s AS TABLE %[1]s`, table)
		undo += fmt.Sprintf(`DELETE FROM %[1]s; INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE kept_%[1]s;`, table)
	}
	return func() { tamper(t, db, "%s", undo) }
}

func verify(t testing.TB, log *audit.Log) error {
	_, err := log.Verify(t.Context(), audit.VerifyConfig{})
	return err
}

const (
	copyRow = `INSERT INTO audit_entries (body, key_id, mac, at, event, transaction_id)
		SELECT body, key_id, mac, at, event, transaction_id FROM audit_entries WHERE id = %d`
	swapLeaves = `DELETE FROM audit_leaves WHERE position IN (%[1]d - 1, %[1]d);
		INSERT INTO audit_leaves SELECT 2*%[1]d - 1 - position, entry_id, hash, parents FROM kept_audit_leaves WHERE position IN (%[1]d - 1, %[1]d)`
	cutAfter = `DELETE FROM audit_entries WHERE id > %[1]d; DELETE FROM audit_leaves WHERE position >= %[1]d; DELETE FROM audit_checkpoints WHERE size > %[1]d;
		DELETE FROM audit_tags WHERE place NOT IN (SELECT place FROM audit_entries WHERE place IS NOT NULL);
		DELETE FROM audit_words WHERE entry > %[1]d; DELETE FROM audit_endings WHERE entry > %[1]d`
)

func TestSuperuserIsCaughtAtEveryPosition(t *testing.T) {
	t.Parallel()
	log, db, restore := threeApprovals(t)
	for n := 1; n <= 9; n++ {
		caught := func(sql, want string, args ...any) {
			t.Helper()
			tamper(t, db, sql, n)
			wantFault(t, verify(t, log), want, args...)
			restore()
		}
		caught(`UPDATE audit_entries SET body = body || ' ' WHERE id = %d`, "entry %d (row %[1]d of audit_entries) was edited", n)
		caught(`UPDATE audit_entries SET transaction_id = 'other' WHERE id = %d`, `entry %d (row %[1]d of audit_entries) was edited: its search column "transaction_id"`, n)
		caught(`DELETE FROM audit_entries WHERE id = %d`, "entry %d was dropped", n)
		caught(`DELETE FROM audit_entries WHERE id = %d; DELETE FROM audit_leaves WHERE entry_id = %[1]d`, "entry %d was dropped", n)
		caught(copyRow, "row %d of audit_entries was added", 9+n)
		if n < 9 {
			caught(`UPDATE audit_entries e SET body = o.body, mac = o.mac FROM kept_audit_entries o WHERE e.id + o.id = 2*%d + 1 AND e.id IN (%[1]d, %[1]d + 1)`,
				"entry %d (row %[1]d of audit_entries) was moved", n)
			caught(swapLeaves, "something in entries %d to", (n-1)/3*3+1)
		}
	}
	must(t, verify(t, log))
}

func TestWhatIsDerivedFromEntriesIsChecked(t *testing.T) {
	t.Parallel()
	log, db, restore := threeApprovals(t)
	const stored = `DELETE FROM transactions; INSERT INTO transactions (id, client, action, requester, created_at, expires_at, terms, progress, outcome, ended_at)
		VALUES ('%s', '', '', '', now(), now(), '{}', '{}', '%s', now())`
	for sql, want := range map[string]string{
		`DELETE FROM audit_tags WHERE tag = 'person:reviewer'`:    "audit_tags differs from the entries of transaction t1",
		`UPDATE audit_checkpoints SET note = 'x' WHERE size = 6`:  "the checkpoint of 6 entries is not signed",
		`DELETE FROM audit_checkpoints WHERE size = 9`:            "entries 7 to 9 were added, or a checkpoint removed",
		`UPDATE audit_leaves SET parents = '' WHERE position = 3`: "the tree's hashes at entry 4",
		fmt.Sprintf(stored, "t2", "declined"):                     "t2 is stored as declined, but its entries say confirmed",
		fmt.Sprintf(stored, "planted", "confirmed"):               "planted is stored as confirmed, but has no entries",
		`ALTER TABLE audit_entries ALTER id SET GENERATED BY DEFAULT;
		UPDATE audit_entries SET id = 0 WHERE id = 5; UPDATE audit_leaves SET entry_id = 0 WHERE entry_id = 5`: "moved within transaction t2",
	} {
		tamper(t, db, "%s", sql)
		wantFault(t, verify(t, log), "%s", want)
		restore()
		tamper(t, db, stored, "t2", "confirmed")
	}
	must(t, verify(t, log))
}

func TestCutTailShowsOnlyAgainstASavedCheckpoint(t *testing.T) {
	t.Parallel()
	log, db, _ := threeApprovals(t)
	saved, err := log.Checkpoint(t.Context())
	must(t, err)
	against := func(log *audit.Log) []error {
		windows := slices.Concat([]byte("\uFEFF"), bytes.ReplaceAll(saved.Note, []byte("\n"), []byte("\r\n")))
		_, inDatabase := log.Verify(t.Context(), audit.VerifyConfig{Saved: bytes.NewReader(windows)})
		_, inFile := audit.VerifyExport(strings.NewReader(export(t, log, audit.Filter{})), log.PublicKey(), audit.VerifyConfig{Saved: bytes.NewReader(saved.Note)})
		return []error{inDatabase, inFile}
	}
	appendTo(t, log, db, notes(2)...)
	for _, err := range against(log) {
		must(t, err)
	}
	part := strings.NewReader(export(t, log, audit.Filter{Transaction: "t2"}))
	if _, err := audit.VerifyExport(part, log.PublicKey(), audit.VerifyConfig{Saved: bytes.NewReader(saved.Note)}); err == nil {
		t.Error("a partial export claimed to extend a checkpoint")
	}

	tamper(t, db, cutAfter, 6)
	must(t, verify(t, log))
	for _, err := range against(log) {
		wantFault(t, err, "entries 7 to 9 were dropped from the end")
	}

	appendTo(t, log, db, notes(4)...)
	wantFault(t, log.Seal(t.Context()), "no longer begins with the 11 entries")
	log = restarted(db)
	must(t, log.Seal(t.Context()))
	for _, err := range against(log) {
		wantFault(t, err, "does not extend the saved checkpoint")
	}
}

func TestTrailChecksOneTransaction(t *testing.T) {
	t.Parallel()
	log, db, restore := threeApprovals(t)
	appendTo(t, log, db, audit.Entry{Event: "consumed", Transaction: "t2"})
	if p, err := log.Trail(t.Context(), "t2", 4); err != nil || len(p.Entries) != 4 || p.Sealed != 3 || p.TreeSize != 9 || p.Fault != "" {
		t.Errorf("got %+v, %v", p, err)
	}
	for _, sql := range []string{
		`UPDATE audit_entries SET body = body || ' ' WHERE id = 5`, `UPDATE audit_entries SET transaction_id = 't2' WHERE id = 8`,
		fmt.Sprintf(copyRow, 5), fmt.Sprintf(swapLeaves, 5), `UPDATE audit_leaves SET hash = '' WHERE position = 8`,
	} {
		tamper(t, db, "%s", sql)
		if p, err := log.Trail(t.Context(), "t2", 3); err != nil || p.Fault == "" {
			t.Errorf("got %+v, %v after %s", p, err, sql)
		}
		restore()
	}
}

func TestFirstOfSeveralFaultsIsNamedInALongLog(t *testing.T) {
	t.Parallel()
	log, db := newLog(t)
	audit.Seed(t, log, 2100)
	must(t, log.Seal(t.Context()))
	wantSealed(t, log, 2100)
	tamper(t, db, `UPDATE audit_entries SET event = 'hidden' WHERE id IN (700, 900); DELETE FROM audit_entries WHERE id = 950`)
	wantFault(t, verify(t, log), `entry 700 (row 700 of audit_entries) was edited: its search column "event"`)
}
