//go:build chaos && linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"assent/approval/client"
	"assent/internal/postgres"
	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
)

// program is the built assent, which every deployment runs.
var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "chaos-program-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "assent")
	if out, err := exec.Command("go", "build", "-o", program, "assent/cmd/assent").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build: %v\n%s", err, out))
	}
	m.Run()
}

// A deployment is a deployment: three replicas, their Postgres and their Telegram.
type deployment struct {
	dir      string
	cluster  *postgres.Cluster
	replicas [3]replica
	telegram *telegram
	env      []string // further settings of the replicas
	// secrets counts how often the agent's secret has been replaced.
	secrets atomic.Int64

	caller *client.Client
	cast   cast
	// creating is read-locked by each caller until its creation is acknowledged.
	creating sync.RWMutex
	// These are what an [operator] has done.
	incidents []incident
	redacted  []*play
}

func (s *deployment) secret() string {
	return fmt.Sprint("the-secret-of-a-chaos-run-0123456789-", s.secrets.Load())
}

// A replica reaches Postgres through a link of its own, and keeps its address across restarts.
type replica struct {
	address string
	link    *pgtest.Link
	process *exec.Cmd
}

func newDeployment(t *testing.T) *deployment {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "chaos-") //nolint:usetesting // t.TempDir can be too long for a socket
	must(t, err)
	s := &deployment{dir: dir, telegram: newTelegram(t), cast: cast{byJob: map[string]*play{}}}
	t.Cleanup(func() { s.close(t) })
	must(t, os.WriteFile(s.path("policy.yaml"), []byte(policyText()), 0o600))
	must(t, s.startPostgres(t.Context()))
	for i := range s.replicas {
		r := &s.replicas[i]
		r.address, r.link = freeAddress(t), pgtest.Proxy(t, s.cluster.URL())
		must(t, s.start(t.Context(), r))
	}
	s.caller, err = client.New(client.Config{
		URL: "http://" + s.replicas[0].address, ID: "agent", Secret: s.secret(), HTTPClient: &http.Client{Transport: s},
	})
	must(t, err)
	return s
}

func (s *deployment) path(name string) string { return filepath.Join(s.dir, name) }

// close keeps the logs and the database of a run that failed.
func (s *deployment) close(t *testing.T) {
	t.Helper()
	for i := range s.replicas {
		if err := s.replicas[i].kill(); err != nil {
			t.Error(err)
		}
	}
	if s.cluster != nil {
		must(t, s.cluster.Close())
	}
	if t.Failed() {
		t.Logf("the logs and the database are kept in %s", s.dir)
		return
	}
	must(t, os.RemoveAll(s.dir))
}

// freeAddress stays below the ports that the kernel hands out, so that nothing else is given the
// port of a replica that is down.
func freeAddress(t *testing.T) string {
	t.Helper()
	for range 100 {
		if l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 20000+rand.N(10000))); err == nil {
			must(t, l.Close())
			return l.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// command inherits no environment, so that no real bot or database can be named by accident.
func (s *deployment) command(ctx context.Context, database string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{
		"HOME=" + s.dir, "ASSENT_DATA=" + s.path("data"), "DATABASE_URL=" + database, "AGENT_SECRET=" + s.secret(),
		"TELEGRAM_BOT_TOKEN=" + telegramsim.DefaultToken, "TELEGRAM_API_URL=" + s.telegram.url,
	}
	cmd.Env = append(cmd.Env, s.env...)
	return cmd
}

// start returns once the replica is ready.
func (s *deployment) start(ctx context.Context, r *replica) error {
	log, err := os.OpenFile(s.path(r.address+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command(context.WithoutCancel(ctx), r.link.URL(), "serve", "--policy", s.path("policy.yaml"), "--listen", r.address,
		"--public-url", "http://"+s.replicas[0].address, "--max-creates-per-minute", "0", "--max-pending", "0")
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // even if the test is killed
	if err := cmd.Start(); err != nil {
		return err
	}
	r.process = cmd
	if !eventually(ctx, patience, r.ready) {
		return fmt.Errorf("the replica did not start: see %s", log.Name())
	}
	return nil
}

func (r *replica) ready() bool {
	reply, err := (&http.Client{Timeout: time.Second}).Get("http://" + r.address + "/health/ready")
	return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
}

// kill is kill -9. It fails if the replica had already ended by itself.
func (r *replica) kill() error {
	cmd := r.process
	if cmd == nil {
		return nil
	}
	r.process = nil
	_ = cmd.Process.Kill() // the status says what happened
	_ = cmd.Wait()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); !ok || status.Signal() != syscall.SIGKILL {
		return fmt.Errorf("the replica at %s ended by itself: %s", r.address, cmd.ProcessState)
	}
	return nil
}

// startPostgres starts it as a host does, with fsync on.
func (s *deployment) startPostgres(ctx context.Context) (err error) {
	s.cluster, err = postgres.Start(ctx, postgres.Config{Dir: s.path("pg"), Offline: true})
	return err
}

// crashPostgres is an immediate shutdown: every backend quits where it stands, with no checkpoint,
// and the next start recovers from the write-ahead log.
func (s *deployment) crashPostgres() error {
	text, err := os.ReadFile(s.path("pg/postgres/postmaster.pid"))
	line, _, _ := strings.Cut(string(text), "\n")
	pid, parseErr := strconv.Atoi(line)
	if err := errors.Join(err, parseErr); err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGQUIT); err != nil {
		return err
	}
	_ = s.cluster.Close() // it may report the crash
	return nil
}

// RoundTrip is a load balancer without health checks: any call may go to a replica that is down.
// It also hands the callers each new secret.
func (s *deployment) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Host = s.replicas[rand.N(len(s.replicas))].address
	if id, _, ok := r.BasicAuth(); ok {
		r.SetBasicAuth(id, s.secret())
	}
	return transport.RoundTrip(r)
}

var transport = &http.Transport{MaxIdleConnsPerHost: 256}

// telegram is the simulator, behind a network that can swallow a reply.
type telegram struct {
	*telegramsim.Server
	url    string
	stalls chan struct{} // each makes one sendMessage do its work and never answer
}

func newTelegram(t *testing.T) *telegram {
	t.Helper()
	tg := &telegram{Server: telegramsim.New(telegramsim.Config{}), stalls: make(chan struct{}, 1)}
	server := httptest.NewServer(tg)
	t.Cleanup(server.Close)
	t.Cleanup(tg.Close)
	tg.url = server.URL
	for team := range teams {
		for seat := range teamSize {
			tg.phone(team, seat).StartedEarlier()
		}
	}
	return tg
}

func (tg *telegram) phone(team, seat int) *telegramsim.Phone {
	return tg.Phone(telegramsim.User{ID: account(team, seat), Name: person(team, seat), Language: "en"})
}

func (tg *telegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/sendMessage") {
		select {
		case <-tg.stalls:
			tg.Server.ServeHTTP(httptest.NewRecorder(), r)
			pause(r.Context(), time.Minute)
			return
		default:
		}
	}
	tg.Server.ServeHTTP(w, r)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// eventually reports whether done became true within the limit.
func eventually(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		if !pause(ctx, 50*time.Millisecond) {
			return false
		}
	}
	return true
}
