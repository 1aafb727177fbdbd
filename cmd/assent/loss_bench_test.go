package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"assent/server/servertest"
)

// BenchmarkDeleteNodeModules times the hook on rm -rf node_modules, with 100,000 files in it, in turn
// with a harmless call. Each is a whole process, as in BenchmarkHook.
func BenchmarkDeleteNodeModules(b *testing.B) {
	home := b.TempDir()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}
	build := exec.Command("bash", "-ec", `git init -q shop; cd shop; echo node_modules/ > .gitignore; echo a > a.js; git add -A
		mkdir -p node_modules/{1..1000}; for dir in node_modules/*; do touch "$dir"/{1..100}.js; done`)
	build.Dir, build.Env = home, env
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	h := servertest.New(b)
	harmless := timedHook{dir: filepath.Join(home, "shop"), argv: []string{binary, "gate", "hook", "--harness", "claude"},
		env: append(env, "ASSENT_URL="+h.URL, "ASSENT_CLIENT_ID="+servertest.Caller, "ASSENT_CLIENT_SECRET="+servertest.Secret)}
	deleting, probe := harmless, harmless
	probe.run(b, unguardedCommand) // this fills the cache of rules
	h.Close()
	if out := probe.run(b, "rm -rf .git"); !strings.Contains(out, `"deny"`) {
		b.Fatalf("the hook is not guarding: %q", out)
	}
	for b.Loop() {
		if out := harmless.run(b, unguardedCommand) + deleting.run(b, "rm -rf node_modules"); out != "" {
			b.Fatalf("the hook did not pass the call: %s", out)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMS(deleting.wall)/medianMS(harmless.wall), "times-harmless")
	b.ReportMetric(medianMS(deleting.cpu)/medianMS(harmless.cpu), "times-harmless-cpu")
}
