package gate

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	"assent/gate/login"
)

func TestToolMarkerExpires(t *testing.T) {
	t.Parallel()
	g := New(Config{CacheDir: t.TempDir(), Login: &login.Login{Secret: "secret"}})
	j := &judgement{call: Call{Input: json.RawMessage(`{}`), Proxied: &ProxiedTool{Server: "crm", Name: "archive"}}}
	for age, want := range map[time.Duration]bool{0: true, toolMarkerTTL: false, -time.Hour: false} {
		m := toolMarker{Tool: "mcp__crm__archive", At: time.Now().Add(-age)}
		m.Signature = g.sign(m, "file", j.call)
		if err := writeJSON(filepath.Join(g.toolMarkerDir(), "file"), m); err != nil {
			t.Fatal(err)
		}
		if got := g.takeToolMarker(j, nil); got != want {
			t.Errorf("a marker that is %s old: taken %t", age, got)
		}
	}
}
