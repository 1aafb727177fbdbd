package server

import "assent/internal/edge"

const (
	// defaultMaxConnections leaves one client room for 12,000 waiting callers.
	defaultMaxConnections = 18_000

	maxMetricsConnections = 16
	// otherFiles is for the messengers, mail, webhooks, the Postgres connections outside the pool, and the data folder.
	otherFiles = 352
	// reservedFiles are the open files that callers who are served never get, apart from the database's pool. The
	// metrics listener may be refusing as many connections as it serves.
	reservedFiles = edge.MaxRefusing + 2*maxMetricsConnections + otherFiles
)

// maxConnections returns MaxConnections, or fewer with a warning if the limit on open files has no room for them.
func (c Config) maxConnections(openFiles, poolSize int) int {
	reserved := reservedFiles + poolSize
	fit := max(openFiles-reserved, openFiles/8) // a host with very few files still serves
	if c.MaxConnections <= fit {
		return c.MaxConnections
	}
	c.Log.Warn("the limit on open files forces a lower limit on connections; raise it (ulimit -n, or LimitNOFILE under systemd), or lower --max-connections",
		"max_connections", fit, "wanted", c.MaxConnections, "open_files", openFiles, "open_files_needed", c.MaxConnections+reserved)
	return fit
}

func (c Config) connectionLimits(maxConnections int) edge.Limits {
	return edge.Limits{
		Max: maxConnections, Proxies: c.TrustedProxies, Log: c.Log,
		YieldAfter: c.SendWithin / 30, RefuseWithin: c.SendWithin / 10, WriteWithin: c.SendWithin,
	}
}
