package approval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
)

const maxConversation = 64

// Spend adds up what the caller has had approved, and has consumed, for one conversation.
func (s *Clients) Spend(ctx context.Context, caller identity.Credential, conversation string) (client.Spend, error) {
	if !isConversation(conversation) {
		return client.Spend{}, rules.Refuse("request_malformed", "conversation must be 1 to %d letters, digits and hyphens.", maxConversation)
	}
	approved, err := s.approvedSpend(ctx, conversation, caller.Client, "")
	return client.Spend{ApprovedUSD: approved}, err
}

// approvedSpend adds up the consumed approvals that are bound to a conversation or a day. It takes
// those of one client and, unless person is empty, those that the person requested through any other.
func (s *Clients) approvedSpend(ctx context.Context, name, clientID, person string) (usd string, err error) {
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return "", err
	}
	budget := p.Gate(nil).Budget
	if budget == nil {
		return "0", nil
	}
	approved, err := s.selectTransactions(ctx, s.db, `outcome = 'confirmed' AND terms->>'binding' LIKE 'spend:%' AND split_part(terms->>'binding', ':', 2) = $1
		AND (client = $2 OR requester = nullif($3, '')) AND lower(action) = lower($4) AND progress ? 'consumed_at'`, name, clientID, person, budget.Ask)
	if err != nil {
		return "", fmt.Errorf("add up approved spending: %w", err)
	}
	counted := map[string]bool{} // the database cannot raise a budget by returning other rows, or one row twice
	approved = slices.DeleteFunc(approved, func(t rules.Transaction) bool {
		repeated, parts := counted[t.ID], strings.Split(t.Binding, ":")
		counted[t.ID] = true
		return repeated || t.Distrusted || t.ConsumedAt.IsZero() || len(parts) < 2 || parts[1] != name || t.Client != clientID && (person == "" || t.Requester != person)
	})
	return sumOf(approved, "cost_usd").String(), nil
}

func isConversation(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
	return name != "" && len(name) <= maxConversation && strings.Trim(name, allowed) == ""
}
