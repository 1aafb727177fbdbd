package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/audit"
)

// A transactionPage is drawn from the log's own bytes, so it shows what an export proves.
type transactionPage struct {
	Created audit.Entry
	State   string
	Reason  string
	Took    time.Duration
	// Granted says that a grant confirmed it.
	Granted  bool
	Timeline []timelineEntry
	Proof    audit.Proof
}

type timelineEntry struct {
	audit.Stored
	Sentence string
}

// trail returns a transaction's entries. To someone who may not see it, it does not exist.
func (s *site) trail(c echo.Context, v viewer) ([]audit.Stored, error) {
	f := v.scope()
	f.Transaction = c.Param("id")
	entries, err := s.Audit.Entries(c.Request().Context(), f)
	if err == nil && (f.Transaction == "" || len(entries) == 0) {
		err = refuse(http.StatusNotFound, "No such transaction", "Either the address is wrong, or you neither asked for it nor were asked.")
	}
	return entries, err
}

func (s *site) showTransaction(c echo.Context, v viewer) error {
	entries, err := s.trail(c, v)
	if err != nil {
		return err
	}
	p := transactionPage{Created: entries[0].Entry, State: string(client.Pending)}
	for _, e := range entries {
		p.Timeline = append(p.Timeline, timelineEntry{e, describe(e.Entry)})
		p.Granted = p.Granted || e.Event == "granted"
		if slices.Contains(outcomes, e.Event) {
			p.State, p.Reason, p.Took = e.Event, e.Reason, e.Time.Sub(p.Created.Time)
		}
	}
	if p.Proof, err = s.Audit.Prove(c.Request().Context(), c.Param("id")); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "transaction.html", v, p)
}

func (s *site) exportEvidence(c echo.Context, v viewer) error {
	if _, err := s.trail(c, v); err != nil {
		return err
	}
	ctx, id := c.Request().Context(), c.Param("id")
	receipt, err := s.Approvals.Operator.Receipt(ctx, id)
	if err != nil {
		return err
	}
	return s.Audit.ExportEvidence(ctx, download(c, "assent-"+id+".jsonl", jsonLines), id, receipt)
}
