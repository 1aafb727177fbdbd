package policy

import (
	"strings"
	"time"
)

// MaxAway returns the longest time for which a person can say that they are away, or zero if nobody can.
func (p *Policy) MaxAway() time.Duration { return p.maxAway }

func (r *reader) away(n *node) time.Duration {
	return r.duration(r.fields(n, "away section", "max!")["max"])
}

// ParseAbsence reads a length of time as a person types it: "3d", "3 days" or "1h 30min".
func ParseAbsence(typed string) (time.Duration, bool) {
	units := strings.NewReplacer("days", "d", "day", "d", "hours", "h", "hour", "h", "minutes", "m", "min", "m")
	return parseDuration(units.Replace(strings.ToLower(strings.Join(strings.Fields(typed), ""))))
}
