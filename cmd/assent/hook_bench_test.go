package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"assent/server/servertest"
)

const unguardedCommand = "git status --short && go test ./... 2>&1 | tail -20"

// BenchmarkHook times an unguarded call as a whole process, from start to exit, on a machine that is
// logged in and has the host's rules cached. If CC_SAFETY_NET names that package's script, as in
// `make bench-hook`, its hook takes turns with ours on the same payload.
func BenchmarkHook(b *testing.B) {
	home := b.TempDir()
	project := filepath.Join(home, "shop")
	if out, err := exec.Command("git", "init", "-q", project).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	h := servertest.New(b)
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home,
		"ASSENT_URL=" + h.URL, "ASSENT_CLIENT_ID=" + servertest.Caller, "ASSENT_CLIENT_SECRET=" + servertest.Secret}
	hooks := []*timedHook{{name: "assent", dir: project, env: env, argv: []string{binary, "gate", "hook", "--harness", "claude"}}}
	if script := os.Getenv("CC_SAFETY_NET"); script != "" {
		hooks = append(hooks, &timedHook{name: "safety-net", dir: project, env: env[:2], argv: []string{"node", script, "hook", "--coding-cli"}})
	}
	for _, hook := range hooks { // this also fills their caches
		if out := hook.run(b, "git push --force origin main"); !strings.Contains(out, `"deny"`) {
			b.Fatalf("%s is not guarding: %q", hook.name, out)
		}
		hook.wall, hook.cpu = nil, nil
	}
	h.Close()

	for b.Loop() {
		for _, hook := range hooks {
			if out := hook.run(b, unguardedCommand); out != "" {
				b.Fatalf("%s did not pass the call: %s", hook.name, out)
			}
		}
	}
	b.ReportMetric(0, "ns/op") // that of both together means nothing
	for _, hook := range hooks {
		b.ReportMetric(medianMS(hook.wall), hook.name+"-ms")
		b.ReportMetric(medianMS(hook.cpu), hook.name+"-cpu-ms")
	}
	if len(hooks) == 2 {
		b.ReportMetric(medianMS(hooks[1].wall)/medianMS(hooks[0].wall), "times-faster")
		b.ReportMetric(medianMS(hooks[1].cpu)/medianMS(hooks[0].cpu), "times-less-cpu")
	}
	b.ReportMetric(hooks[0].peakMB(b), "assent-peak-MB")
}

type timedHook struct {
	name, dir string
	argv, env []string
	wall, cpu []time.Duration
}

// run asks the hook about a shell command, and returns all that it printed.
func (h *timedHook) run(b *testing.B, command string) string {
	var out bytes.Buffer
	process := exec.Command(h.argv[0], h.argv[1:]...)
	process.Dir, process.Env, process.Stdout, process.Stderr = h.dir, h.env, &out, &out
	process.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id": "bench", "transcript_path": %q, "cwd": %q,
		"permission_mode": "default", "hook_event_name": "PreToolUse", "tool_name": "Bash",
		"tool_input": {"command": %q}, "tool_use_id": "toolu_1"}`, filepath.Join(h.dir, "transcript.jsonl"), h.dir, command))
	start := time.Now()
	if err := process.Run(); err != nil {
		b.Fatalf("%q: %v: %s", h.argv, err, &out)
	}
	h.wall = append(h.wall, time.Since(start))
	h.cpu = append(h.cpu, process.ProcessState.UserTime()+process.ProcessState.SystemTime())
	return out.String()
}

// peakMB is the largest resident set of ten more runs. It goes through GNU time because Linux
// charges a direct child with the memory of this much larger process.
func (h timedHook) peakMB(b *testing.B) float64 {
	h.argv = append([]string{"time", "-f", "%M"}, h.argv...)
	peak := 0
	for range 10 {
		kib, err := strconv.Atoi(strings.TrimSpace(h.run(b, unguardedCommand)))
		if err != nil {
			b.Fatal(err)
		}
		peak = max(peak, kib)
	}
	return float64(peak) * 1024 / 1e6
}

func medianMS(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}
