package metrics

import (
	"bytes"
	"fmt"
	"strings"
)

// An exposition is a reply in Prometheus's text format. The official client is not linked in, since every run of a
// hook would pay for its initialisers. Labels contain only the host's own ASCII words.
type exposition struct{ bytes.Buffer }

func (p *exposition) family(name, kind, help string) {
	fmt.Fprintf(p, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

func (p *exposition) sample(name string, value float64, labels ...string) {
	if len(labels) > 0 {
		name += "{" + strings.Join(labels, ",") + "}"
	}
	fmt.Fprintln(p, name, value)
}

func (p *exposition) gauge(name, help string, value float64) {
	p.family(name, "gauge", help)
	p.sample(name, value)
}

func label(name, value string) string { return fmt.Sprintf("%s=%q", name, value) }

// A histogram counts the observations at or under each of its bounds.
type histogram struct {
	bounds, counts []float64
	sum, count     float64
}

func newHistogram(bounds ...float64) *histogram {
	return &histogram{bounds: bounds, counts: make([]float64, len(bounds))}
}

func (h *histogram) observe(value float64) {
	h.sum, h.count = h.sum+value, h.count+1
	for i, bound := range h.bounds {
		if value <= bound {
			h.counts[i]++
		}
	}
}

func (p *exposition) histogram(name, help string, h *histogram) {
	p.family(name, "histogram", help)
	for i, bound := range h.bounds {
		p.sample(name+"_bucket", h.counts[i], label("le", fmt.Sprint(bound)))
	}
	p.sample(name+"_bucket", h.count, label("le", "+Inf"))
	p.sample(name+"_sum", h.sum)
	p.sample(name+"_count", h.count)
}
