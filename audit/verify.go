package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

// VerifyConfig contains the options of [Log.Verify] and [VerifyExport].
type VerifyConfig struct {
	// Saved, if set, reads a checkpoint kept from earlier, which the log must still extend.
	Saved io.Reader
	// Progress, if set, is called now and then with the number of entries checked, and their
	// total, which is 0 if unknown.
	Progress func(done, total int64)
	// Check, if set, is given the text of each genuine entry, in the log's order, and may return a [Fault].
	// That is reported only if nothing else is wrong: an altered log explains it better.
	Check func(text []byte) error
}

// An entryCheck runs [VerifyConfig.Check] until it first fails, and matches blanked entries with their redactions.
type entryCheck struct {
	blanks blanks
	check  func(text []byte) error
	err    error
}

func (c *entryCheck) add(text []byte) {
	c.blanks.add(text)
	if c.check != nil && c.err == nil {
		c.err = c.check(text)
	}
}

func (c VerifyConfig) report(done, total int64) {
	if c.Progress != nil {
		c.Progress(done, total)
	}
}

// A Report says what was verified.
type Report struct {
	Origin string
	// Entries were checked against a checkpoint of TreeSize entries.
	Entries, TreeSize int64
	// Blanked counts those of Entries that a redaction in the log has blanked.
	Blanked int64
	// Waiting counts the host's own entries that were not sealed yet.
	Waiting int64
	// SavedSize is the size of [VerifyConfig.Saved].
	SavedSize int64
	// Selection says what a partial export was asked to contain.
	Selection string
	// Receipt reports that an export contains a receipt, which matches its entries.
	Receipt bool
}

// Verify checks one snapshot of the whole database, in constant memory: every entry against its MAC,
// its leaf and the signed checkpoints, and all that is derived from entries against their text.
// It returns a [Fault] for the first thing that was altered. Entries are numbered from 1.
func (l *Log) Verify(ctx context.Context, cfg VerifyConfig) (Report, error) {
	saved, err := readSaved(cfg.Saved, withRevoked(l.notary.verifier, l.notary.revoked))
	if err != nil {
		return Report{}, err
	}
	r := Report{Origin: l.notary.signer.Name(), SavedSize: saved.N}
	err = l.snapshot(ctx, func(tx pgx.Tx) (err error) {
		var adopt string
		if err := tx.QueryRow(ctx, `SELECT format('SET TRANSACTION SNAPSHOT %L', pg_export_snapshot())`).Scan(&adopt); err != nil {
			return err
		}
		// The derived data is checked meanwhile, on a second connection that sees the same snapshot.
		aside, cancel := context.WithCancel(ctx)
		derived := sync.OnceValue(func() error {
			return l.snapshot(aside, func(tx pgx.Tx) error { return l.checkDerived(aside, tx, adopt) })
		})
		go derived() //nolint:errcheck // its result is read below
		defer func() { cancel(); _ = derived() }()

		entries := &entryCheck{check: cfg.Check}
		if r.TreeSize, err = l.checkTree(ctx, tx, cfg, saved, entries); err != nil {
			return err
		}
		r.Blanked = entries.blanks.total
		if r.Waiting, err = l.checkUnsealed(ctx, tx); err != nil {
			return err
		}
		return cmp.Or(derived(), entries.err)
	})
	if _, altered := errors.AsType[Fault](err); err != nil && !altered {
		err = fmt.Errorf("verify the audit log: %w", err)
	}
	r.Entries = r.TreeSize
	return r, err
}

// checkUnsealed counts the entries that wait for the sealer. Any other without a leaf is a fault.
func (l *Log) checkUnsealed(ctx context.Context, tx pgx.Tx) (waiting int64, err error) {
	var id int64
	var queued bool
	var e storedEntry
	rows, _ := tx.Query(ctx, `SELECT id, EXISTS (SELECT FROM audit_unsealed WHERE entry_id = id), body, key_id, mac, `+searchColumns+`
		FROM audit_entries WHERE NOT EXISTS (SELECT FROM audit_leaves WHERE entry_id = id)`)
	_, err = pgx.ForEachRow(rows, append([]any{&id, &queued}, e.targets()...), func() error {
		if !l.wrote(e.body, e.keyID, e.mac) {
			return faultf("row %d of audit_entries was added: this host did not write it", id)
		}
		if !queued {
			return faultf("row %d of audit_entries was added, or its leaf removed: it is neither sealed nor waiting to be", id)
		}
		if err := e.checkColumns(); err != nil {
			return faultf("row %d of audit_entries was edited: %v", id, err)
		}
		waiting++
		return nil
	})
	return waiting, err
}

