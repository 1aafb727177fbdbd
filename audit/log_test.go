package audit_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/audit"
	"assent/internal/postgres/pgtest"
	"assent/migrations"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var key = audit.Key{ID: "new", Secret: []byte("the newer key")}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLog(t testing.TB, entries ...audit.Entry) (*audit.Log, *pgxpool.Pool) {
	t.Helper()
	db, err := pgxpool.New(t.Context(), pgtest.URL(t))
	must(t, err)
	t.Cleanup(db.Close)
	must(t, migrations.Apply(t.Context(), db))
	log := restarted(db)
	must(t, pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error { return log.Append(t.Context(), tx, entries...) }))
	return log, db
}

func TestLogIsAppendOnly(t *testing.T) {
	t.Parallel()
	_, db := newLog(t, audit.Entry{Event: "denied"})
	for _, sql := range []string{`UPDATE audit_entries SET event = 'approved'`, `DELETE FROM audit_entries`, `TRUNCATE audit_entries CASCADE`} {
		if _, err := db.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s gave %v", sql, err)
		}
	}
}

func TestExportHoldsTheBytesThatTheMACCovers(t *testing.T) {
	t.Parallel()
	log, db := newLog(t, audit.Entry{Event: "denied", Note: "two\nlines, a NUL \x00 and <b>"})
	var export bytes.Buffer
	must(t, log.ExportJSONL(t.Context(), &export, audit.Filter{}))
	var stored []byte
	must(t, db.QueryRow(t.Context(), `SELECT mac FROM audit_entries WHERE key_id = 'new'`).Scan(&stored))

	lines := slices.Collect(bytes.Lines(export.Bytes())) // a header, a block's proof, the entry, and the end
	mac := hmac.New(sha256.New, key.Secret)
	mac.Write(bytes.TrimSuffix(lines[2], []byte("\n")))
	if len(lines) != 4 || !hmac.Equal(mac.Sum(nil), stored) {
		t.Errorf("the export is not the entry that was stored:\n%s", &export)
	}
}

func exportColumn(t *testing.T, log *audit.Log, f audit.Filter, name string) []string {
	t.Helper()
	var export bytes.Buffer
	must(t, log.ExportCSV(t.Context(), &export, f))
	text, marked := strings.CutPrefix(export.String(), "\uFEFF")
	if !marked {
		t.Error("with no byte order mark, Excel misreads all but ASCII")
	}
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	var cells []string
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], name)])
	}
	return cells
}

func TestCSVCellsStayText(t *testing.T) {
	t.Parallel()
	var entries []audit.Entry
	for _, note := range []string{"=1+1", "+1", "-1", "-1-1", "-Inf", "@SUM(A1)", "\t=1", "a = b", "one,\n\"two\""} {
		entries = append(entries, audit.Entry{Event: "denied", Note: note})
	}
	log, _ := newLog(t, entries...)
	want := []string{"'=1+1", "'+1", "-1", "'-1-1", "'-Inf", "'@SUM(A1)", "'\t=1", "a = b", "one,\n\"two\""}
	if got := exportColumn(t, log, audit.Filter{}, "note"); !slices.Equal(got, want) {
		t.Errorf("the notes are %q, want %q", got, want)
	}
}

func TestExportIncludesFromAndNotTo(t *testing.T) {
	t.Parallel()
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	log, _ := newLog(t, audit.Entry{Event: "first", Time: day(1)}, audit.Entry{Event: "second", Time: day(2)}, audit.Entry{Event: "third", Time: day(3)})
	if got := exportColumn(t, log, audit.Filter{From: day(2), To: day(3)}, "event"); !slices.Equal(got, []string{"second"}) {
		t.Errorf("exported %v", got)
	}
}
