package gate

import (
	"crypto/hmac"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"assent/approval/policy"
)

// toolMarkerTTL is how long after a hook's approval its call may reach the MCP proxy without a second question.
const toolMarkerTTL = 2 * time.Minute

// A toolMarker is a file that passes an approval, which a hook has consumed, on to the MCP proxy that the same call reaches next.
type toolMarker struct {
	// Tool is the name that the hook was given.
	Agent string `json:"agent"`
	Tool  string `json:"tool"`
	// Covers has a keyed hash of each thing that people were asked about.
	Covers []string  `json:"covers"`
	At     time.Time `json:"at"`
	// Signature is keyed with the login's secret. It also covers the file's name and the call's arguments.
	Signature string `json:"signature"`
}

func (g *Gate) toolMarkerDir() string { return filepath.Join(g.cfg.CacheDir, "calls") }

// sign ignores the spacing, escapes and order of the arguments, because an agent encodes them once for
// its hook and again for the server. It returns "" for arguments that parsers could read differently.
func (g *Gate) sign(m toolMarker, file string, call Call) string {
	arguments := jsontext.Value(slices.Clone(call.Input))
	if arguments.Format(jsontext.ReorderRawObjects(true)) != nil {
		return ""
	}
	return g.Sign("tool marker", file, string(arguments), m.Agent, m.Tool, m.At.UTC().Format(time.RFC3339Nano), hash(m.Covers...))
}

// covered lists each rule with whom it asks, and all that is at stake. It leaves out the server's hint, which no hook sees.
func (g *Gate) covered(j judgement) []string {
	j.hits = slices.DeleteFunc(slices.Clone(j.hits), hit.isHint)
	keys := j.atStake()
	for _, h := range j.hits {
		keys = append(keys, hash(h.source, h.Rule.ID, strings.ToLower(h.Rule.Ask)))
	}
	for i, key := range keys {
		keys[i] = g.keyed(key)
	}
	return keys
}

// leaveToolMarker ignores failure: a person is then only asked twice. The proxy leaves no marker, since its call runs next.
func (g *Gate) leaveToolMarker(j *judgement) {
	call := j.call
	if call.Proxied != nil || call.Tool == "" || call.Script != "" || call.Push != nil {
		return
	}
	removeOlder(g.toolMarkerDir(), toolMarkerTTL)
	m, file := toolMarker{Agent: call.Agent, Tool: call.Tool, Covers: g.covered(*j), At: time.Now()}, rand.Text()
	m.Signature = g.sign(m, file, call)
	_ = writeJSON(filepath.Join(g.toolMarkerDir(), file), m)
}

// takeToolMarker reports whether a hook has just had this very call approved, under every rule that
// applies now. Of two processes, only one can remove a marker.
func (g *Gate) takeToolMarker(j *judgement, asks []Ask) bool {
	call := j.call
	if call.Proxied == nil || slices.ContainsFunc(asks, j.hintAddsApprovers) {
		return false
	}
	needed := g.covered(*j)
	files, _ := os.ReadDir(g.toolMarkerDir())
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		path := filepath.Join(g.toolMarkerDir(), file.Name())
		m, _ := readJSON[toolMarker](path)
		genuine := m.Signature != "" && hmac.Equal([]byte(m.Signature), []byte(g.sign(m, file.Name(), call)))
		otherAgent := g.profile(call.Agent).Title != "" && m.Agent != call.Agent
		more := slices.ContainsFunc(needed, func(key string) bool { return !slices.Contains(m.Covers, key) })
		return genuine && !otherAgent && !more && call.Proxied.isCalled(m.Tool) && time.Since(m.At).Abs() < toolMarkerTTL && os.Remove(path) == nil
	})
}

// hintAddsApprovers reports whether the server's hint makes an ask go to people whom the hook did not ask.
func (j *judgement) hintAddsApprovers(ask Ask) bool {
	if !slices.ContainsFunc(ask.hits, hit.isHint) {
		return false
	}
	without := ask
	without.hits = slices.DeleteFunc(slices.Clone(ask.hits), hit.isHint)
	return len(without.hits) == 0 || !policy.SameSteps(j.host, ask.Action, ask.stepValues(), without.stepValues())
}

// isCalled reports whether an agent could give its hook this name for the tool. Agents differ in how they join
// the server's name to the tool's and in the punctuation that they replace, and one leaves the server out.
func (t ProxiedTool) isCalled(name string) bool {
	words := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "_")
	}
	if tool, noServer := strings.CutPrefix(name, "MCP:"); noServer {
		return words(tool) == words(t.Name)
	}
	given, want := words(name), words(t.Server+" "+t.Name)
	return given == want || given == "mcp_"+want || strings.HasPrefix(given, "mcp_plugin_") && strings.HasSuffix(given, "_"+want)
}
