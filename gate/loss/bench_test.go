package loss_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// BenchmarkLook times each kind of inspection of a repository of 100,000 files, in turn with git status.
func BenchmarkLook(b *testing.B) {
	h := newHome(b)
	for i := range 100_000 {
		h.write(fmt.Sprintf("src/%d/%d/file%d.js", i/2000, i/50%40, i), "a")
	}
	h.run(`find src -type f -exec touch -d '1 hour ago' {} +; git add -A; git commit -qm one; echo more | tee -a src/0/0/file0.js > src/0/0/new.js`)
	for name, script := range map[string]string{
		"reset": "git reset --hard", "clean": "git clean -fd", "rm": "rm -rf src", "find": "find . -name 'file0.*' -delete",
	} {
		b.Run(name, func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				start := time.Now()
				h.run("exec git status")
				status := time.Since(start)
				if losses := h.look(script); len(losses) != 1 || !losses[0].Definite {
					b.Fatalf("%s: %+v", script, losses)
				}
				ratios = append(ratios, float64(time.Since(start)-status)/float64(status))
			}
			slices.Sort(ratios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ratios[len(ratios)/2], "times-git-status")
		})
	}
}
