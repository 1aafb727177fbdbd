package install

import (
	"slices"
	"strings"
	"time"

	"assent/gate"
	"assent/internal/self"
)

// startTimeout is for the hook that only refreshes the rules.
const startTimeout = 10 * time.Second

// blockOnFailure follows the hook's command in a shell. It turns a crash or a missing program into
// exit status 2, which blocks the call. The message matters: Gemini CLI takes a silent exit 2 for consent.
const blockOnFailure = " || { echo 'The Assent gate failed, so nothing ran. Tell the user to run: assent doctor' >&2; exit 2; }"

// A handler is one hook, in the layout that the three harnesses share.
type handler struct {
	Name          string            `json:"name,omitempty"`
	Type          string            `json:"type"`
	Command       string            `json:"command"`
	Args          []string          `json:"args,omitempty"`
	Timeout       float64           `json:"timeout"`
	OnFailure     string            `json:"onFailure,omitempty"`
	StatusMessage string            `json:"statusMessage,omitempty"`
	Async         bool              `json:"async,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
}

type group struct {
	Hooks []handler `json:"hooks"`
}

func (h handler) ours() bool {
	return strings.Contains(h.Command+" "+strings.Join(h.Args, " "), " gate hook --harness")
}

func (h handler) program() string {
	word, _, _ := strings.Cut(h.Command, " gate hook --harness")
	return unquote(strings.TrimPrefix(word, "{ "))
}

// shellBlocks reports whether the command itself blocks the call when the gate fails.
func (h handler) shellBlocks() bool { return strings.Contains(h.Command, "exit 2") }

// unquote undoes self.Quote.
func unquote(word string) string {
	if inner, ok := strings.CutPrefix(word, "'"); ok {
		return strings.ReplaceAll(strings.TrimSuffix(inner, "'"), `'\''`, "'")
	}
	return word
}

// timeout is in the harness's own unit.
func (l layout) timeout(d time.Duration) float64 {
	if l.name == "gemini" {
		return float64(d.Milliseconds())
	}
	return d.Seconds()
}

func (l layout) handler(binary, event string) handler {
	h := handler{Type: "command", Command: self.Quote(binary) + " gate hook --harness " + l.name, Timeout: l.timeout(gate.HookTimeout)}
	if l.name == "gemini" {
		h.Env = geminiEnvironment()
	}
	if l.noShell {
		h.Command, h.Args = binary, []string{"gate", "hook", "--harness", l.name}
	}
	switch {
	case event == "SessionStart":
		h.Timeout = l.timeout(startTimeout)
	case l.name == "gemini": // it has no onFailure
		h.Name, h.Command = "assent", h.Command+blockOnFailure
	case l.name == "claude" && !l.noShell:
		// Cursor and older versions of Claude Code ignore onFailure. Cursor adds the payload to the
		// command as a here-document, which reaches the gate only because of the outer braces.
		h.Command = "{ " + h.Command + blockOnFailure + "; }"
		fallthrough
	default:
		h.OnFailure, h.StatusMessage = "block", "Checking with Assent"
	}
	return h
}

// ourHandlers returns the place of each of the gate's hooks for an event.
func ourHandlers(d *document, event string) (pointers []string) {
	d.at("/hooks", '{')
	for _, g := range d.items("/hooks/" + event) {
		for _, h := range d.items(g + "/hooks") {
			if get[handler](d, h).ours() {
				pointers = append(pointers, h)
			}
		}
	}
	return pointers
}

// firstHandler returns the zero handler if the gate has no hook for the event.
func firstHandler(d *document, event string) handler {
	if found := ourHandlers(d, event); len(found) > 0 {
		return get[handler](d, found[0])
	}
	return handler{}
}

// groupOf takes a handler's pointer.
func groupOf(pointer string) string { return pointer[:strings.LastIndex(pointer, "/hooks/")] }

func matchesAll(d *document, pointer string) bool {
	return slices.Contains([]string{"", "*", ".*"}, get[string](d, groupOf(pointer)+"/matcher"))
}

// addHooks leaves exactly one hook for each event. It repairs one in place where it can, since
// Codex remembers trust by a hook's position.
func (l layout) addHooks(d *document, binary string) {
	for _, event := range append(l.events, "SessionStart") {
		h := l.handler(binary, event)
		if found := ourHandlers(d, event); len(found) == 1 && matchesAll(d, found[0]) {
			d.set(found[0], h)
			continue
		}
		removeEvent(d, event)
		d.add("/hooks/"+event, group{[]handler{h}})
	}
}

func removeHooks(d *document) {
	for _, event := range entries(d.at("/hooks", '{')) {
		if event.value.Value.Kind() == '[' {
			removeEvent(d, event.name)
		}
	}
}

func removeEvent(d *document, event string) {
	for _, pointer := range slices.Backward(ourHandlers(d, event)) {
		if len(d.items(groupOf(pointer)+"/hooks")) == 1 {
			pointer = groupOf(pointer)
		}
		d.remove(pointer)
	}
}
