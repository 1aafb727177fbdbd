package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"assent/gate"
	"assent/gate/login"
	"assent/gate/witness"
)

type statuslineCmd struct{}

func (statuslineCmd) Help() string {
	return `Prints a line while an approval is awaited on this machine, and one while the host's audit log needs
attention. Otherwise it prints nothing. In an agent's settings:

	"statusLine": {"type": "command", "command": "assent gate statusline", "refreshInterval": 1}`
}

func (statuslineCmd) Run() error {
	var status struct {
		Session string `json:"session_id"`
	}
	if !isatty.IsTerminal(os.Stdin.Fd()) {
		_ = json.NewDecoder(io.LimitReader(os.Stdin, 1<<20)).Decode(&status) // it only decides which wait is shown
	}
	if w, err := witness.Open(); err == nil {
		l, _ := login.Find() // findings show without one
		if line := witnessLine(w, l.URL); line != "" {
			say("%s", line)
		}
	}
	waits, err := gate.Waits()
	if err != nil || len(waits) == 0 {
		return err
	}
	say("%s", statusLine(waits, status.Session, time.Now()))
	return nil
}

// witnessLine gives the gravest finding, or else says that the host at url has long proved nothing.
func witnessLine(w witness.Witness, url string) string {
	const advice = " (run assent doctor)"
	findings, err := w.Findings()
	memory, memoryErr := w.Memory(url)
	switch {
	case len(findings) > 0 && findings[0].Alarm():
		return "Assent ALARM: " + findings[0].Headline() + advice
	case len(findings) > 0:
		return "Assent: " + findings[0].Headline() + advice
	case err != nil || memoryErr != nil:
		return "Assent: this machine's record of the audit log cannot be read" + advice
	case memory.Unproven.Overdue(w.Now()):
		return "Assent: the host has not proved its audit log since " + witness.Minute(memory.Unproven.Since) + advice
	}
	return ""
}

// statusLine describes the most urgent wait of session or, if it has none, of the machine.
// The question comes last, where a narrow terminal cuts the line.
func statusLine(waits []gate.OpenQuestion, session string, now time.Time) string {
	shown := slices.DeleteFunc(slices.Clone(waits), func(w gate.OpenQuestion) bool { return w.Session != session })
	if len(shown) == 0 {
		shown = waits
	}
	w := slices.MinFunc(shown, func(a, b gate.OpenQuestion) int { return a.ExpiresAt.Compare(b.ExpiresAt) })

	var details []string
	if w.Step.Count > 1 {
		details = append(details, fmt.Sprintf("step %d of %d", w.Step.Index, w.Step.Count))
	}
	details = append(details, max(w.ExpiresAt.Sub(now), 0).Round(time.Second).String()+" left")
	for _, u := range w.Step.Unreachable {
		if absence := gate.Absence(u); absence != "" {
			details = append(details, absence)
		}
	}
	if len(waits) > 1 {
		details = append(details, fmt.Sprintf("%d more waiting", len(waits)-1))
	}
	who := cmp.Or(strings.Join(w.Step.WaitingFor, ", "), "anyone with the link")
	line := fmt.Sprintf("Assent: waiting for %s (%s): %s", who, strings.Join(details, ", "), w.Question)
	return strings.Join(strings.Fields(line), " ")
}
