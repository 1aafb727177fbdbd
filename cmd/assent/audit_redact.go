package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"assent/approval"
	"assent/approval/rules"
	"assent/server"
)

// No variable sets these flags: what they erase cannot be brought back.
type auditRedactCmd struct {
	dataFlag
	Transaction string `env:"-" xor:"what" placeholder:"ID" help:"Erase this transaction's question, values and notes."`
	Person      string `env:"-" xor:"what" placeholder:"NAME" help:"Erase the account ids and the address of someone who has left."`
	Policies    bool   `env:"-" xor:"what" help:"Erase webhooks' URLs from the policies that were loaded until now."`
	Reason      string `env:"-" required:"" placeholder:"TEXT" help:"Why. It stays in the log for good, so do not repeat what you erase."`
}

func (auditRedactCmd) Help() string {
	return `Works whether or not the host is running, and cannot be undone. Who asked, who answered and when stay in
the log, with an entry that records the redaction, and every earlier checkpoint still verifies.

Examples:

	assent audit redact --transaction ID --reason "The command had a password in it"
	assent audit redact --person ana --reason "Erasure request of 3 March"
	assent audit redact --policies --reason "A webhook's URL had a token in it"`
}

func (c *auditRedactCmd) Run(ctx context.Context, log *slog.Logger) error {
	r := server.Redaction{Transaction: strings.TrimSpace(c.Transaction), Person: strings.TrimSpace(c.Person), Policies: c.Policies, Reason: rules.CleanNote(c.Reason)}
	switch {
	case r.Transaction == "" && r.Person == "" && !r.Policies:
		return errors.New("say what to erase, with --transaction, --person or --policies")
	case r.Reason == "" || utf8.RuneCountInString(r.Reason) > rules.MaxReason:
		return fmt.Errorf("--reason must have 1 to %d characters", rules.MaxReason)
	}
	return c.withStore(ctx, log, func(store *server.Store) error {
		done, err := store.Redact(ctx, r)
		if err == nil {
			c.report(r, done)
		}
		return err
	})
}

func (c *auditRedactCmd) report(r server.Redaction, done approval.Redacted) {
	if done.Entries == 0 {
		say("The log has nothing of that left to erase.")
	} else {
		say("Entries blanked: %d. The log records the redaction.", done.Entries)
	}
	if len(done.Kept) > 0 {
		say("Its own row keeps the number in %s, which a sum or a budget still adds up.", commas(slices.Sorted(maps.Keys(done.Kept))))
	}
	if r.Transaction != "" {
		say("The host redraws its cards. Reminders and replies in chats, and emails, stay as they were sent.")
	}
	say("Earlier backups and exports, and what webhooks were sent, still have it. If it was a secret, change that.")
	say("Postgres's files have it until they are overwritten. To do that now, run: %s", c.commandLine("audit", "compact"))
}

type auditCompactCmd struct{ dataFlag }

func (auditCompactCmd) Help() string {
	return `Requests wait while each table is rewritten, so choose a quiet time. It needs free space for a copy of the
largest table.

Examples:

	assent audit compact`
}

func (c *auditCompactCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		before, after, err := store.Compact(ctx)
		if err == nil {
			say("The tables took %.1f MB, and now take %.1f MB.", float64(before)/1e6, float64(after)/1e6)
		}
		return err
	})
}
