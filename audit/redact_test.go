package audit_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/audit"
)

// redactSecond blanks the second of three approvals, whose entries are rows 4 to 6.
func redactSecond(t *testing.T) (*audit.Log, *pgxpool.Pool) {
	t.Helper()
	log, db, _ := threeApprovals(t)
	must(t, pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error {
		_, err := log.Redact(t.Context(), tx, audit.Redaction{
			Entry:   audit.Entry{Transaction: "t2"},
			Targets: audit.Targets{Transactions: []string{"t2"}},
			Blank:   func(e *audit.Entry) { e.Actor = "someone" },
		})
		return err
	}))
	return log, db
}

// blankWithTheKey writes what a redaction would, as someone who has the host's key could.
func blankWithTheKey(t *testing.T, db *pgxpool.Pool, row int, by string) {
	t.Helper()
	var body []byte
	must(t, db.QueryRow(t.Context(), `SELECT convert_to(format('{"blanked":{"by":"%s","leaf":"%s"},', $2::text, encode(hash, 'base64')), 'UTF8') ||
			convert_to(substr(regexp_replace(convert_from(body, 'UTF8'), '"id":"\w+"', '"id":"' || left(encode(sha256((convert_from(body, 'UTF8')::json->>'id')::bytea), 'hex'), 32) || '"'), 2), 'UTF8')
		FROM audit_entries JOIN audit_leaves ON entry_id = id WHERE id = $1`, row, by).Scan(&body))
	mac := hmac.New(sha256.New, key.Secret)
	mac.Write(body)
	tamper(t, db, `UPDATE audit_entries SET body = '\x%x', mac = '\x%x', redaction = '%s' WHERE id = %d`, body, mac.Sum(nil), by, row)
}

func TestABlankedEntryVerifiesOnlyWithTheRedactionThatCoversIt(t *testing.T) {
	t.Parallel()
	log, db := redactSecond(t)
	report, err := log.Verify(t.Context(), audit.VerifyConfig{})
	if err != nil || report.Blanked != 3 || report.Entries != 10 {
		t.Fatalf("the report is %+v (error: %v)", report, err)
	}
	var genuine string
	must(t, db.QueryRow(t.Context(), `SELECT redaction FROM audit_entries WHERE event = 'redacted'`).Scan(&genuine))
	_, err = db.Exec(t.Context(), `DROP TABLE kept_audit_entries`)
	must(t, err)
	restore := keep(t, db, "audit_entries")
	for _, by := range []string{"NOSUCHREDACTION", genuine} {
		blankWithTheKey(t, db, 8, by)
		wantFault(t, verify(t, log), "no redaction in the log covers that")
		for _, f := range []audit.Filter{{}, {Transaction: "t3"}} {
			_, err := verifyText(log, export(t, log, f))
			wantFault(t, err, "no redaction in the log covers that")
		}
		restore()
	}
}

func TestWhatIsLeftOfABlankedEntryCannotBeEdited(t *testing.T) {
	t.Parallel()
	log, db := redactSecond(t)
	lines := strings.SplitAfter(export(t, log, audit.Filter{}), "\n")
	edited := 0
	for i, line := range lines {
		if strings.Contains(line, "someone") || strings.Contains(line, `"redacted"`) {
			edited++
			for _, changed := range [][]string{slices.Delete(slices.Clone(lines), i, i+1), slices.Replace(slices.Clone(lines), i, i+1, strings.Replace(line, "t2", "t1", 1))} {
				_, err := verifyText(log, changed...)
				wantFault(t, err, "entry")
			}
		}
	}
	if edited != 4 {
		t.Errorf("%d lines were tried", edited)
	}

	tamper(t, db, `UPDATE audit_entries SET body = convert_to(replace(convert_from(body, 'UTF8'), 'someone', 'another'), 'UTF8') WHERE id = 5`)
	wantFault(t, verify(t, log), "entry 5 (row 5 of audit_entries) was edited")
	_, err := verifyText(log, export(t, log, audit.Filter{}))
	wantFault(t, err, "entry 5 was edited")
}
