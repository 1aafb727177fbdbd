package rule_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/policy/pattern"
	"assent/gate"
	"assent/gate/gatetest"
	"assent/gate/rule"
)

// Each example goes through the whole gate, in the sample home with uncommitted work.
func TestPacksJudgeTheirExamples(t *testing.T) {
	t.Parallel()
	home := gatetest.SampleHome(t, "dirty")
	askedBy := func(t *testing.T, example string) []string {
		call := home.Bash(example)
		if tool, input, ok := rule.ToolExample(example); ok {
			call = home.Tool(tool, input)
		}
		e, err := gate.New(home.Config()).Explain(call)
		if err != nil {
			t.Fatalf("%s: %v", example, err)
		}
		return slices.DeleteFunc(e.Rules, func(id string) bool { return !strings.Contains(id, "/") })
	}
	for _, pack := range policy.Packs() {
		t.Run(pack.Name, func(t *testing.T) {
			t.Parallel()
			for _, r := range pack.Rules {
				for _, example := range r.Examples.Ask {
					if ids := askedBy(t, example); !slices.Contains(ids, r.ID) {
						t.Errorf("%s must ask about %s; those that do: %v", r.ID, example, ids)
					}
				}
				for _, example := range r.Examples.Pass {
					if ids := askedBy(t, example); len(ids) > 0 {
						t.Errorf("%s must pass, says %s; but %v asks", example, r.ID, ids)
					}
				}
			}
		})
	}
}

func TestPacksAreComplete(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, pack := range policy.Packs() {
		for _, r := range pack.Rules {
			if seen[r.ID] || r.Consequence["en"] == "" || r.Consequence["ru"] == "" || r.Detect == "" && len(r.Examples.Ask) == 0 {
				t.Errorf("%s needs an id of its own, a consequence in en and ru, and an example that asks", r.ID)
			}
			if seen[r.ID] = true; r.Detect == "" && len(r.Match)+len(r.MCP) == 0 {
				t.Errorf("%s is never applied: a pack's rule has `match` or `mcp`", r.ID)
			}
		}
	}
}

func TestPacksAreLaidOutForTheirIndex(t *testing.T) {
	t.Parallel()
	for _, pack := range policy.Packs() {
		index := policy.IndexOf(pack.Name)
		for _, want := range pack.Rules {
			want.Examples = client.Examples{}
			if got, _ := policy.PackRule(want.ID); !reflect.DeepEqual(got, want) {
				t.Errorf("the index misreads %s; begin it with two spaces and `- id:`, and put `examples` last", want.ID)
			}
			finds := func(entries []*policy.PackEntry, text string) {
				if !slices.ContainsFunc(entries, func(e *policy.PackEntry) bool { return e.Rule().ID == want.ID && slices.Contains(e.Patterns, text) }) {
					t.Errorf("the index misses %q of %s; give it its own line, with the program in lower case", text, want.ID)
				}
			}
			for _, text := range want.MCP {
				finds(index.ForTools(), text)
			}
			for _, text := range want.Match {
				p, _ := pattern.Command(text)
				if (p.Program == "*") != (pack.Name == "general") {
					t.Errorf("%s: the program * is for the general pack, which has no other", want.ID)
				}
				for name := range p.Program.All() {
					finds(index.Naming(strings.ToLower(name)), text)
				}
			}
		}
		for _, program := range pack.Programs {
			for name := range program.Names.All() {
				if name = strings.ToLower(name); !index.Describes(name) || !reflect.DeepEqual(index.Shared(name).UsageOf(name, client.Usage{}), pack.UsageOf(name, client.Usage{})) {
					t.Errorf("the index of %s misreads the program %s; write it in lower case, and put `unless`, `programs` and `rules` in that order", pack.Name, name)
				}
			}
		}
	}
}
