package rule_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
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
		if len(index.Rules) != len(pack.Rules) {
			t.Fatalf("the index of %s has %d of %d rules; begin each with two spaces and `- id:`", pack.Name, len(index.Rules), len(pack.Rules))
		}
		for i, want := range pack.Rules {
			want.Examples = client.Examples{}
			got, _ := policy.PackRule(want.ID)
			if entry := index.Rules[i]; !reflect.DeepEqual(got, want) || !slices.Equal(entry.Match, want.Match) || !slices.Equal(entry.MCP, want.MCP) {
				t.Errorf("the index misreads %s; put `id` first, `examples` last, and each pattern on its own line", want.ID)
			}
		}
		for _, program := range pack.Programs {
			for name := range program.Names.All() {
				if !index.Describes(name) || !reflect.DeepEqual(index.Shared(name).UsageOf(name, client.Usage{}), pack.UsageOf(name, client.Usage{})) {
					t.Errorf("the index of %s misreads the program %s", pack.Name, name)
				}
			}
		}
	}
}
