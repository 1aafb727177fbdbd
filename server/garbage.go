package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// PaceCollector has the process collect its garbage after about 24 MB of it, until ctx ends, unless
// GOGC is set. Go's rule of doubling fits neither state of a host: a busy one has only a few
// megabytes live and would collect all the time, and one with many waiting callers would take twice
// their memory.
func PaceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const garbage, least, most = 24 << 20, 8, 800
	kept := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	for tick, inForce := time.Tick(250*time.Millisecond), 0; ; {
		metrics.Read(kept)
		percent := int(100 * garbage / (kept[0].Value.Uint64() + kept[1].Value.Uint64() + 1))
		if percent = min(max(percent, least), most); percent != inForce {
			debug.SetGCPercent(percent)
			inForce = percent
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
