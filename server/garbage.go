package server

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// PaceCollector has the process collect its garbage after about 24 MB of it, until ctx ends, unless
// GOGC is set. By default Go waits until the heap has doubled. With 10,000 waiting clients, make bench
// then measures 690 MB instead of 390 MB.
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
