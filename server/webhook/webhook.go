// Package webhook posts sealed audit entries and checkpoints to the addresses that the policy
// lists, signed as Standard Webhooks prescribes.
package webhook

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"assent/approval"
	"assent/approval/policy"
	"assent/audit"
)

// Queue is the River queue of deliveries. One address occupies at most four of its workers for long.
const Queue = "webhooks"

// Config is what a [Sender] needs.
type Config struct {
	DB        *pgxpool.Pool
	Approvals *approval.Service
	Audit     *audit.Log
	// Secret returns the value of a variable that the policy names, or "" if it is unset.
	Secret func(variable string) (string, error)
	Log    *slog.Logger
}

// A Sender delivers each event at least once, in no promised order.
type Sender struct {
	Config
	jobs *river.Client[pgx.Tx]
	http *http.Client

	mu     sync.Mutex
	queues map[string]*endpointQueue // by endpointID
}

// New returns a sender. The caller must give [Sender.Sealed] to the sealer, and run workers on [Queue].
func New(cfg Config) (*Sender, error) {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	jobs, err := river.NewClient(riverpgxv5.New(cfg.DB), &river.Config{Logger: cfg.Log})
	if err != nil {
		return nil, fmt.Errorf("set up webhooks: %w", err)
	}
	return &Sender{Config: cfg, jobs: jobs, http: newClient(), queues: map[string]*endpointQueue{}}, nil
}

// AddWorkers registers the worker of [Queue].
func (s *Sender) AddWorkers(workers *river.Workers) {
	river.AddWorker(workers, &deliveryWorker{Sender: s})
}

// endpointID identifies a webhook in jobs without its URL, which may contain a token. If the URL is in
// a variable, the id is the variable's name, so that waiting jobs survive a change of token.
func endpointID(hook policy.Webhook) string {
	if hook.URLEnv != "" {
		return "$" + hook.URLEnv
	}
	sum := sha256.Sum256([]byte(hook.URL))
	return hex.EncodeToString(sum[:16])
}

func wants(hook policy.Webhook, event string) bool {
	return len(hook.Events) == 0 || slices.Contains(hook.Events, event)
}
