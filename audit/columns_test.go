package audit

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/internal/postgres/pgtest"
	"assent/migrations"
)

// searchable returns a database with one confirmed transaction that fills every search column and side table.
func searchable(t *testing.T) *pgxpool.Pool {
	db, err := pgxpool.New(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	if err := migrations.Apply(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	err = pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error {
		return New(Config{DB: db, Keys: []Key{{ID: "k"}}}).Append(t.Context(), tx,
			Entry{Event: "login_confirmed", Person: "lead", Note: "laptop"},
			Entry{
				Event: "created", Transaction: "T", Action: "spend", Requester: "developer\xff", Question: "Spend\xff\xfe it\x00?",
				Values: map[string]string{"cost_usd": "12.50", "project": "shop\xff\xfe"},
			},
			Entry{Event: "step_started", Transaction: "T", Approvers: []string{"lead"}},
			Entry{Event: "approved", Transaction: "T", Person: "lead", Note: "fine"},
			Entry{Event: "confirmed", Transaction: "T"},
		)
	})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// checkSearchAfter runs sql with triggers off, as a superuser can, checks all that is searchable, and rolls back.
func checkSearchAfter(t *testing.T, db *pgxpool.Pool, sql string) error {
	tx, err := db.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tx.Rollback(t.Context()) }()
	if _, err := tx.Exec(t.Context(), `SET LOCAL session_replication_role = replica; `+sql); err != nil {
		t.Fatal(err)
	}
	var (
		body []byte
		c    columns
	)
	rows, _ := tx.Query(t.Context(), `SELECT `+searchColumns+`, body FROM audit_entries`)
	_, err = pgx.ForEachRow(rows, append(c.targets(), &body), func() error {
		var e Entry
		if err := json.Unmarshal(body, &e); err != nil {
			return err
		}
		return checkColumns(e, c)
	})
	if err != nil {
		return err
	}
	return checkSideTables(t.Context(), tx)
}

func TestTamperingWithWhatIsSearchedIsCaught(t *testing.T) {
	t.Parallel()
	db := searchable(t)
	if err := checkSearchAfter(t, db, ""); err != nil {
		t.Fatalf("untouched: %v", err)
	}
	for _, change := range []string{
		"at = at + '1 us'", "event = 'x'", "transaction_id = 'U'", "place = NULL", "tags = '{}'", "parties = parties || '{person:x}'",
		"words = words[2:]", "deadline = '-infinity'", "requester = NULL", "project = 'x'", "cost = 1.25",
	} {
		column, _, _ := strings.Cut(change, " ")
		if err := checkSearchAfter(t, db, `UPDATE audit_entries SET `+change+` WHERE event = 'created'`); err == nil || !strings.Contains(err.Error(), `"`+column+`"`) {
			t.Errorf("%s gave %v", change, err)
		}
	}
	for _, sql := range []string{
		`DELETE FROM audit_tags WHERE tag = 'outcome:confirmed'`,
		`INSERT INTO audit_tags SELECT 'person:stranger', place, true FROM audit_endings`,
		`UPDATE audit_tags SET party = false WHERE tag = 'person:lead' AND party`,
		`DELETE FROM audit_words WHERE words @@ 'fine'`,
		`UPDATE audit_words SET words = ts_delete(words, 'fine')`,
		`DELETE FROM audit_endings`,
		`UPDATE audit_endings SET cost = NULL`,
		`UPDATE audit_endings SET outcome = 'declined'`,
		`UPDATE audit_endings SET began = began - interval '1 day'`,
		`INSERT INTO audit_endings SELECT place, 99, outcome, began, waited FROM audit_endings`,
	} {
		if err := checkSearchAfter(t, db, sql); err == nil || !strings.Contains(err.Error(), "transaction T") {
			t.Errorf("%s gave %v", sql, err)
		}
	}
}

func TestSideTablesAreAppendOnly(t *testing.T) {
	t.Parallel()
	db := searchable(t)
	for _, table := range []string{"audit_tags", "audit_words", "audit_endings"} {
		for _, sql := range []string{`UPDATE ` + table + ` SET place = place`, `DELETE FROM ` + table, `TRUNCATE ` + table} {
			if _, err := db.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "append-only") {
				t.Errorf("%s gave %v", sql, err)
			}
		}
	}
}
