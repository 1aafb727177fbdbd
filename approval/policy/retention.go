package policy

import "time"

// shortestRetention keeps a slip of the unit, such as 400m, from erasing nearly everything.
const shortestRetention = 7 * day

// Retention returns how long after its end a transaction is redacted, or zero if it never is.
func (p *Policy) Retention() time.Duration { return p.retention }

func (r *reader) retention(n *node) time.Duration {
	keep := r.duration(n)
	if keep >= shortestRetention {
		r.notice(n, "the questions, values and notes of transactions are erased for good %s after they end", FormatDuration(keep))
	} else if keep > 0 {
		r.fault(n, "`retention` is under %s, and what it erases cannot be brought back; write a number of days, such as 400d", FormatDuration(shortestRetention))
	}
	return keep
}
