package main

import (
	"bufio"
	"context"
	"errors"
	"log/slog"
	"os"

	"assent/audit"
	"assent/internal/host"
	"assent/internal/period"
)

type auditCmd struct {
	Export auditExportCmd `cmd:"" help:"Write the audit log to stdout, oldest first."`
}

type auditExportCmd struct {
	dataFlag
	Format string `enum:"jsonl,csv" default:"jsonl" help:"jsonl, each entry exactly as stored; or csv, for a spreadsheet."`
	From   string `placeholder:"DATE" help:"Start with this day in UTC, or at this RFC 3339 time."`
	To     string `placeholder:"DATE" help:"End with the whole of this day in UTC, or just before this RFC 3339 time."`
}

func (auditExportCmd) Help() string {
	return `Examples:

	assent audit export > audit.jsonl
	assent audit export --format csv --from 2026-03-01 --to 2026-03-31 > march.csv
	assent audit export --from 2026-03-01T09:00:00+01:00`
}

func (c *auditExportCmd) Run(ctx context.Context, log *slog.Logger) error {
	from, to, err := period.Parse(c.From, c.To)
	if err != nil {
		return err
	}
	return c.withStore(ctx, log, func(store *host.Store) error {
		export := store.Audit.ExportJSONL
		if c.Format == "csv" {
			export = store.Audit.ExportCSV
		}
		out := bufio.NewWriter(os.Stdout)
		return errors.Join(export(ctx, out, audit.Filter{From: from, To: to}), out.Flush())
	})
}
