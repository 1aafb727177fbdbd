package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval/client"
	"assent/internal/postgres"
	"assent/messenger/telegram/telegramsim"
)

const (
	callers = 16
	people  = 256
	secret  = "of-a-benchmark"
)

// A rig is a database, a simulated Telegram, and any replicas between them.
type rig struct {
	*testing.B
	dir, databaseURL, telegramURL string
	db                            *pgxpool.Pool
	telegram                      *telegramsim.Server
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func newRig(b *testing.B) *rig {
	r := &rig{B: b, dir: b.TempDir()}
	if out, err := exec.Command("go", "build", "-o", r.dir, "assent/cmd/assent").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	r.must(os.WriteFile(filepath.Join(r.dir, "policy.yaml"), []byte(policy()), 0o600))
	cluster := r.startPostgres()
	b.Cleanup(func() { r.must(cluster.Close()) })
	r.databaseURL = cluster.URL()
	cfg, err := pgxpool.ParseConfig(r.databaseURL)
	r.must(err)
	cfg.MaxConns = callers
	r.db, err = pgxpool.NewWithConfig(b.Context(), cfg)
	r.must(err)
	b.Cleanup(r.db.Close)
	return r
}

// startPostgres loads pg_stat_statements only if asked to, since that slows every statement a little.
func (r *rig) startPostgres() *postgres.Cluster {
	cfg := postgres.Config{Dir: filepath.Join(r.dir, "database"), Offline: true}
	cluster, err := postgres.Start(r.Context(), cfg)
	if r.must(err); !*statements {
		return cluster
	}
	conn, err := pgx.Connect(r.Context(), cluster.URL())
	r.must(err)
	for _, sql := range []string{`ALTER SYSTEM SET shared_preload_libraries = pg_stat_statements`, `CREATE EXTENSION pg_stat_statements`} {
		_, err = conn.Exec(r.Context(), sql)
		r.must(err)
	}
	_, err = conn.Exec(r.Context(), `ALTER ROLE CURRENT_USER SET pg_stat_statements.track_planning = on`)
	r.must(errors.Join(err, conn.Close(r.Context()), cluster.Close()))
	cluster, err = postgres.Start(r.Context(), cfg)
	r.must(err)
	return cluster
}

func policy() string {
	var text strings.Builder
	text.WriteString("people:\n")
	for i := range people {
		fmt.Fprintf(&text, "  p%d: {telegram: %d}\n", i, 1000+i)
	}
	return text.String() + `clients:
  caller: {secret_env: SECRET, names_requester: true, actions: [open, named]}
actions:
  open:
    slots: &slots {branch: {type: string, max_length: 64, required: true}}
    wordings: &wordings {en: ["The agent wants to push {branch}."]}
    ttl: 1h
    steps: [{name: approver, approvers: [anyone]}]
  named: {slots: *slots, wordings: *wordings, steps: [{name: developer, approvers: [requester]}]}
`
}

// newTelegram gives the replicas that start next a simulator with empty chats.
func (r *rig) newTelegram() {
	sim := telegramsim.New(telegramsim.Config{})
	api := httptest.NewServer(sim)
	r.Cleanup(func() { sim.Close(); api.Close() })
	r.telegram, r.telegramURL = sim, api.URL
	for i := range people {
		r.phone(i).StartedEarlier()
	}
}

func (r *rig) phone(person int) *telegramsim.Phone {
	return r.telegram.Phone(telegramsim.User{ID: int64(1000 + person)})
}

// A replica is one assent serve, with a client of its own.
type replica struct {
	*client.Client
	process *exec.Cmd
}

func (r *rig) startReplica() *replica {
	cmd := exec.Command(filepath.Join(r.dir, "assent"), "serve", "--data", r.dir, "--listen", "127.0.0.1:0", "--max-creates-per-minute", "0", "--max-pending", "0")
	cmd.Env = []string{"DATABASE_URL=" + r.databaseURL, "SECRET=" + secret, "TELEGRAM_BOT_TOKEN=" + telegramsim.DefaultToken, "TELEGRAM_API_URL=" + r.telegramURL}
	out, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	p := &replica{process: cmd}
	r.Cleanup(p.stop)
	line, _ := bufio.NewReader(out).ReadString('\n')
	go func() { _, _ = io.Copy(io.Discard, out) }()
	p.Client, err = client.New(client.Config{
		URL: regexp.MustCompile(`http://\S+`).FindString(line), ID: "caller", Secret: secret,
		HTTPClient: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: waiting}},
	})
	r.must(err)
	return p
}

func (p *replica) stop() {
	_ = p.process.Process.Signal(os.Interrupt)
	_ = p.process.Wait()
}

// drain waits until every card is drawn and every entry is sealed.
func (r *rig) drain(ctx context.Context) {
	for busy := true; busy; time.Sleep(10 * time.Millisecond) {
		r.must(r.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM audit_unsealed)
			OR EXISTS (SELECT FROM river_job WHERE state IN ('available', 'running', 'scheduled', 'retryable'))`).Scan(&busy))
	}
}

// store adds copies of a finished transaction, each with a card and an audit entry, until there are n.
// The entries are neither sealed nor filed for search: they are there to make the indexes large.
func (r *rig) store(ctx context.Context, n int) {
	_, err := r.db.Exec(ctx, fmt.Sprintf(`SET LOCAL session_replication_role = replica; SET LOCAL work_mem = '256MB';
		CREATE TEMP TABLE ids ON COMMIT DROP AS SELECT md5(random()::text) AS id FROM generate_series((SELECT count(*) FROM transactions) + 1, %d) ORDER BY 1;
		INSERT INTO transactions (id, client, action, requester, idempotency_key, created_at, expires_at, terms, progress, outcome, ended_at)
			SELECT ids.id, client, action, requester, ids.id, created_at, expires_at, terms, progress, outcome, ended_at
			FROM ids, (SELECT * FROM transactions WHERE outcome = 'confirmed' LIMIT 1) t;
		INSERT INTO cards SELECT id, id, card FROM ids, (SELECT card FROM cards LIMIT 1) k;
		INSERT INTO audit_entries (body, key_id, mac, at, event, transaction_id)
			SELECT body, key_id, mac, at, event, ids.id FROM ids, (SELECT * FROM audit_entries WHERE event = 'confirmed' LIMIT 1) e`, n))
	r.must(err)
	for _, sql := range []string{`VACUUM ANALYZE`, `CHECKPOINT`} {
		_, err = r.db.Exec(ctx, sql)
		r.must(err)
	}
}
