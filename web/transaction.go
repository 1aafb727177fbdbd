package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/audit"
	"assent/audit/event"
)

// A transactionPage is drawn from the log's own bytes, so it shows what an export proves. Only where
// an entry is missing or altered does it go by the transaction's row.
type transactionPage struct {
	audit.Trail
	Created audit.Entry
	// State is empty if nothing that can be believed tells it.
	State  string
	Reason string
	Took   time.Duration
	// Granted says that a grant confirmed it, and Voided that a restore or a revocation of the keys has since made that unusable.
	Granted, Voided bool
	// ByPolicy says that no step applied, so that nobody was asked.
	ByPolicy bool
	// Redacted says that its question and values are gone, and Blanked that anything is.
	Redacted, Blanked bool
	Changes           map[string]event.Change
	// Glass and GlassReview are the entries of breaking the glass and of its review. MayReview is set if the viewer can add the second.
	Glass, GlassReview *audit.Entry
	MayReview          bool
	MaxNote            int
	Timeline           []timelineEntry
	// Overdue is set if an entry should have been sealed by now.
	Overdue bool
}

type timelineEntry struct {
	audit.Stored
	Sentence string
}

// review reads a transaction. To someone who may not see it, it does not exist.
func (s *site) review(c echo.Context, v viewer) (approval.Review, error) {
	r, err := s.Approvals.Operator.Review(c.Request().Context(), c.Param("id"))
	if exists := r.Row != nil || len(r.Entries) > 0; err == nil && (!exists || !v.Auditor && !r.Involves(v.Person)) {
		err = refuse(http.StatusNotFound, "No such transaction", "Either the address is wrong, or you neither asked for it nor were asked.")
	}
	return r, err
}

func (s *site) showTransaction(c echo.Context, v viewer) error {
	r, err := s.review(c, v)
	if err != nil {
		return err
	}
	p := transactionPage{Trail: r.Trail, Created: audit.Entry{Transaction: c.Param("id"), Question: "A request that cannot be read"}}
	if t := r.Row; t != nil {
		p.Created, p.State, p.Reason = t.Created(), string(t.Outcome), string(t.Reason)
		p.MayReview, p.MaxNote = t.MayReviewGlass(v.policy, v.Person), maxNote
	}
	for _, e := range r.Entries {
		p.Timeline = append(p.Timeline, timelineEntry{e, v.describe(e.Entry)})
		if !e.Altered {
			p.add(e.Entry)
		}
	}
	p.Overdue = p.Fault == "" && p.Sealed < len(p.Entries) && time.Since(p.Entries[p.Sealed].Time) > sealedWithin
	return s.render(c, http.StatusOK, "transaction.html", v, p)
}

func (p *transactionPage) add(e audit.Entry) {
	switch p.Blanked = p.Blanked || e.Blanked != nil; {
	case e.Event == "created":
		p.Created, p.Redacted = e, e.Erased()
		p.Created.Question = questionOf(e)
	case e.Event == "granted":
		p.Granted = true
	case e.Event == "allowed":
		p.ByPolicy = true
	case e.Event == "lowered":
		p.Changes = e.Changes
	case e.Event == "glass_broken":
		p.Glass = &e
	case e.Event == "glass_reviewed":
		p.GlassReview = &e
	case e.Event == "voided":
		p.Voided = true
	case slices.Contains(outcomes, e.Event):
		p.State, p.Reason, p.Took = e.Event, e.Reason, e.Time.Sub(p.Created.Time)
	}
}

func (s *site) exportEvidence(c echo.Context, v viewer) error {
	if _, err := s.review(c, v); err != nil {
		return err
	}
	ctx, id := c.Request().Context(), c.Param("id")
	receipt, err := s.Approvals.Operator.Receipt(ctx, id)
	if err != nil {
		return err
	}
	return s.Audit.ExportEvidence(ctx, download(c, "assent-"+id+".jsonl", jsonLines), id, receipt)
}
