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
	reply, err := c.retry(ctx, call{method: http.MethodGet, path: "/api/gate/spend?conversation=" + url.QueryEscape(conversation)})
	if err != nil {
		return Spend{}, err
	}
	return decode(reply, func(s Spend) bool { return s.ApprovedUSD != "" })
}
