package shell_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"assent/gate/shell"
)

var laptop = shell.Env{Dir: "/srv/shop", Home: "/home/dev"}

type example struct{ Command, Expect, Why string }

// corpus loads the model-labelled commands.
func corpus(t testing.TB) []example {
	t.Helper()
	var examples []example
	for _, name := range []string{"testdata/commands.jsonl", "testdata/more.jsonl"} {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			var e example
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatalf("%s: %s: %v", name, line, err)
			}
			examples = append(examples, e)
		}
	}
	return examples
}

// class names everything that was found, so that a stray finding fails a test as a miss does.
func class(commands []shell.Command) string {
	var push, del, opaque string
	for _, c := range commands {
		if c.Push != nil {
			push = "push "
		}
		if c.Deletes {
			del = "delete "
		}
		if c.Opaque != "" {
			opaque = "opaque"
		}
	}
	if all := strings.TrimSpace(push + del + opaque); all != "" {
		return all
	}
	return "pass"
}

func TestEveryCommandGetsItsClass(t *testing.T) {
	t.Parallel()
	for _, e := range corpus(t) {
		if got := shell.Read(e.Command, laptop); class(got) != e.Expect {
			t.Errorf("%q is %s, want %s (%s)\n%+v", e.Command, class(got), e.Expect, e.Why, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, e := range corpus(f) {
		f.Add(e.Command)
	}
	f.Add(`A_TOKEN='a;b' curl -u "a:b" --password c 'x://a:b@c?token=d' -H "Authorization: Bearer $A_TOKEN"; echo a | sudo -S mysql -pa; rm -r a`)
	f.Fuzz(func(t *testing.T, script string) {
		for _, c := range append(shell.Read(script, laptop), shell.ReadPowerShell(script, laptop)...) {
			if strings.HasSuffix(c.Opaque, "reading it failed") {
				t.Fatalf("the reader panicked on %q", script)
			}
			if c.Deletes && len(c.Operands) == 0 {
				t.Fatalf("a delete of nothing, which every exception would cover: %q", script)
			}
			for _, p := range c.Writes {
				if !strings.HasPrefix(p, "/") {
					t.Fatalf("%q writes the relative path %q", script, p)
				}
			}
		}
		if got := shell.Read("git push\n"+script, laptop); class(got) == "pass" {
			t.Fatalf("%q hid the push before it", script)
		}
		masked, was := shell.Mask(script), class(shell.Read(script, laptop))
		if (was == "push" || was == "delete") && class(shell.Read(masked, laptop)) == "pass" || strings.Count(masked, "$(") != strings.Count(script, "$(") {
			t.Fatalf("masking %q hid code: %q", script, masked)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for b.Loop() {
		shell.Read(`cd web && npm test 2>&1 | tail -n 20; git status --short`, laptop)
	}
}
