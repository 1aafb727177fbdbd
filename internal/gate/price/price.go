// Package price works out what tokens cost at the host's prices, in exact decimals.
package price

import (
	"errors"
	"fmt"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/approval/policy"
)

// ErrNoPrices means that the host's policy does not say what tokens cost.
var ErrNoPrices = errors.New("the host's policy has no prices: its administrator can add them under gate.budget.prices")

// A Usage counts tokens of each kind, in millions.
type Usage struct {
	Input, Output, CacheWrite, CacheRead decimal.Decimal
}

// Millions converts a count of tokens to the unit of a Usage.
func Millions(tokens int64) decimal.Decimal { return decimal.New(tokens, -6) }

// Cost returns what u costs in USD, unrounded, at the first price whose pattern matches model.
// A model that none matches, or that is not named, pays whichever price makes u dearest, so that
// misnaming a model never escapes the price list.
func Cost(prices []client.Price, model string, u Usage) (decimal.Decimal, error) {
	if len(prices) == 0 {
		return decimal.Zero, ErrNoPrices
	}
	dearest := decimal.Zero
	for _, p := range prices {
		cost, err := u.at(p)
		if err != nil || policy.Match(p.Model, model) {
			return cost, err
		}
		dearest = decimal.Max(dearest, cost)
	}
	return dearest, nil
}

func (u Usage) at(p client.Price) (decimal.Decimal, error) {
	total := decimal.Zero
	for _, kind := range []struct {
		name, price string
		millions    decimal.Decimal
	}{
		{"input", p.Input, u.Input},
		{"output", p.Output, u.Output},
		{"cache_write", p.CacheWrite, u.CacheWrite},
		{"cache_read", p.CacheRead, u.CacheRead},
	} {
		if kind.millions.IsZero() {
			continue
		}
		if kind.millions.IsNegative() {
			return decimal.Zero, fmt.Errorf("the count of %s tokens is negative", kind.name)
		}
		price, err := decimal.NewFromString(kind.price)
		if err != nil || price.IsNegative() {
			return decimal.Zero, fmt.Errorf("the host's %s price for %q is %q, which is no amount: correct gate.budget.prices", kind.name, p.Model, kind.price)
		}
		total = total.Add(price.Mul(kind.millions))
	}
	return total, nil
}
