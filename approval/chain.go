package approval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"assent/approval/identity"
	"assent/approval/policy"
)

// chain returns a draft's steps, or refuses a chain that nobody can complete.
func (s *Service) chain(ctx context.Context, tx querier, p *policy.Policy, d draft) ([]policy.Step, error) {
	earlier, err := s.earlierSums(ctx, tx, d)
	if err != nil {
		return nil, err
	}
	steps, err := p.Chain(d.action, d.Values, d.Requester, earlier)
	if err != nil {
		return nil, problem("chain_unsatisfiable", "%s", err)
	}
	if len(d.Expected) == 0 || steps[0].Anyone {
		return steps, nil
	}
	steps[0].StandIns = nil
	if steps[0].People, err = s.expectedPeople(ctx, tx, d, steps[0].People); err != nil {
		return nil, err
	}
	if i, stuck := policy.Unfillable(steps); stuck {
		return nil, problem("chain_unsatisfiable", "Step %q has too few approvers once expected_identities narrows the first step. "+
			"It must name a registered account of someone whom the policy entitles to that step.", steps[i].Name)
	}
	return steps, nil
}

// expectedPeople keeps the people who hold an account that the caller expects.
func (s *Service) expectedPeople(ctx context.Context, tx querier, d draft, people []string) ([]string, error) {
	accounts, err := s.identities.Accounts(ctx, tx, people...)
	expected := map[string]bool{}
	for _, a := range accounts {
		expected[a.Person] = expected[a.Person] || d.admits(0, a)
	}
	return slices.DeleteFunc(slices.Clone(people), func(person string) bool {
		return !expected[person] && !d.admits(0, identity.WebAccount(person))
	}), err
}

// earlierSums adds up what the requester has pending or had confirmed, for each of the action's
// `over` tests. It holds a lock until tx ends, so that requests made together see each other.
// Requests with no requester are added up by client.
func (s *Service) earlierSums(ctx context.Context, tx querier, d draft) (map[policy.Window]decimal.Decimal, error) {
	windows := d.action.Windows()
	if len(windows) == 0 {
		return nil, nil
	}
	if _, err := tx.Exec(ctx, lockByName, "sum\n"+d.Action+"\n"+d.Requester); err != nil {
		return nil, err
	}
	sums := map[policy.Window]decimal.Decimal{}
	for _, w := range windows {
		earlier, err := s.selectTransactions(ctx, tx, `requester = $1 AND action = $2 AND ($1 <> '' OR client = $3)
			AND (outcome = 'pending' AND expires_at > now() OR outcome = 'confirmed' AND ended_at > now() - $4::interval)`,
			d.Requester, d.Action, d.Client, w.Over)
		if err != nil {
			return nil, fmt.Errorf("add up earlier requests: %w", err)
		}
		sums[w] = sumOf(earlier, w.Slot)
	}
	return sums, nil
}

func sumOf(transactions []*transaction, slot string) (sum decimal.Decimal) {
	for _, t := range transactions {
		sum = sum.Add(amount(t.Values[slot]))
	}
	return sum
}

// amount is zero for a negative number, and for a value from when its slot was not a number.
func amount(value string) decimal.Decimal {
	number, err := decimal.NewFromString(value)
	if err != nil || strings.Trim(value, "0123456789.") != "" {
		return decimal.Zero
	}
	return number
}
