package metrics

import "assent/internal/edge"

// ReportConnections adds this replica's connections to the page. Call it before the page is served.
func (s *Page) ReportConnections(connections *edge.Connections) { s.connections = connections }

func (p *exposition) connections(u edge.Usage) {
	p.gauge("assent_connections_limit", "The most connections that this replica serves at once.", float64(u.Max))
	p.gauge("assent_connections_open", "Connections that this replica is serving.", float64(u.Open))
	p.gauge("assent_connections_waiting", "Connections on which a caller waits for a result.", float64(u.Waiting))
	refused := map[string]float64{}
	for limit, count := range u.Refused {
		refused[string(limit)] = float64(count)
	}
	p.counters("assent_connections_refused_total", "Connections and long polls that this replica refused.", "limit", refused)
}
