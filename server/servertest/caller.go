package servertest

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
	"assent/server"
)

// Caller is the client of the default policy that the helpers below ask as. The developer owns it.
const Caller = "agent"

// Ask creates a transaction.
func (h *Host) Ask(r client.Request) client.Confirmation {
	h.t.Helper()
	created, err := h.Client(Caller).Create(h.Ctx, r)
	h.Must(err)
	return created
}

// AskToPush asks the developer, and for main then the reviewer. It returns the transaction's id.
func (h *Host) AskToPush(branch string) string {
	h.t.Helper()
	return h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": branch}}).TransactionID
}

// Result returns a transaction as it stands.
func (h *Host) Result(id string) client.Result {
	h.t.Helper()
	r, err := h.Client(Caller).Result(h.Ctx, id)
	h.Must(err)
	return r
}

// WantOutcome waits for a transaction to end, and checks how.
func (h *Host) WantOutcome(id string, outcome client.Outcome, reason client.Reason) client.Result {
	h.t.Helper()
	r, err := h.Client(Caller).Wait(h.Ctx, id, nil)
	h.Must(err)
	var got client.Reason
	if r.Reason != nil {
		got = *r.Reason
	}
	if r.Outcome != outcome || got != reason {
		h.t.Fatalf("ended as %s %q, want %s %q; events: %v", r.Outcome, got, outcome, reason, h.Events(id))
	}
	return r
}

// WaitFor waits until a pending transaction meets a condition, and returns it as it was then.
func (h *Host) WaitFor(id string, done func(client.Result) bool) client.Result {
	h.t.Helper()
	ctx, cancel := context.WithCancel(h.Ctx)
	defer cancel()
	var met *client.Result
	final, err := h.Client(Caller).Wait(ctx, id, func(r client.Result) {
		if met == nil && done(r) {
			met = &r
			cancel()
		}
	})
	if met != nil {
		return *met
	}
	if err != nil || !done(final) {
		h.t.Fatalf("the transaction never met the condition: outcome %q, error %v", final.Outcome, err)
	}
	return final
}

// WaitForEvent waits until a pending transaction has n entries of an event.
func (h *Host) WaitForEvent(id, event string, n int) client.Result {
	h.t.Helper()
	return h.WaitFor(id, func(r client.Result) bool {
		return len(slices.DeleteFunc(h.decode(r.Audit), func(e audit.Entry) bool { return e.Event != event })) >= n
	})
}

// Entries returns a transaction's audit entries. With no id it returns the whole log.
func (h *Host) Entries(id string) []audit.Entry {
	h.t.Helper()
	var entries []audit.Entry
	h.Must(h.Audit.Each(h.Ctx, audit.Filter{}, func(e audit.Stored) error {
		if id == "" || e.Transaction == id {
			entries = append(entries, e.Entry)
		}
		return nil
	}))
	return entries
}

func (h *Host) decode(lines []json.RawMessage) []audit.Entry {
	h.t.Helper()
	entries := make([]audit.Entry, len(lines))
	for i, line := range lines {
		h.Must(json.Unmarshal(line, &entries[i]))
	}
	return entries
}

// Events returns the events of [Host.Entries].
func (h *Host) Events(id string) []string {
	h.t.Helper()
	var events []string
	for _, e := range h.Entries(id) {
		events = append(events, e.Event)
	}
	return events
}

// WantEvents checks a transaction's trail as it stands.
func (h *Host) WantEvents(id string, want ...string) {
	h.t.Helper()
	if got := h.Events(id); !slices.Equal(got, want) {
		h.t.Fatalf("events are %v, want %v", got, want)
	}
}

// PassDeadline moves a transaction's deadline into the past.
func (h *Host) PassDeadline(id string) {
	h.t.Helper()
	h.Rewrite("transactions", `expires_at = now() WHERE id = $1`, id)
}

// Rewrite changes rows as the host itself could, with MACs that match. Set is what follows SET.
func (h *Host) Rewrite(table, set string, args ...any) {
	h.t.Helper()
	h.Must(Rewrite(h.Ctx, h.Store, table, set, args...))
}

// Rewrite is [Host.Rewrite] for any store.
func Rewrite(ctx context.Context, s *server.Store, table, set string, args ...any) error {
	return pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE `+table+` SET mac = NULL, `+set, args...); err != nil {
			return err
		}
		return s.Rows.Adopt(ctx, tx)
	})
}
