package demo

import (
	"fmt"
	"slices"
	"sync"
)

// A terminalLine is one line of the agent's terminal.
type terminalLine struct {
	Kind string `json:"kind"` // prompt, command, output, assent, good or bad
	Text string `json:"text"`
}

// A screen is what the agent's terminal shows.
type screen struct {
	Lines []terminalLine `json:"lines"`
	Busy  bool           `json:"busy"`
	// Link is shown as a QR code while somebody has to scan it.
	Link string `json:"link"`
	// WaitingFor is the person whose turn it is.
	WaitingFor string `json:"waiting_for"`
}

// A terminal is a screen that one agent writes and any number of pages read.
type terminal struct {
	mu      sync.Mutex
	screen  screen
	changed chan struct{}
}

func (t *terminal) update(change func(*screen)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.screen)
	close(t.changed)
	t.changed = make(chan struct{})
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
	return s, t.changed
}
