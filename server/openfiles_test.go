package server

import (
	"log/slog"
	"strings"
	"testing"
)

func TestConnectionsFitTheLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ openFiles, pool, want int }{
		{1 << 20, 16, 18_000}, {18_656, 16, 18_000}, {18_655, 16, 17_999}, {4096, 200, 3256}, {1024, 16, 368}, {256, 16, 32},
	} {
		var log strings.Builder
		got := Config{Log: slog.New(slog.NewTextHandler(&log, nil))}.withDefaults().maxConnections(c.openFiles, c.pool)
		if warned := strings.Contains(log.String(), "open_files_needed="); got != c.want || warned != (c.want < 18_000) {
			t.Errorf("%+v: got %d and the log %q", c, got, log.String())
		}
	}
}
