package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"assent/approval"
	"assent/audit"
	"assent/internal/visible"
	"assent/server"
)

// exitAltered is the status of a log that was read and found altered.
const exitAltered exitStatus = 1

// The flags are pointers so that one given an empty value is an error, not a check left out.
type auditVerifyCmd struct {
	dataFlag
	File       *string `placeholder:"FILE" help:"Check this JSON Lines export, or - for stdin, in place of the database."`
	Key        *string `placeholder:"KEY" help:"The line that assent audit key prints. Needed with --file."`
	Checkpoint *string `placeholder:"FILE" help:"Also prove that the log still extends this checkpoint, saved earlier."`
}

func (auditVerifyCmd) Help() string {
	return `Exits 0 if all is as it was signed, 1 if something was altered, and 2 if it could not check.

Examples:

	assent audit verify
	assent audit verify --checkpoint monday.txt
	assent audit verify --file audit.jsonl --key "$(cat audit-key.txt)"`
}

func (c *auditVerifyCmd) Run(ctx context.Context, log *slog.Logger) error {
	var cfg audit.VerifyConfig
	if c.Checkpoint != nil {
		saved, err := os.Open(*c.Checkpoint)
		if err != nil {
			return fmt.Errorf("--checkpoint: %w", err)
		}
		defer func() { _ = saved.Close() }()
		cfg.Saved = saved
	}
	var erase func()
	cfg.Progress, erase = progressLine()
	decisions := approval.NewLogCheck()
	report, err := c.verify(ctx, log, cfg, decisions)
	erase()
	if fault, ok := errors.AsType[audit.Fault](err); ok {
		say("Not verified: %s.", fault)
		return exitAltered
	} else if err != nil {
		return err
	}
	c.describe(report, decisions)
	return nil
}

func (c *auditVerifyCmd) verify(ctx context.Context, log *slog.Logger, cfg audit.VerifyConfig, decisions *approval.LogCheck) (report audit.Report, err error) {
	if c.File != nil {
		cfg.Check = decisions.Add
		if report, err = c.verifyFile(ctx, cfg); err == nil && report.Selection == "" {
			err = decisions.Whole()
		}
		return report, err
	}
	err = c.withStore(ctx, log, func(store *server.Store) error {
		if c.Key != nil && strings.TrimSpace(*c.Key) != store.Audit.PublicKey() {
			return errors.New("--key is not this host's key: to check an export, add --file")
		}
		sealErr := store.Audit.Seal(ctx) // if it fails, Verify gives the more exact reason
		report, err = store.Verify(ctx, cfg, decisions)
		return cmp.Or(err, sealErr)
	})
	return report, err
}

func (c *auditVerifyCmd) verifyFile(ctx context.Context, cfg audit.VerifyConfig) (_ audit.Report, err error) {
	if c.Key == nil {
		return audit.Report{}, errors.New("--file needs --key: ask the host's operator for the line that assent audit key prints")
	}
	file := os.Stdin
	if *c.File != "-" {
		if file, err = os.Open(*c.File); err != nil {
			return audit.Report{}, fmt.Errorf("--file: %w", err)
		}
	}
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // so that Ctrl-C ends a long read
	return audit.VerifyExport(file, *c.Key, cfg)
}

func (c *auditVerifyCmd) describe(r audit.Report, decisions *approval.LogCheck) {
	say("Verified %d of the %d sealed entries of %s.", r.Entries, r.TreeSize, r.Origin)
	if r.Selection != "" {
		say("They are what the host exported for: %s.", r.Selection)
		say("That no other entry matches is the host's word: only the whole log proves it.")
	}
	if r.Blanked > 0 {
		say("Entries that a redaction in the log has blanked: %d. What is left of them is the host's word.", r.Blanked)
	}
	if decisions.Checked > 0 {
		say("Confirmations that have every approval that their policy asks for: %d.", decisions.Checked)
	}
	if decisions.Unchecked > 0 {
		say("Confirmations not checked, since their request or policy is not in this file: %d.", decisions.Unchecked)
	}
	if n := decisions.Signatures.Checked; n > 0 {
		say("Approvals that the approver's own passkey signed, for that very request: %d.", n)
	}
	if n := decisions.Signatures.Unattributed; n > 0 {
		say("Approvals signed by a passkey whose enrolment is not in this file: %d.", n)
	}
	for _, e := range decisions.Handovers {
		say("On %s the host's keys were revoked, and this key took over: %s", e.Time.Format(time.DateOnly), visible.String(e.AuditKey))
	}
	if c.Checkpoint != nil {
		describeDoubts(decisions.DoubtfulRedactions(r.SavedSize))
	}
	if r.Receipt {
		say("The receipt agrees with the entries.")
	}
	if r.Waiting > 0 {
		say("Genuine, but not sealed yet: %d more.", r.Waiting)
	}
	if c.Checkpoint != nil {
		say("The log extends the saved checkpoint of %d entries.", r.SavedSize)
	} else if r.Selection == "" {
		say("Entries cut off the end would show only against a checkpoint saved earlier: see --checkpoint.")
	}
}

func describeDoubts(redactions []audit.Entry) {
	if len(redactions) > 0 {
		say("These redactions came after the saved checkpoint, under keys that were then revoked. Make sure that each was yours:")
	}
	for _, e := range redactions {
		what := strings.TrimSpace(e.Reason + " " + e.Transaction + e.Person)
		say("  %s  %d entries  %s", e.Time.Format(time.RFC3339), e.Entries, visible.String(fmt.Sprintf("%s  %.200q", what, e.Note)))
	}
}

// progressLine keeps one line of a terminal up to date. Elsewhere it shows nothing.
func progressLine() (show func(done, total int64), erase func()) {
	if !isatty.IsTerminal(os.Stderr.Fd()) {
		return nil, func() {}
	}
	const clearLine = "\r\x1b[K"
	var shown time.Time
	return func(done, total int64) {
		if time.Since(shown) < 100*time.Millisecond {
			return
		}
		shown = time.Now()
		fmt.Fprintf(os.Stderr, clearLine+"Checked %d entries", done)
		if total > 0 {
			fmt.Fprintf(os.Stderr, " of %d (%d%%)", total, done*100/total)
		}
	}, func() { fmt.Fprint(os.Stderr, clearLine) }
}
