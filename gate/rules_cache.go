package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
)

// refreshAfter is how old the cached rules may be before a call has them refreshed in the background.
const refreshAfter = time.Minute

// cacheVersion changes with [client.GateRules]. An older gate's copy lacks the newer fields, and its
// ETag would keep it in use for ever.
const cacheVersion = 2

type cachedRules struct {
	Version int              `json:"version"`
	ETag    string           `json:"etag"`
	Rules   client.GateRules `json:"rules"`
}

// cachePath depends on the login, so that one host's rules are never used for another.
func (g *Gate) cachePath() string {
	return filepath.Join(g.cfg.CacheDir, "rules-"+hash(g.cfg.Login.URL, g.cfg.Login.ClientID)[:16]+".json")
}

// lastCache spares a process that judges many calls, such as the MCP proxy, from parsing the same file for each.
var lastCache atomic.Pointer[parsedCache]

type parsedCache struct {
	text []byte
	cachedRules
}

// readCache returns rules that must not be modified.
func (g *Gate) readCache() (cachedRules, bool) {
	text, err := os.ReadFile(g.cachePath())
	if last := lastCache.Load(); err == nil && last != nil && bytes.Equal(last.text, text) {
		return last.cachedRules, true
	}
	var cached cachedRules
	if err != nil || json.Unmarshal(text, &cached) != nil || cached.ETag == "" || cached.Version != cacheVersion {
		return cachedRules{}, false
	}
	lastCache.Store(&parsedCache{text, cached})
	return cached, true
}

// Rules fetches the host's rules, and caches them.
func (g *Gate) Rules(ctx context.Context) (client.GateRules, error) {
	host, err := g.Client()
	if err != nil {
		return client.GateRules{}, err
	}
	cached, _ := g.readCache()
	rules, etag, err := host.GateRules(ctx, cached.ETag)
	if err != nil {
		return client.GateRules{}, err
	}
	if etag != "" && etag == cached.ETag {
		// The file keeps its age, or frequent fetches would put off for ever the refresh that also checks the audit log.
		return cached.Rules, nil
	}
	cached = cachedRules{cacheVersion, etag, rules}
	if err := writeJSON(g.cachePath(), cached); err != nil {
		return client.GateRules{}, fmt.Errorf("cache the host's rules: %w", err)
	}
	return cached.Rules, nil
}

// knownRules uses the network only if there is a login and no cache: deleting the cache must loosen nothing.
func (g *Gate) knownRules(ctx context.Context) (client.GateRules, error) {
	if g.cfg.Login == nil {
		return policy.StarterGate(), nil
	}
	cached, ok := g.readCache()
	if !ok {
		return g.Rules(ctx)
	}
	info, err := os.Stat(g.cachePath())
	if err == nil && g.cfg.RefreshLater != nil && time.Since(info.ModTime()).Abs() > refreshAfter {
		// Touching the file first keeps a host that is down from making every call start a process.
		if os.Chtimes(g.cachePath(), time.Time{}, time.Now()) == nil {
			g.cfg.RefreshLater()
		}
	}
	return cached.Rules, nil
}

func (g *Gate) offlineRules(context.Context) (client.GateRules, error) {
	if g.cfg.Login != nil {
		if cached, ok := g.readCache(); ok {
			return cached.Rules, nil
		}
	}
	return policy.StarterGate(), nil
}
