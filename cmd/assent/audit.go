package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/mattn/go-isatty"

	"assent/audit"
	"assent/internal/period"
	"assent/internal/visible"
	"assent/server"
)

type auditCmd struct {
	Export     auditExportCmd     `cmd:"" help:"Write the audit log to stdout, oldest first."`
	Verify     auditVerifyCmd     `cmd:"" help:"Prove that the log, or an export of it, has not been altered."`
	Checkpoint auditCheckpointCmd `cmd:"" help:"Print the newest signed checkpoint, to keep somewhere else."`
	Key        auditKeyCmd        `cmd:"" help:"Print the public key that verifies exports and checkpoints."`
	Redact     auditRedactCmd     `cmd:"" help:"Erase a transaction's contents, or a person's accounts. The log still verifies."`
	Compact    auditCompactCmd    `cmd:"" help:"Rewrite the tables without what was erased, and give the space back to the disk."`
}

type auditExportCmd struct {
	dataFlag
	Format      string  `enum:"jsonl,csv" default:"jsonl" help:"jsonl, which audit verify can check; or csv, for a spreadsheet."`
	From        string  `placeholder:"DATE" help:"Start with this day in UTC, or at this RFC 3339 time."`
	To          string  `placeholder:"DATE" help:"End with the whole of this day in UTC, or just before this RFC 3339 time."`
	Transaction *string `placeholder:"ID" help:"Write one transaction's evidence: its entries, their proofs and its receipt."`
}

func (auditExportCmd) Help() string {
	return `Examples:

	assent audit export > audit.jsonl
	assent audit export --format csv --from 2026-03-01 --to 2026-03-31 > march.csv
	assent audit export --from 2026-03-01T09:00:00+01:00
	assent audit export --transaction ID > evidence.jsonl`
}

func (c *auditExportCmd) Run(ctx context.Context, log *slog.Logger) error {
	from, to, err := period.Parse(c.From, c.To)
	if err != nil {
		return err
	}
	filter := audit.Filter{From: from, To: to, ByEntry: true}
	if c.Transaction != nil && (!from.IsZero() || !to.IsZero()) {
		return errors.New("--transaction takes all of its entries: leave out --from and --to")
	}
	return c.withStore(ctx, log, func(store *server.Store) error {
		switch {
		case c.Transaction != nil:
			return c.exportTransaction(ctx, store, strings.TrimSpace(*c.Transaction))
		case c.Format == "csv":
			return store.Audit.ExportCSV(ctx, os.Stdout, filter)
		}
		return printExact(func(w io.Writer) error { return store.Audit.ExportJSONL(ctx, w, filter) })
	})
}

func (c *auditExportCmd) exportTransaction(ctx context.Context, store *server.Store, id string) error {
	trail, err := store.Audit.Trail(ctx, id, 0)
	switch {
	case err != nil:
		return err
	case len(trail.Entries) == 0:
		return fmt.Errorf("the log has no transaction %q: give its whole id", id)
	case c.Format == "csv":
		return store.Audit.ExportCSV(ctx, os.Stdout, audit.Filter{Transaction: id})
	}
	receipt, err := store.Approvals.Operator.Receipt(ctx, id)
	if err != nil {
		return err
	}
	return printExact(func(w io.Writer) error { return store.Audit.ExportEvidence(ctx, w, id, receipt) })
}

type auditCheckpointCmd struct{ dataFlag }

func (auditCheckpointCmd) Help() string {
	return `Examples:

	assent audit checkpoint > monday.txt
	assent audit verify --checkpoint monday.txt`
}

func (c *auditCheckpointCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		if err := store.Audit.Seal(ctx); err != nil {
			return err
		}
		newest, err := store.Audit.Checkpoint(ctx)
		if err != nil {
			return err
		}
		return printExact(func(w io.Writer) error {
			_, err := w.Write(newest.Note)
			return err
		})
	})
}

type auditKeyCmd struct{ dataFlag }

func (auditKeyCmd) Help() string {
	return `Examples:

	assent audit key > audit-key.txt`
}

func (c *auditKeyCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		say("%s", store.Audit.PublicKey())
		return nil
	})
}

// printExact writes the exact bytes to a file or a pipe, since they are signed. On a terminal it escapes control and
// invisible characters.
func printExact(write func(io.Writer) error) error {
	if !isatty.IsTerminal(os.Stdout.Fd()) {
		return write(os.Stdout)
	}
	screen := &escapingWriter{out: os.Stdout}
	err := errors.Join(write(screen), screen.flush(len(screen.pending)))
	if screen.escaped {
		note("Hidden characters are shown as escapes, so this text will not verify. Redirect it to a file for the exact bytes.")
	}
	return err
}

// An escapingWriter buffers whole lines, so that it never splits a UTF-8 character.
type escapingWriter struct {
	out     io.Writer
	pending []byte
	escaped bool
}

func (w *escapingWriter) Write(p []byte) (int, error) {
	w.pending = append(w.pending, p...)
	return len(p), w.flush(bytes.LastIndexByte(w.pending, '\n') + 1)
}

func (w *escapingWriter) flush(n int) error {
	shown := visible.JSON(w.pending[:n])
	w.escaped = w.escaped || !bytes.Equal(shown, w.pending[:n])
	w.pending = w.pending[n:]
	_, err := w.out.Write(shown)
	return err
}
