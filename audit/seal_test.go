package audit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"assent/audit"
)

func wantSealed(t testing.TB, log *audit.Log, n int64) {
	t.Helper()
	if r, err := log.Verify(t.Context(), audit.VerifyConfig{}); err != nil || r.TreeSize != n || r.Waiting != 0 {
		t.Fatalf("got %+v, %v; want %d entries, all sealed", r, err, n)
	}
}

func TestCheckpointsAreWhatTlogComputes(t *testing.T) {
	t.Parallel()
	log, db := newLog(t)
	public, err := note.NewVerifier(log.PublicKey())
	must(t, err)
	var stored []tlog.Hash
	read := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for n := range int64(20) {
		appendTo(t, log, db, notes(1)...)
		must(t, log.Seal(t.Context()))
		var body []byte
		must(t, db.QueryRow(t.Context(), `SELECT body FROM audit_entries WHERE id = $1`, n+1).Scan(&body))
		hashes, hashErr := tlog.StoredHashes(n, body, read)
		stored = append(stored, hashes...)
		root, rootErr := tlog.TreeHash(n+1, read)
		newest, err := log.Checkpoint(t.Context())
		opened, openErr := note.Open(newest.Note, note.VerifierList(public))
		must(t, errors.Join(hashErr, rootErr, err, openErr))
		if want := fmt.Sprintf("%s\n%d\n%s\n", public.Name(), n+1, root); opened.Text != want {
			t.Fatalf("the checkpoint is %q, want %q", opened.Text, want)
		}
	}
}

func TestEntryThatCommitsLateIsStillSealed(t *testing.T) {
	t.Parallel()
	log, db := newLog(t)
	must(t, pgx.BeginFunc(t.Context(), db, func(slow pgx.Tx) error {
		must(t, log.Append(t.Context(), slow, notes(1)...))
		appendTo(t, log, db, notes(2)...)
		must(t, log.Seal(t.Context()))
		wantSealed(t, log, 2)
		return nil
	}))
	must(t, log.Seal(t.Context()))
	wantSealed(t, log, 3)
}

func TestReplicasBuildOneTree(t *testing.T) {
	t.Parallel()
	log, db := newLog(t)
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			replica := restarted(db)
			for range 15 {
				appended := pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error { return replica.Append(t.Context(), tx, notes(2)...) })
				if err := errors.Join(appended, replica.Seal(t.Context())); err != nil {
					t.Error(err)
				}
			}
		})
	}
	replicas.Wait()
	wantSealed(t, log, 120)
}

func TestSealerRetriesABatchThatWasUndone(t *testing.T) {
	t.Parallel()
	log, _ := newLog(t, notes(3)...)
	ctx, stop := context.WithCancel(t.Context())
	var logged strings.Builder
	var sealer sync.WaitGroup
	replies := make(chan error)
	sealer.Go(func() {
		log.RunSealer(ctx, audit.SealerConfig{
			Log:          slog.New(slog.NewTextHandler(&logged, nil)),
			OnCheckpoint: func(context.Context, pgx.Tx, audit.Checkpoint) error { return <-replies },
		})
	})
	replies <- errors.New("no room for the job")
	replies <- nil
	must(t, log.Seal(t.Context())) // waits for that batch; sealing another would block on replies
	stop()
	sealer.Wait()
	wantSealed(t, log, 3)
	if !strings.Contains(logged.String(), "no room for the job") {
		t.Errorf("the failure was not logged: %q", &logged)
	}
}

// A cutConn fails at its first commit: before Postgres gets it, or once Postgres has answered.
type cutConn struct {
	net.Conn
	saved      bool
	cut        *atomic.Bool
	committing atomic.Bool
}

func (c *cutConn) Write(b []byte) (int, error) {
	if bytes.Contains(b, []byte("commit\x00")) && !c.cut.Swap(true) {
		if !c.saved {
			return 0, errors.Join(net.ErrClosed, c.Close())
		}
		c.committing.Store(true)
	}
	return c.Conn.Write(b)
}

func (c *cutConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if c.committing.Load() {
		return 0, errors.Join(net.ErrClosed, c.Close())
	}
	return n, err
}

