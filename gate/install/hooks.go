package install

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"assent/gate"
	"assent/gate/settings"
	"assent/internal/self"
)

// SessionStart is the event whose hook only refreshes the rules, within startTimeout.
const SessionStart = "SessionStart"

const startTimeout = 10 * time.Second

// BlockOnFailure follows the hook's command in a shell. It turns a crash or a missing program into
// exit status 2, which blocks the call. The message matters: an agent may take a silent exit 2 for consent.
const BlockOnFailure = " || { echo '" + FailureMessage + "' >&2; exit 2; }"

// FailureMessage is for the model, when the gate has crashed or is missing.
const FailureMessage = "The Assent gate failed, so nothing ran. Tell the user to run: assent doctor"

// A Handler is one hook in a settings file.
type Handler struct {
	Name          string            `json:"name,omitempty"`
	Type          string            `json:"type"`
	Command       string            `json:"command"`
	Args          []string          `json:"args,omitempty"`
	Timeout       float64           `json:"timeout"`
	FailClosed    bool              `json:"failClosed,omitempty"`
	OnFailure     string            `json:"onFailure,omitempty"`
	StatusMessage string            `json:"statusMessage,omitempty"`
	Async         bool              `json:"async,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
}

// A HookGroup is an entry in an event's list. Without a matcher, it applies to every call.
type HookGroup struct {
	Hooks []Handler `json:"hooks"`
}

func (h Handler) ours() bool {
	return strings.Contains(h.Command+" "+strings.Join(h.Args, " "), " gate hook --harness")
}

// Program returns the path of the gate that the hook runs.
func (h Handler) Program() string {
	word, _, _ := strings.Cut(h.Command, " gate hook --harness")
	return Unquote(strings.TrimPrefix(word, "{ "))
}

// ShellBlocks reports whether the command itself blocks the call when the gate fails.
func (h Handler) ShellBlocks() bool { return strings.Contains(h.Command, "exit 2") }

// ExpectedTimeout returns how long the hook's command tells the gate that it may run, or 0 if it does not say.
func (h Handler) ExpectedTimeout() time.Duration {
	_, rest, _ := strings.Cut(strings.ReplaceAll(h.Command, "--timeout=", "--timeout "), " --timeout ")
	value, _, _ := strings.Cut(rest, " ")
	timeout, _ := time.ParseDuration(value) // the gate refuses a bad one
	return timeout
}

// Unquote undoes self.Quote.
func Unquote(word string) string {
	if inner, ok := strings.CutPrefix(word, "'"); ok {
		return strings.ReplaceAll(strings.TrimSuffix(inner, "'"), `'\''`, "'")
	}
	return word
}

// timeout converts d to the agent's own unit.
func (l Layout) timeout(d time.Duration) float64 { return float64(d / l.TimeoutUnit) }

// AllEvents returns every event that gets a hook.
func (l Layout) AllEvents() []string { return append(l.Events, l.startEvent()) }

func (l Layout) startEvent() string { return cmp.Or(l.StartEvent, SessionStart) }

// Handler returns the hook that runs binary for an event.
func (l Layout) Handler(binary, event string) Handler {
	h := Handler{Type: "command", Command: self.Quote(binary) + " gate hook --harness " + l.Name, Timeout: l.timeout(gate.HookTimeout)}
	if l.Timeout > 0 && event != l.startEvent() {
		h.Command, h.Timeout = fmt.Sprintf("%s --timeout %.0fs", h.Command, l.Timeout.Seconds()), l.timeout(l.Timeout)
	}
	switch {
	case event == l.startEvent():
		h.Timeout = l.timeout(startTimeout)
	case l.IgnoresOnFailure:
		h.Command += BlockOnFailure
	default:
		h.OnFailure, h.StatusMessage = "block", "Checking with Assent"
	}
	if l.Adapt != nil {
		l.Adapt(&h, event)
	}
	return h
}

// OurHandlers returns a pointer to each of the gate's hooks for an event.
func OurHandlers(d *settings.Document, event string) (pointers []string) {
	d.Keys("/hooks") // sets d.Err unless that is an object
	for _, g := range d.Items("/hooks/" + event) {
		for _, h := range append(d.Items(g+"/hooks"), g) { // an entry is a group, or itself a hook
			if settings.Get[Handler](d, h).ours() {
				pointers = append(pointers, h)
			}
		}
	}
	return pointers
}

// FirstHandler returns the zero handler if the gate has no hook for the event.
func FirstHandler(d *settings.Document, event string) Handler {
	if found := OurHandlers(d, event); len(found) > 0 {
		return settings.Get[Handler](d, found[0])
	}
	return Handler{}
}

// groupOf turns a pointer to a handler into one to its group. A handler outside any group is its own.
func groupOf(pointer string) string {
	return cmp.Or(pointer[:strings.LastIndex(pointer, "/hooks/")], pointer)
}

// wellPlaced reports whether a handler is where the agent looks for one: in a group, or not.
func (l Layout) wellPlaced(pointer string) bool { return l.Flat == (groupOf(pointer) == pointer) }

func matchesAll(d *settings.Document, pointer string) bool {
	return slices.Contains([]string{"", "*", ".*"}, settings.Get[string](d, groupOf(pointer)+"/matcher"))
}

// addHooks leaves exactly one hook for each event. It repairs one in place where it can, since an
// agent may identify a trusted hook by its position.
func (l Layout) addHooks(path, binary string) []settings.Edit {
	return []settings.Edit{settings.EditJSON(path, func(d *settings.Document) {
		if l.Flat && !d.Has("/version") {
			d.Set("/version", 1)
		}
		for _, event := range l.AllEvents() {
			h := l.Handler(binary, event)
			if found := OurHandlers(d, event); len(found) == 1 && l.wellPlaced(found[0]) && matchesAll(d, found[0]) {
				d.Set(found[0], h)
				continue
			}
			if removeEvent(d, event); l.Flat {
				d.Add("/hooks/"+event, h)
			} else {
				d.Add("/hooks/"+event, HookGroup{[]Handler{h}})
			}
		}
	})}
}

func (l Layout) removeHooks(path string) []settings.Edit {
	return []settings.Edit{settings.EditJSON(path, func(d *settings.Document) {
		hadHooks := d.Has("/hooks")
		for _, event := range d.Keys("/hooks") {
			if d.Kind("/hooks/"+event) == settings.List {
				removeEvent(d, event)
			}
		}
		if l.Flat && hadHooks && slices.Equal(d.Keys(""), []string{"version"}) {
			d.Remove("/version")
		}
	})}
}

func (l Layout) managedProgram() string {
	return FirstHandler(settings.Load(l.ManagedFile), l.Events[0]).Program()
}

func removeEvent(d *settings.Document, event string) {
	for _, pointer := range slices.Backward(OurHandlers(d, event)) {
		if len(d.Items(groupOf(pointer)+"/hooks")) == 1 {
			pointer = groupOf(pointer)
		}
		d.Remove(pointer)
	}
}

// OtherHook returns a file that has the agent run a hook besides the gate's before the tool, or "".
// When two hooks rewrite one call, an agent keeps only one of the results.
func (l Layout) OtherHook(tool, projectDir string) string {
	c := l.checker(projectDir)
	for _, folder := range l.AddOns(c) {
		for _, name := range []string{"hooks/*.json", ".*-plugin/plugin.json"} {
			paths, _ := filepath.Glob(filepath.Join(l.Dir, folder, name))
			for _, path := range paths {
				c.Files = append(c.Files, SettingsFile{Document: settings.Load(path)})
			}
		}
	}
	for _, file := range c.Files {
		if hasOtherHook(file.Document, l.Events[0], tool) {
			return file.Path
		}
	}
	return ""
}

func hasOtherHook(d *settings.Document, event, tool string) bool {
	return slices.ContainsFunc(d.Items("/hooks/"+event), func(group string) bool {
		matcher := strings.ReplaceAll(settings.Get[string](d, group+"/matcher"), ",", "|")
		if matches, err := regexp.MatchString(matcher, tool); err == nil && !matches && !strings.Contains(matcher, tool) {
			return false
		}
		return slices.ContainsFunc(d.Items(group+"/hooks"), func(pointer string) bool {
			h := settings.Get[Handler](d, pointer)
			return !h.ours() && !h.Async // the agent does not wait for the answer of an async hook
		})
	})
}
