package audit_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/audit"
	"assent/internal/query"
)

// searchable returns a log with one confirmed transaction that fills every search column and table.
// Each entry is sealed in a batch of its own.
func searchable(t *testing.T) (*audit.Log, *pgxpool.Pool) {
	log, db := newLog(t)
	for _, e := range []audit.Entry{
		{Event: "login_confirmed", Person: "lead", Note: "laptop"},
		{
			Event: "created", Transaction: "T", Action: "spend", Requester: "developer\xff", Question: "Spend\xff\xfe it\x00?",
			Values: map[string]string{"cost_usd": "12.50", "project": "shop\xff\xfe", "gate_findings": "git/stash\t2"},
		},
		{Event: "step_started", Transaction: "T", Approvers: []string{"lead"}},
		{Event: "approved", Transaction: "T", Person: "lead", Note: "fine"},
		{Event: "confirmed", Transaction: "T"},
	} {
		appendTo(t, log, db, e)
		must(t, verify(t, log)) // an entry that is only waiting is no fault
		must(t, log.Seal(t.Context()))
	}
	return log, db
}

func TestTamperingWithWhatIsSearchedIsCaught(t *testing.T) {
	t.Parallel()
	log, db := searchable(t)
	restore := keep(t, db, "audit_entries", "audit_tags", "audit_words", "audit_endings")
	caught := func(sql, want string) {
		t.Helper()
		tamper(t, db, "%s", sql)
		wantFault(t, verify(t, log), "%s", want)
		restore()
	}
	for _, change := range []string{"at = at + '1 us'", "event = 'x'", "transaction_id = 'U'", "place = NULL", "deadline = '-infinity'"} {
		column, _, _ := strings.Cut(change, " ")
		caught(`UPDATE audit_entries SET `+change+` WHERE event = 'created'`, `"`+column+`"`)
	}
	for _, sql := range []string{
		`DELETE FROM audit_tags WHERE tag = 'outcome:confirmed'`,
		`INSERT INTO audit_tags SELECT 'person:stranger', place, true FROM audit_endings`,
		`UPDATE audit_tags SET party = false WHERE tag = 'person:lead' AND party`,
		`DELETE FROM audit_words WHERE words @@ 'fine'`,
		`UPDATE audit_words SET words = ts_delete(words, 'fine')`,
		`DELETE FROM audit_endings`,
		`UPDATE audit_endings SET cost = NULL`,
		`UPDATE audit_endings SET project = 'other'`,
		`UPDATE audit_endings SET outcome = 'declined'`,
		`UPDATE audit_endings SET began = began - interval '1 day'`,
		`UPDATE audit_endings SET began = 'infinity'`,
		`UPDATE audit_endings SET action = 'other'`,
		`UPDATE audit_endings SET rules = ''`,
		`UPDATE audit_endings SET answer = 'no'`,
		`INSERT INTO audit_endings SELECT place, 99, outcome, began, waited, requester, project, cost, action, rules, answer FROM audit_endings`,
	} {
		caught(sql, "transaction T")
	}
	caught(`DELETE FROM audit_words WHERE entry = 1`, "the entry with id 1")
	caught(`INSERT INTO audit_tags VALUES ('person:stranger', 'nowhere', true)`, "belongs to no entry")
	must(t, verify(t, log))
}

func TestQueueingASealedEntryAgainDoesNotExcuseItsMissingRows(t *testing.T) {
	t.Parallel()
	log, db := searchable(t)
	tamper(t, db, `DELETE FROM audit_endings; INSERT INTO audit_unsealed VALUES (5)`)
	wantFault(t, verify(t, log), "transaction T")
}

func TestEntryThatAnEarlierReleaseFiledIsSealed(t *testing.T) {
	t.Parallel()
	_, db := searchable(t)
	tamper(t, db, `DELETE FROM audit_leaves; DELETE FROM audit_checkpoints; INSERT INTO audit_unsealed SELECT id FROM audit_entries`)
	log := restarted(db)
	must(t, verify(t, log))
	must(t, log.Seal(t.Context()))
	wantSealed(t, log, 5)
}

func TestSearchIsRefusedWhileSealingFails(t *testing.T) {
	t.Parallel()
	log, db := searchable(t)
	tamper(t, db, `ALTER TABLE audit_checkpoints ADD CHECK (false) NOT VALID`)
	appendTo(t, log, db, audit.Entry{Event: "created", Transaction: "U", Requester: "lead"})

	_, listErr := log.List(t.Context(), audit.Filter{Viewer: "lead"}, "", 50)
	_, overviewErr := log.Overview(t.Context(), audit.Filter{})
	for _, err := range []error{listErr, overviewErr, log.ExportCSV(t.Context(), io.Discard, audit.Filter{Text: "u"})} {
		if !errors.Is(err, audit.ErrSearchBehind) {
			t.Errorf("got %v", err)
		}
	}
	if got := listed(t, log, audit.Filter{}); got != "U T " {
		t.Errorf("the whole list is %q", got)
	}
	if got := exportColumn(t, log, audit.Filter{Transaction: "U"}, "event"); len(got) != 1 {
		t.Errorf("exported %v", got)
	}
}

func TestTrailIsInOrder(t *testing.T) {
	t.Parallel()
	_, db := searchable(t)
	var b query.Builder
	texts := audit.SelectTexts(&b, b.Arg("T"))
	must(t, b.Run(t.Context(), db, ""))
	trail := texts()
	if len(trail) != 4 || !strings.Contains(string(trail[0]), `"created"`) || !strings.Contains(string(trail[3]), `"confirmed"`) {
		t.Errorf("got %s", trail)
	}
}

func TestSearchTablesAreAppendOnly(t *testing.T) {
	t.Parallel()
	_, db := newLog(t)
	for _, table := range []string{"audit_tags", "audit_words", "audit_endings"} {
		for _, sql := range []string{`UPDATE ` + table + ` SET place = place`, `DELETE FROM ` + table, `TRUNCATE ` + table} {
			if _, err := db.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "append-only") {
				t.Errorf("%s gave %v", sql, err)
			}
		}
	}
}
