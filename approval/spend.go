package approval

import (
	"context"
	"fmt"
	"strings"

	"assent/approval/client"
	"assent/approval/identity"
)

const maxConversation = 64

// Spend adds up what the caller has had approved, and has consumed, for one conversation.
func (s *Service) Spend(ctx context.Context, caller identity.Credential, conversation string) (client.Spend, error) {
	if !isConversation(conversation) {
		return client.Spend{}, problem("request_malformed", "conversation must be 1 to %d letters, digits and hyphens.", maxConversation)
	}
	p, err := s.Policy(ctx)
	if err != nil {
		return client.Spend{}, err
	}
	spend := client.Spend{ApprovedUSD: "0"}
	budget := p.Gate(nil).Budget
	if budget == nil {
		return spend, nil
	}
	// The pattern leaves out negative amounts, and values that are no number.
	err = s.db.QueryRow(ctx, `SELECT coalesce(sum(substring(terms->'values'->>'cost_usd' FROM '^[0-9]+(?:\.[0-9]+)?$')::numeric), 0)::text
		FROM transactions WHERE outcome = 'confirmed' AND terms->>'binding' LIKE 'spend:%'
		AND client = $1 AND split_part(terms->>'binding', ':', 2) = $2 AND lower(action) = lower($3) AND progress ? 'consumed_at'`,
		caller.Client, conversation, budget.Ask).Scan(&spend.ApprovedUSD)
	if err != nil {
		return client.Spend{}, fmt.Errorf("add up approved spending: %w", err)
	}
	return spend, nil
}

func isConversation(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
	return name != "" && len(name) <= maxConversation && strings.Trim(name, allowed) == ""
}
