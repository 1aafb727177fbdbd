package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
)

// binary is the real program, in a folder whose name needs quoting and that is not on PATH.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndTest(m)) }

func buildAndTest(m *testing.M) int {
	if binary = os.Getenv("ASSENT_TEST_BINARY"); binary != "" { // make test-service runs where there is no Go
		return pgtest.Main(m)
	}
	dir, err := os.MkdirTemp("", "assent's bin ")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "assent")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".").CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, out)
		return 1
	}
	return pgtest.Main(m)
}

// A machine runs processes in an environment of its own, with a simulated Telegram.
type machine struct {
	t        *testing.T
	ctx      context.Context
	dir      string
	env      []string
	telegram *telegramsim.Server
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	sim := telegramsim.New(telegramsim.Config{})
	api := httptest.NewServer(sim)
	t.Cleanup(api.Close)
	t.Cleanup(sim.Close)
	m := &machine{t: t, ctx: ctx, dir: t.TempDir(), telegram: sim}
	m.set("PATH="+os.Getenv("PATH"), "HOME="+m.dir, "ASSENT_DATA="+filepath.Join(m.dir, "the data"), "ASSENT_LISTEN=127.0.0.1:0",
		"TELEGRAM_API_URL="+api.URL, "TELEGRAM_BOT_TOKEN="+telegramsim.DefaultToken)
	return m
}

// set changes the environment of later processes.
func (m *machine) set(variables ...string) { m.env = append(m.env, variables...) }

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) write(name, text string) string {
	m.t.Helper()
	path := filepath.Join(m.dir, name)
	m.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (m *machine) assent(args ...string) *process {
	m.t.Helper()
	return m.start(binary, m.env, args...)
}

// paste runs a printed line in a fresh shell, which has none of the host's settings.
func (m *machine) paste(line string) *process {
	m.t.Helper()
	return m.start("sh", m.env[:2], "-c", line)
}

// serve starts a host, and has later ones use its address.
func (m *machine) serve(args ...string) *process {
	m.t.Helper()
	p := m.assent(append([]string{"serve"}, args...)...)
	address := p.stdout.await(`serving at http://(\S+)\n`)
	m.set("ASSENT_LISTEN="+address, "ASSENT_URL=http://"+address)
	return p
}

func (m *machine) phone(id int64, name string) *telegramsim.Phone {
	return m.telegram.Phone(telegramsim.User{ID: id, Name: name, Language: "en"})
}

// card waits for a message with buttons that holds text.
func (m *machine) card(phone *telegramsim.Phone, text string) telegramsim.Message {
	m.t.Helper()
	card, err := phone.Wait(m.ctx, func(c telegramsim.Message) bool { return len(c.Buttons) > 0 && strings.Contains(c.Text, text) })
	if err != nil {
		m.t.Fatalf("no card with %q came:\n%s", text, phone)
	}
	return card
}

func (m *machine) tap(phone *telegramsim.Phone, card telegramsim.Message, label string) {
	m.t.Helper()
	_, err := phone.Tap(m.ctx, card, label)
	m.must(err)
}

func (m *machine) answer(phone *telegramsim.Phone, text, label string) {
	m.t.Helper()
	m.tap(phone, m.card(phone, text), label)
}

const linkPattern = `(https://t\.me/\S+)\n`

func (m *machine) enrol(phone *telegramsim.Phone, link string) {
	m.t.Helper()
	m.must(phone.Open(link))
	m.answer(phone, "Register", "Confirm")
}

type process struct {
	*exec.Cmd
	m              *machine
	stdout, stderr *stream
	exited         chan struct{}
}

func (m *machine) start(program string, env []string, args ...string) *process {
	m.t.Helper()
	p := &process{Cmd: exec.CommandContext(m.ctx, program, args...), m: m, exited: make(chan struct{})}
	p.stdout, p.stderr = newStream(p), newStream(p)
	p.Dir, p.Env, p.Stdout, p.Stderr = m.dir, env, p.stdout, p.stderr
	p.Cancel, p.WaitDelay = func() error { return p.Process.Signal(os.Interrupt) }, 20*time.Second
	m.must(p.Start())
	go func() {
		_ = p.Wait() // exits reads the status
		close(p.exited)
	}()
	m.t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) String() string {
	return fmt.Sprintf("%q\nstdout:\n%s\nstderr:\n%s", p.Args[1:], p.stdout, p.stderr)
}

// exits waits for the process, and checks its status and that its output holds each text.
func (p *process) exits(status int, texts ...string) *process {
	p.m.t.Helper()
	<-p.exited
	if got := p.ProcessState.ExitCode(); got != status {
		p.m.t.Fatalf("exit status %d, want %d: %s", got, status, p)
	}
	for _, text := range texts {
		if !strings.Contains(p.stdout.String()+p.stderr.String(), text) {
			p.m.t.Fatalf("the output lacks %q: %s", text, p)
		}
	}
	return p
}

func (p *process) signal(s os.Signal) *process {
	p.m.t.Helper()
	p.m.must(p.Process.Signal(s))
	return p
}

// A stream is a process's output so far.
type stream struct {
	of   *process
	grew chan struct{}
	mu   sync.Mutex
	text strings.Builder
}

func newStream(of *process) *stream { return &stream{of: of, grew: make(chan struct{}, 1)} }

func (s *stream) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.grew <- struct{}{}:
	default:
	}
	return s.text.Write(b)
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// await waits for a match of pattern, and returns its last group.
func (s *stream) await(pattern string) string {
	s.of.m.t.Helper()
	for re, over := regexp.MustCompile(pattern), false; ; {
		if match := re.FindStringSubmatch(s.String()); match != nil {
			return match[len(match)-1]
		}
		if over {
			s.of.m.t.Fatalf("never printed %s: %s", pattern, s.of)
		}
		select {
		case <-s.grew:
		case <-s.of.exited:
			over = true
		}
	}
}

func (s *stream) lacks(texts ...string) {
	s.of.m.t.Helper()
	for _, text := range texts {
		if strings.Contains(s.String(), text) {
			s.of.m.t.Fatalf("printed %q: %s", text, s.of)
		}
	}
}
