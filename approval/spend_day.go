package approval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
)

var reportedUSD = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{1,18}(\.\d{1,18})?$`) })

// ReportSpend records what the caller's conversations have spent unasked in a day, and returns that
// day's totals for its owner. Repeating a report changes nothing.
func (s *Clients) ReportSpend(ctx context.Context, caller identity.Credential, r client.SpendReport) (total client.DaySpend, err error) {
	if err := checkReport(r, time.Now()); err != nil {
		return total, err
	}
	spender := cmp.Or(caller.Owner, "client:"+caller.Client)
	conversations := slices.Sorted(maps.Keys(r.UnaskedUSD)) // so that two reports lock their rows in one order
	amounts := make([]string, len(conversations))
	for i, name := range conversations {
		amounts[i] = r.UnaskedUSD[name]
	}
	_, err = s.db.Exec(ctx, `WITH forgotten AS (DELETE FROM daily_spend WHERE day < $1::date - 7)
		INSERT INTO daily_spend (day, spender, conversation, usd)
		SELECT $1::date, $2, name, usd::numeric FROM unnest($3::text[], $4::text[]) AS report (name, usd)
		ON CONFLICT (day, spender, conversation) DO UPDATE SET usd = excluded.usd`, r.Day, spender, conversations, amounts)
	if err != nil {
		return total, fmt.Errorf("record spending: %w", err)
	}
	err = s.db.QueryRow(ctx, `SELECT coalesce(sum(usd), 0)::text FROM daily_spend WHERE day = $1::date AND spender = $2`,
		r.Day, spender).Scan(&total.UnaskedUSD)
	if err != nil {
		return total, fmt.Errorf("add up the day's spending: %w", err)
	}
	total.ApprovedUSD, err = s.approvedSpend(ctx, client.SpendDay(r.Day), caller.Client, caller.Owner)
	return total, err
}

// checkReport allows for a question that is answered on the day after it was put.
func checkReport(r client.SpendReport, now time.Time) error {
	if day, err := time.Parse(time.DateOnly, r.Day); err != nil || now.Sub(day).Abs() > 48*time.Hour {
		return rules.Refuse("request_malformed", "day must be today's date in UTC, which is %s. Check this machine's clock.", now.UTC().Format(time.DateOnly))
	}
	if len(r.UnaskedUSD) > client.MaxReported {
		return rules.Refuse("request_malformed", "unasked_usd has more than %d conversations. Send them in several reports.", client.MaxReported)
	}
	for conversation, usd := range r.UnaskedUSD {
		if !isConversation(conversation) || !reportedUSD().MatchString(usd) {
			return rules.Refuse("request_malformed", "unasked_usd must map names of 1 to %d letters, digits and hyphens to decimals of 0 or more.", maxConversation)
		}
	}
	return nil
}
