//go:build unix

package gate_test

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"assent/gate"
)

// numbered repeats a text n times, with a different number for each # in it each time.
func numbered(text string, n int) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

// growingCalls are calls that grow in one direction each. In a script, «text» is repeated.
var growingCalls = []struct {
	name, script string
	size         int
	shape        func(c *gate.Call, n int)
}{
	{name: "names", script: "touch« f#»", size: 2000},
	{name: "guarded-names", script: "touch« .claude/plugins/f#»", size: 2000},
	{name: "deleted-names", script: "rm -rf« node_modules/f#»", size: 2000},
	{name: "moved-names", script: "mv« f#» old", size: 2000},
	{name: "patterns", script: "touch« f#*»", size: 2000},
	{name: "depth", script: "touch «a/»f", size: 5000},
	{name: "depth-of-a-delete", script: "rm -rf «a/../b/»f", size: 5000},
	{name: "depth-of-a-pattern", script: "touch «a/»*«/a»", size: 900},
	{name: "depth-near-a-rule", script: "touch «db/.claude/»f", size: 2000},
	{name: "depth-of-the-folder", script: "ls", size: 5000, shape: func(c *gate.Call, n int) { c.Dir += strings.Repeat("/a", n) }},
	{name: "commands", script: "«rm -r f#\n»", size: 2000},
	{name: "redirections", script: "echo« >f#»", size: 2000},
	{name: "pushes", script: "make« x»\n«git push\n»", size: 1000},
	{name: "pushes-after-a-long-word", script: "make «0123456789»\n«git push\n»", size: 1000},
	{name: "secrets", script: "rm -r a\n«A#_TOKEN=b#c\n»", size: 2000},
	{name: "patches", script: "«apply_patch <<E\nE\n»", size: 1000, shape: func(c *gate.Call, n int) { c.Writes = strings.Fields(numbered("f# ", n)) }},
	{name: "powershell", script: "«$a = »New-Item« f#»", size: 2000, shape: func(c *gate.Call, _ int) { c.PowerShell = true }},
}

// BenchmarkGrowth decides each call at one size and at ten times that size. Where the work is
// linear, times-slower is near 10; where it is quadratic, near 100.
func BenchmarkGrowth(b *testing.B) {
	for _, c := range growingCalls {
		b.Run(c.name, func(b *testing.B) {
			l := newLaptop(b)
			l.write("shop/.assent.yaml", `rules: [{id: schema, path: "**/db/**/*.sql", deny: No.}]`)
			var spent [2]time.Duration
			for b.Loop() {
				for i, n := range []int{c.size, 10 * c.size} {
					call := l.bash(grow(c.script, n))
					if c.shape != nil {
						c.shape(&call, n)
					}
					start := cpuTime(b)
					gate.New(l.cfg).Decide(b.Context(), call)
					spent[i] += cpuTime(b) - start
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(spent[1])/float64(b.N), "cpu-ns/op")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "times-slower")
		})
	}
}

// cpuTime is what this process has used, which other load on the machine hardly changes.
func cpuTime(b *testing.B) time.Duration {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		b.Fatal(err)
	}
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

func grow(script string, n int) string {
	before, rest, found := strings.Cut(script, "«")
	if !found {
		return script
	}
	text, after, _ := strings.Cut(rest, "»")
	return before + numbered(text, n) + grow(after, n)
}

func TestLargeCallsAreJudgedToTheirEnd(t *testing.T) {
	t.Parallel()
	l := newLaptop(t).withoutPacks()
	for script, want := range map[string]string{
		"touch« f#»":                      "pass",
		"touch« f#» .assent.yaml":         "ask gate-settings",
		"touch «a/»f":                     "pass",
		"touch «a/».assent.yaml":          "ask gate-settings",
		"rm -rf node_modules/«a/»":        "pass",
		"rm -rf node_modules/«a/»«../»..": "ask recursive-delete",
	} {
		e, err := gate.New(l.cfg).Explain(l.bash(grow(script, 5000)))
		if got := l.describe(e); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestCallThatWritesTooManyPathsIsRefused(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	call := l.bash(numbered("cd /d# && apply_patch\n", 501))
	call.Writes = strings.Fields(numbered("f# ", 1000))
	wantRefusal(t, gate.New(l.cfg).Decide(t.Context(), call), "more than 500,000 paths")
}

func TestInterruptEndsAJudgementThatIsStuck(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	ctx, interrupt := context.WithCancel(t.Context())
	l.cfg.Getenv = func(string) string {
		interrupt()
		<-t.Context().Done()
		return ""
	}
	wantRefusal(t, gate.New(l.cfg).Decide(ctx, l.bash("touch $A")), "interrupted")
}
