package audit

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

// An export is a header, then blocks, each followed by the entries that it proves, then an end.
// Those three kinds of line begin with proofPrefix, and no entry does.
const (
	proofPrefix   = `{"proof":`
	exportVersion = 1
	blockSize     = 256
)

type headerLine struct {
	Proof      string `json:"proof"` // "header"
	Version    int    `json:"version"`
	Checkpoint string `json:"checkpoint"`
	// Selection says which entries were asked for. It is empty for the whole log.
	Selection string `json:"selection,omitempty"`
	Receipt   string `json:"receipt,omitempty"`
	// After a revocation, Key is the one that signs the export, and RevokedKeys those before it.
	Key         string   `json:"key,omitempty"`
	RevokedKeys []string `json:"revoked_keys,omitempty"`
}

type blockLine struct {
	Proof string `json:"proof"` // "block"
	// After counts the entries of earlier blocks.
	After int64 `json:"after"`
	inclusion
	// Texts has the hashes of the lines that follow, if any of them is blanked and so does not hash to its leaf.
	Texts []tlog.Hash `json:"texts,omitempty"`
}

type endLine struct {
	Proof string `json:"proof"` // "end"
	// Note signs the header and the blocks, so that none can be changed or left out.
	Note string `json:"note"`
}

// endText cannot be mistaken for a checkpoint: its first line is not the origin.
func endText(origin string, proofLines hash.Hash) string {
	return fmt.Sprintf("export of %s\n%x\n", origin, proofLines.Sum(nil))
}

// ExportJSONL seals what is waiting and writes the selected entries in the order of the tree, one
// to a line, each exactly as it is hashed, between lines of proof that [VerifyExport] checks.
// A selection also includes the redactions that blanked its entries and, if it is by dates alone, the policy that was
// in force at its start.
func (l *Log) ExportJSONL(ctx context.Context, w io.Writer, f Filter) error {
	return l.export(ctx, w, f, "")
}

func (l *Log) export(ctx context.Context, w io.Writer, f Filter, receipt string) error {
	if err := l.Seal(ctx); err != nil {
		return err
	}
	x := exporter{out: bufio.NewWriterSize(w, 64<<10), Log: l, proofLines: sha256.New()}
	if err := l.snapshot(ctx, func(tx pgx.Tx) error { return x.write(ctx, tx, f, receipt) }); err != nil {
		return fmt.Errorf("export the audit log: %w", err)
	}
	return x.out.Flush()
}

// snapshot runs read in a read-only transaction that sees no later commit.
func (l *Log) snapshot(ctx context.Context, read func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, l.db, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, read)
}

// An exporter writes a [placeholder] for an entry that differs from its leaf, which the verifier then names.
type exporter struct {
	*Log
	out        *bufio.Writer
	proofLines hash.Hash
	written    int64
}

func (x *exporter) write(ctx context.Context, tx pgx.Tx, f Filter, receipt string) error {
	newest, err := x.notary.newest(ctx, tx)
	if err != nil {
		return err
	}
	query, args, err := exportQuery(ctx, tx, f, newest.Size)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `DECLARE export NO SCROLL CURSOR FOR `+query, args); err != nil {
		return err
	}
	header := headerLine{Proof: "header", Version: exportVersion, Checkpoint: string(newest.Note), Selection: selection(f), Receipt: receipt}
	if len(x.notary.revoked) > 0 {
		header.Key, header.RevokedKeys = x.notary.public, x.notary.revoked
	}
	if err := x.proofLine(header); err != nil {
		return err
	}
	for more := true; more; {
		if more, err = x.block(ctx, tx, newest.Size); err != nil {
			return err
		}
	}
	signed, err := x.notary.sign(endText(x.notary.signer.Name(), x.proofLines))
	if err != nil {
		return err
	}
	return x.proofLine(endLine{"end", string(signed)})
}

func exportQuery(ctx context.Context, tx pgx.Tx, f Filter, size int64) (string, pgx.NamedArgs, error) {
	where, args := f.where()
	args["size"] = size
	if !f.From.IsZero() && f.onlyDates() {
		args["start"] = f.From
		where += ` OR e.id = (SELECT id FROM audit_entries
			WHERE transaction_id IS NULL AND event = 'policy_loaded' AND at < @start ORDER BY at DESC, id DESC LIMIT 1)`
	}
	if selection(f) != "" {
		rows, _ := tx.Query(ctx, `SELECT id FROM audit_entries WHERE event = 'redacted'
			AND redaction IN (SELECT redaction FROM audit_entries e WHERE redaction IS NOT NULL AND (`+where+`))`, planAfresh, args)
		redactions, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil {
			return "", nil, err
		}
		if args["redactions"] = redactions; len(redactions) > 0 {
			where += ` OR e.id = ANY (@redactions)`
		}
	}
	return `SELECT l.position, l.entry_id, l.hash, e.body, coalesce(e.key_id, ''), e.mac FROM audit_leaves l LEFT JOIN audit_entries e ON e.id = l.entry_id
		WHERE l.position < @size AND (` + where + `) ORDER BY l.position`, args, nil
}

// block writes the next entries after their proof, and reports whether there may be more.
func (x *exporter) block(ctx context.Context, tx pgx.Tx, size int64) (more bool, err error) {
	b := blockLine{Proof: "block", After: x.written}
	var position, row int64
	var leaf, body, mac []byte
	var keyID string
	var entries []byte
	rows, _ := tx.Query(ctx, fmt.Sprintf(`FETCH %d FROM export`, blockSize))
	_, err = pgx.ForEachRow(rows, []any{&position, &row, &leaf, &body, &keyID, &mac}, func() error {
		text := toHash(leaf)
		if body != nil && (leafOf(body) != text || isBlanked(body) && !x.wrote(body, keyID, mac)) {
			body = placeholder(row, body)
		} else if isBlanked(body) {
			text = tlog.RecordHash(body)
		}
		b.Texts = append(b.Texts, text)
		b.Positions, b.Leaves = append(b.Positions, position), append(b.Leaves, toHash(leaf))
		entries = append(append(entries, body...), '\n')
		return nil
	})
	if err != nil || len(b.Positions) == 0 {
		return false, err
	}
	if b.Others, err = readHashes(ctx, tx, b.gaps(size)); err != nil {
		return false, err
	}
	if slices.Equal(b.Texts, b.Leaves) {
		b.Texts = nil
	}
	x.written += int64(len(b.Positions))
	proofErr := x.proofLine(b)
	_, err = x.out.Write(entries)
	return len(b.Positions) == blockSize, errors.Join(proofErr, err)
}

func (x *exporter) proofLine(line any) error {
	return json.NewEncoder(io.MultiWriter(x.out, x.proofLines)).Encode(line)
}

// selection describes f for the reader of an export.
func selection(f Filter) string {
	var parts []string
	add := func(name, value string) {
		if value != "" {
			parts = append(parts, fmt.Sprintf("%s %q", name, value))
		}
	}
	if !f.From.IsZero() {
		parts = append(parts, "from "+f.From.UTC().Format(time.RFC3339Nano))
	}
	if !f.To.IsZero() {
		parts = append(parts, "before "+f.To.UTC().Format(time.RFC3339Nano))
	}
	if len(parts) > 0 && !f.ByEntry {
		parts[0] = "created " + parts[0]
	}
	add("transaction", f.Transaction)
	add("outcome", f.Outcome)
	add("action", f.Action)
	add("client", f.Client)
	add("person", f.Person)
	add("text", f.Text)
	add("visible to", f.Viewer)
	return strings.Join(parts, ", ")
}