func TestLostCommitLeavesNoGapOrFork(t *testing.T) {
	t.Parallel()
	for saved, sizeAfter := range map[bool]int64{false: 0, true: 3} {
		log, db := newLog(t, notes(3)...)
		cfg, cut := db.Config(), new(atomic.Bool)
		cfg.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			return &cutConn{Conn: conn, saved: saved, cut: cut}, err
		}
		flaky, err := pgxpool.NewWithConfig(t.Context(), cfg)
		must(t, err)
		t.Cleanup(flaky.Close)
		replica := restarted(flaky)
		if replica.Seal(t.Context()) == nil {
			t.Fatal("the commit was not lost")
		}
		between, err := log.Checkpoint(t.Context())
		if must(t, err); between.Size != sizeAfter {
			t.Errorf("%d entries are sealed, want %d", between.Size, sizeAfter)
		}
		appendTo(t, log, db, notes(2)...)
		must(t, replica.Seal(t.Context()))
		wantSealed(t, log, 5)
		_, err = log.Verify(t.Context(), audit.VerifyConfig{Saved: bytes.NewReader(between.Note)})
		must(t, err)
	}
}

func TestSealerSignsNoForgeryAndNoCopy(t *testing.T) {
	t.Parallel()
	log, db, _ := threeApprovals(t)
	appendTo(t, log, db, notes(1)...)
	for _, sql := range []string{
		`INSERT INTO audit_entries (body, key_id, mac, at, event) VALUES ('{}', 'new', '', now(), ''), ('{}', 'unknown', '', now(), '')`,
		fmt.Sprintf(copyRow, 2), fmt.Sprintf(copyRow, 10),
	} {
		_, err := db.Exec(t.Context(), sql)
		must(t, err)
	}
	appendTo(t, log, db, notes(1)...)
	if r, err := verifyText(log, export(t, log, audit.Filter{})); err != nil || r.TreeSize != 11 {
		t.Errorf("got %+v, %v; want only the 11 genuine entries sealed", r, err)
	}
	wantFault(t, verify(t, log), "row 11 of audit_entries was added")
}

func TestSealerExtendsOnlyTheTreeThatItSigned(t *testing.T) {
	t.Parallel()
	_, db, restore := threeApprovals(t)
	for _, sql := range []string{
		`UPDATE audit_leaves SET hash = sha256('x') WHERE position = 8`,
		`UPDATE audit_leaves SET parents = '' WHERE position = 7`,
		`INSERT INTO audit_leaves VALUES (9, 99, sha256('x'), '')`,
		`DELETE FROM audit_checkpoints`,
		`INSERT INTO audit_checkpoints SELECT 10, note FROM audit_checkpoints WHERE size = 9`,
	} {
		log := restarted(db)
		appendTo(t, log, db, notes(1)...)
		tamper(t, db, "%s", sql)
		wantFault(t, log.Seal(t.Context()), "checkpoint")
		restore()
	}
}

func TestTreeIsAppendOnly(t *testing.T) {
	t.Parallel()
	_, db := newLog(t)
	for _, sql := range []string{`UPDATE audit_leaves SET hash = ''`, `TRUNCATE audit_leaves`, `DELETE FROM audit_checkpoints`} {
		if _, err := db.Exec(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s gave %v", sql, err)
		}
	}
}

func TestAReplicaThatMissedARotationStillFilesWhatItSeals(t *testing.T) {
	t.Parallel()
	log, db := newLog(t)
	first, second := audit.Key{ID: "a", Secret: []byte("a")}, audit.Key{ID: "b", Secret: []byte("b")}
	stale, fresh := log.WithKeys([]audit.Key{first}), log.WithKeys([]audit.Key{first, second})
	appendTo(t, fresh, db, audit.Entry{Event: "created", Transaction: "T", Action: "x"})
	must(t, fresh.Seal(t.Context()))
	appendTo(t, stale, db, audit.Entry{Event: "confirmed", Transaction: "T"})
	must(t, stale.Seal(t.Context()))

	rows, err := fresh.List(t.Context(), audit.Filter{Outcome: "confirmed"}, "", 10)
	if must(t, err); len(rows) != 1 {
		t.Errorf("%d transactions are listed as confirmed", len(rows))
	}
	_, err = fresh.Verify(t.Context(), audit.VerifyConfig{})
	must(t, err)
}
