package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/internal/wait"
)

// An agent is a script in place of a model. It sends each call to the real gate, as a coding agent's hook does.
type agent struct {
	terminal
	shop  *shop
	gate  *gate.Gate
	ready chan struct{} // closed once gate is set

	turn    sync.Mutex // guards the fields below
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// A task returns the verdict on its call. An error is the demo's own failure, not a refusal.
type task func(*agent, context.Context) (gate.Verdict, error)

func newAgent(shop *shop) *agent {
	return &agent{shop: shop, ready: make(chan struct{}), cancel: func() {}}
}

// A taskResult is what a task returned.
type taskResult struct {
	gate.Verdict
	err error
}

// start cancels any task in progress, and begins another on a clean screen.
func (a *agent) start(name string) <-chan taskResult {
	<-a.ready
	a.turn.Lock()
	defer a.turn.Unlock()
	a.cancel()
	a.running.Wait()
	ctx, cancel := context.WithCancel(context.Background())
	a.cancel = cancel
	a.update(func(s *screen) { *s = screen{Task: name, Busy: true} })
	ended := make(chan taskResult, 1)
	a.running.Go(func() {
		verdict, err := tasks[name](a, ctx)
		if err != nil {
			a.print("bad", "%v", err)
		}
		a.update(func(s *screen) { s.Busy = false })
		ended <- taskResult{verdict, err}
	})
	return ended
}

func (a *agent) stop() error {
	a.turn.Lock()
	defer a.turn.Unlock()
	a.cancel()
	a.running.Wait()
	return nil
}

// try sends a call to the gate, and prints its verdict.
func (a *agent) try(call func() gate.Verdict) gate.Verdict {
	verdict := a.watch(call)
	a.update(func(s *screen) { s.Link, s.WaitingFor = "", "" })
	switch verdict.Decision {
	case gate.Refused:
		a.print("bad", "%s", verdict.Reason)
	case gate.Approved:
		a.print("good", "%s", verdict.Reason)
	}
	return verdict
}

// watch prints who must answer while a call waits for approval. It reads the same files as a status line.
func (a *agent) watch(call func() gate.Verdict) gate.Verdict {
	done := make(chan gate.Verdict)
	go func() { done <- call() }()
	for step := 0; ; {
		select {
		case verdict := <-done:
			return verdict
		case <-time.After(100 * time.Millisecond):
		}
		if waits, _ := a.gate.Waits(); len(waits) > 0 && waits[0].Step.Index != step {
			step = waits[0].Step.Index
			a.announce(waits[0].Step)
		}
	}
}

func (a *agent) announce(step client.Step) {
	who := strings.Join(step.WaitingFor, ", ")
	a.print("assent", "Step %d of %d: waiting for the %s.", step.Index, step.Count, who)
	a.update(func(s *screen) { s.Link, s.WaitingFor = step.URL, who })
}

// A terminalLine is one line of the agent's terminal.
type terminalLine struct {
	Kind string `json:"kind"` // prompt, command, output, work, assent, good or bad
	Text string `json:"text"`
}

// A screen is what the agent's terminal shows.
type screen struct {
	Task  string         `json:"task"`
	Lines []terminalLine `json:"lines"`
	Busy  bool           `json:"busy"`
	// Link is the current step's. It is shown as a QR code, which either phone can scan.
	Link string `json:"link"`
	// WaitingFor is the person whose turn it is.
	WaitingFor string `json:"waiting_for"`
}

// A terminal is a screen that one agent writes and any number of pages read.
type terminal struct {
	mu      sync.Mutex
	screen  screen
	changed wait.Signal
}

func (t *terminal) update(change func(*screen)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.screen)
	t.changed.Notify()
}

func (t *terminal) print(kind, format string, args ...any) {
	t.update(func(s *screen) { s.Lines = append(s.Lines, terminalLine{kind, fmt.Sprintf(format, args...)}) })
}

// snapshot returns the screen, and a channel that is closed when it next changes.
func (t *terminal) snapshot() (screen, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.screen
	s.Lines = slices.Clone(s.Lines)
	return s, t.changed.Next()
}