// checkDerived checks what must follow from the entries: their order, the caller's stored transactions
// and the search tables. It first runs adopt, which sets tx's snapshot.
func (l *Log) checkDerived(ctx context.Context, tx pgx.Tx, adopt string) error {
	if _, err := tx.Exec(ctx, adopt+`; SET LOCAL work_mem = '64MB'; SET LOCAL jit = off`); err != nil {
		return err
	}
	queries := []string{copiedEntry, movedEntry, repeatedEvent}
	if stored := l.config.Transactions; stored != "" {
		queries = []string{copiedEntry, movedEntry, wrongOutcome(stored), repeatedEvent, forgottenUse(stored)}
	}
	for _, query := range queries {
		var fault string
		if err := tx.QueryRow(ctx, query).Scan(&fault); err == nil {
			return Fault(fault)
		} else if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
	}
	return l.checkSearchTables(ctx, tx)
}

// Each of these queries describes the first fault of its kind, or has no row.
const (
	copiedEntry = `SELECT format('entry %s was added: it is a copy of entry %s', max(position) + 1, min(position) + 1)
		FROM audit_leaves GROUP BY hash HAVING count(*) > 1 ORDER BY max(position) LIMIT 1`

	// A transaction's entries are shown in the order of their ids, which no hash covers.
	movedEntry = `SELECT format('entry %s was moved within transaction %s', position + 1, transaction_id) FROM (
			SELECT position, transaction_id, lag(position) OVER (PARTITION BY transaction_id COLLATE "C" ORDER BY id) AS previous
			FROM audit_entries JOIN audit_leaves ON entry_id = id WHERE transaction_id IS NOT NULL) e
		WHERE previous > position ORDER BY position LIMIT 1`

	repeatedEvent = `SELECT format('transaction %s was %s more than once', transaction_id, what) FROM (
			SELECT transaction_id, CASE WHEN event IN ('consumed', 'exchanged') THEN event ELSE 'ended' END AS what FROM audit_entries
			WHERE event IN ('consumed', 'exchanged', 'confirmed', 'declined', 'expired', 'failed')) e
		GROUP BY transaction_id, what HAVING count(*) > 1 ORDER BY transaction_id LIMIT 1`
)

func wrongOutcome(stored string) string {
	return `WITH wrong AS MATERIALIZED (
			SELECT t.id, t.created_at, t.outcome, e.outcome AS logged FROM (` + stored + `) t LEFT JOIN (
				SELECT transaction_id, coalesce(min(event) FILTER (WHERE event <> 'created'), 'pending') AS outcome FROM audit_entries
				WHERE event IN ('created', 'confirmed', 'declined', 'expired', 'failed') GROUP BY transaction_id) e ON e.transaction_id = t.id
			WHERE t.outcome IS DISTINCT FROM e.outcome)
		SELECT format('transaction %s is stored as %s, but %s', id, outcome, coalesce('its entries say ' || logged, 'has no entries'))
		FROM wrong ORDER BY created_at LIMIT 1`
}

// forgottenUse finds a transaction whose row was replaced by an older copy.
func forgottenUse(stored string) string {
	return `SELECT format('transaction %s was %s, but its row does not say so', t.id, event)
		FROM audit_entries JOIN (` + stored + `) t ON t.id = transaction_id
		WHERE NOT CASE event WHEN 'consumed' THEN consumed WHEN 'exchanged' THEN exchanged WHEN 'voided' THEN voided END
			AND event IN ('consumed', 'exchanged', 'voided') LIMIT 1`
}

// A replay recomputes a log's tree from its first leaf, and compares it with a saved checkpoint.
type replay struct {
	edge
	saved tlog.Tree
}

func (h *replay) checkSaved() error {
	if h.size == h.saved.N && h.tree() != h.saved {
		return faultf("the log does not extend the saved checkpoint: something in its first %d entries has changed", h.size)
	}
	return nil
}

func shorterThan(saved tlog.Tree, size int64) error {
	return faultf("%s dropped from the end, unless this copy of the log is older than the saved checkpoint", entriesWere(size+1, saved.N))
}

func entriesWere(first, last int64) string {
	if first >= last {
		return fmt.Sprintf("entry %d was", first)
	}
	return fmt.Sprintf("entries %d to %d were", first, last)
}
