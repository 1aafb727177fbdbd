// Package metrics serves Prometheus metrics. It reads what is committed when it is scraped, so an approval
// pays nothing for it, and every replica reports on all of them. Only the figures on connections are a replica's own.
package metrics

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval"
	"assent/audit"
	"assent/internal/edge"
	"assent/internal/jobs"
)

// scrapeTimeout is under Prometheus's default of 10 seconds.
const scrapeTimeout = 5 * time.Second

// A Page serves /metrics.
type Page struct {
	http.Handler

	db          *pgxpool.Pool
	audit       *audit.Log
	operator    *approval.Operator
	log         *slog.Logger
	connections *edge.Connections // nil if they are not reported

	mu    sync.Mutex // one scrape runs at a time, so they use one connection
	tally *tally
}

// New returns the handler of /metrics. Its counters start from what is sealed now.
func New(ctx context.Context, db *pgxpool.Pool, auditLog *audit.Log, operator *approval.Operator, log *slog.Logger) (*Page, error) {
	status, err := auditLog.Status(ctx)
	if err != nil {
		return nil, fmt.Errorf("start the metrics: %w", err)
	}
	routes := http.NewServeMux()
	page := &Page{Handler: routes, db: db, audit: auditLog, operator: operator, log: log, tally: newTally(status.Sealed)}
	routes.HandleFunc("GET /metrics", page.serve)
	return page, nil
}

// serve fails the scrape if the database is unavailable, since stale figures would hide the outage.
func (s *Page) serve(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout)
	defer cancel()
	var p exposition
	if err := s.scrape(ctx, &p); err != nil {
		s.log.Warn("cannot read the metrics", "error", err)
		http.Error(w, "The host cannot read its database. Its log has the cause.", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = p.WriteTo(w) // fails only if the scraper has gone
}

func (s *Page) scrape(ctx context.Context, p *exposition) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	log, err := s.audit.Status(ctx)
	if err != nil {
		return err
	}
	if err := s.tally.catchUp(ctx, s.db, log.Sealed); err != nil {
		return err
	}
	pending, err := s.operator.Pending(ctx)
	if err != nil {
		return err
	}
	cards, err := jobs.BacklogOf(ctx, s.db, approval.ShowCard{}.Kind(), approval.MailCard{}.Kind())
	if err != nil {
		return err
	}
	p.gauge("assent_transactions_pending", "Transactions that wait for an answer.", float64(pending))
	p.gauge("assent_deliveries_waiting", "Cards that wait to be sent or redrawn.", float64(cards.Waiting))
	p.gauge("assent_deliveries_failing", "Waiting cards that have met an error, and will be tried again.", float64(cards.Failing))
	p.gauge("assent_delivery_lag_seconds", "How long the oldest waiting card has waited.", cards.Oldest.Seconds())
	p.gauge("assent_audit_unsealed_entries", "Audit entries that no checkpoint covers yet.", float64(log.Unsealed))
	p.gauge("assent_audit_sealing_lag_seconds", "The age of the oldest unsealed entry.", log.Lag.Seconds())
	s.tally.write(p)
	if s.connections != nil {
		p.connections(s.connections.Usage())
	}
	return nil
}
