package pgtest_test

import (
	"context"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A database is reached through a link, by one connection at a time. Every test creates the same
// tables, which shows that each has a database of its own.
type database struct {
	*pgtest.Link
	t    *testing.T
	pool *pgxpool.Pool
}

func newDatabase(t *testing.T) database {
	t.Helper()
	link := pgtest.Proxy(t, pgtest.URL(t))
	pool, err := pgxpool.New(t.Context(), link.URL()+"&pool_max_conns=1")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	if _, err := pool.Exec(t.Context(), "CREATE TABLE audit_entries (n int); CREATE TABLE jobs (n int)"); err != nil {
		t.Fatal(err)
	}
	return database{link, t, pool}
}

func (d database) insert(table string) error {
	return pgx.BeginFunc(d.t.Context(), d.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(d.t.Context(), "INSERT INTO "+table+" VALUES ($1)", 1)
		return err
	})
}

func (d database) mustInsert(table string) {
	d.t.Helper()
	if err := d.insert(table); err != nil {
		d.t.Fatalf("insert into %s: %v", table, err)
	}
}

func (d database) wantEntries(want int) {
	d.t.Helper()
	var got int
	if err := d.pool.QueryRow(d.t.Context(), "SELECT count(*) FROM audit_entries").Scan(&got); err != nil || got != want {
		d.t.Fatalf("entries = %d, %v; want %d", got, err, want)
	}
}

func TestLossStrikesTheNextAuditedCommitOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lose  func(*pgtest.Link)
		saved int
	}{
		"commit": {(*pgtest.Link).LoseNextCommit, 0},
		"reply":  {(*pgtest.Link).LoseNextCommitReply, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDatabase(t)
			d.mustInsert("audit_entries") // from here on pgx sends only the statement's name
			c.lose(d.Link)
			d.mustInsert("jobs")
			if !d.Armed() {
				t.Fatal("a commit with no audit entry used up the loss")
			}
			if d.insert("audit_entries") == nil || d.Armed() {
				t.Fatal("the commit was not lost")
			}
			d.wantEntries(1 + c.saved)
			d.mustInsert("audit_entries")
			d.wantEntries(2 + c.saved)
		})
	}
}

func TestReadingTheLogIsNotWriting(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.LoseNextCommit()
	err := pgx.BeginFunc(t.Context(), d.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), "INSERT INTO jobs SELECT n FROM audit_entries WHERE n > $1", 0)
		return err
	})
	if err != nil || !d.Armed() {
		t.Fatalf("a commit that only read the log was lost: %v", err)
	}
}

func TestCutLinkPassesNothingUntilRestored(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.Cut()
	if d.insert("audit_entries") == nil {
		t.Fatal("an open connection survived the cut")
	}
	if conn, err := pgx.Connect(t.Context(), d.URL()); err == nil {
		_ = conn.Close(context.Background())
		t.Fatal("a new connection got through the cut")
	}
	d.Restore()
	d.wantEntries(0)
}
