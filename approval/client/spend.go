package client

import (
	"context"
	"net/http"
	"net/url"
)

// Spend is what people have approved for one conversation with an agent.
type Spend struct {
	// ApprovedUSD is a decimal: the sum of cost_usd over the client's consumed transactions for the
	// budget's action, whose binding came from [SpendBinding].
	ApprovedUSD string `json:"approved_usd"`
}

// SpendBinding returns a binding under which an approval counts towards a conversation, whose name
// is 1 to 64 letters, digits and hyphens.
func SpendBinding(conversation, binding string) string {
	return "spend:" + conversation + ":" + binding
}

// Spend returns what has been approved for a conversation.
func (c *Client) Spend(ctx context.Context, conversation string) (Spend, error) {
	reply, err := c.retry(ctx, apiCall{method: http.MethodGet, path: "/api/gate/spend?conversation=" + url.QueryEscape(conversation)})
	if err != nil {
		return Spend{}, err
	}
	return decode(reply, func(s Spend) bool { return s.ApprovedUSD != "" })
}

// SpendDay returns the name to give [SpendBinding], in place of a conversation's, for an approval
// that raises the daily limit of the client's owner. The day is written as 2006-01-02.
func SpendDay(day string) string { return "day-" + day }

// MaxReported is how many conversations one [SpendReport] can have.
const MaxReported = 1000

// A SpendReport says what conversations have spent in one UTC day, beyond what people approved for them.
type SpendReport struct {
	Day string `json:"day"` // as 2006-01-02
	// UnaskedUSD has a decimal for each conversation, which replaces any earlier one.
	UnaskedUSD map[string]string `json:"unasked_usd,omitempty"`
}

// DaySpend is where a person's day stands, over all their clients. Its amounts are decimals.
type DaySpend struct {
	UnaskedUSD string `json:"unasked_usd"`
	// ApprovedUSD is the sum of the consumed approvals that were bound to [SpendDay].
	ApprovedUSD string `json:"approved_usd"`
}

// ReportSpend records a report, which may be empty, and returns the day's totals for the client's
// owner. A client with no owner has a day of its own.
func (c *Client) ReportSpend(ctx context.Context, r SpendReport) (DaySpend, error) {
	reply, err := c.retry(ctx, apiCall{method: http.MethodPost, path: "/api/gate/spend", body: r})
	if err != nil {
		return DaySpend{}, err
	}
	return decode(reply, func(s DaySpend) bool { return s.UnaskedUSD != "" && s.ApprovedUSD != "" })
}
