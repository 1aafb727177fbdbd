//go:build unix

package postgres

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

func TestWithNoPostgresInstalledAFailedDownloadSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status   int
		offline  bool
		cause    string
		requests int32
	}{
		"wrong bytes": {http.StatusOK, false, "SHA-256 mismatch", 1},
		"not there":   {http.StatusNotFound, false, "HTTP 404", 1},
		"offline":     {http.StatusOK, true, "offline", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				http.Error(w, "not Postgres", c.status)
			}))
			defer mirror.Close()
			cfg := Config{Dir: t.TempDir(), Offline: c.offline, source: programSource{
				installed: []string{t.TempDir()},
				download:  embedded.DownloadProvider{BaseURL: mirror.URL, CacheDir: t.TempDir()},
			}}
			_, err := Start(t.Context(), cfg)
			wantError(t, err, c.cause, installCommand(0), "DATABASE_URL")
			if requests.Load() != c.requests || HasCluster(cfg.Dir) {
				t.Fatalf("%d requests, want %d; cluster made: %v", requests.Load(), c.requests, HasCluster(cfg.Dir))
			}
		})
	}
}
