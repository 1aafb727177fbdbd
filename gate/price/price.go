// Package price works out what tokens cost at the host's prices, in exact decimals.
package price

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/approval/policy"
)

// ErrNoPrices means that the host's policy has no budget, and so no prices.
var ErrNoPrices = errors.New("the host's policy has no prices: its administrator can add gate.budget to it")

// LongPrompt is the number of input tokens above which some models cost more.
const LongPrompt = 100_000

// usOnlyFactor is the surcharge for keeping inference within the United States.
const usOnlyFactor = "1.1"

// A Tier is how a reply was served, as far as that changes its price.
type Tier struct {
	Fast       bool `json:"fast,omitempty"`
	LongPrompt bool `json:"long_prompt,omitempty"`
	USOnly     bool `json:"us_only,omitempty"`
}

// A Volume counts tokens of each kind, in millions. No token is in two kinds.
type Volume struct {
	Input, Output, CacheWrite, CacheWrite1h, CacheRead decimal.Decimal
	Tier
}

// Millions converts a count of tokens to the unit of a Volume.
func Millions(tokens int64) decimal.Decimal { return decimal.New(tokens, -6) }

// Cost returns what u costs in USD, unrounded, at the first price whose pattern matches model,
// as it is or as Anthropic would spell it: gateways write Opus-5.5 for opus-5-5.
// A model that none matches, or that is not named, pays whichever price makes u most expensive, so that
// misnaming a model never escapes the price list.
func Cost(prices []client.Price, model string, u Volume) (decimal.Decimal, error) {
	if len(prices) == 0 {
		return decimal.Zero, ErrNoPrices
	}
	respelt := strings.ReplaceAll(strings.ToLower(model), ".", "-")
	for _, p := range prices {
		if policy.Match(p.Model, model) || policy.Match(p.Model, respelt) {
			return u.at(p)
		}
	}
	highest := decimal.Zero
	for _, p := range prices {
		cost, err := u.at(p)
		if err != nil {
			return cost, err
		}
		highest = decimal.Max(highest, cost)
	}
	return highest, nil
}

func (u Volume) at(p client.Price) (decimal.Decimal, error) {
	total := decimal.Zero
	for _, kind := range []struct {
		name, price string
		millions    decimal.Decimal
	}{
		{"input", p.Input, u.Input},
		{"output", p.Output, u.Output},
		{"cache_write", p.CacheWrite, u.CacheWrite},
		{"cache_write_1h", cmp.Or(p.CacheWrite1h, p.CacheWrite), u.CacheWrite1h},
		{"cache_read", p.CacheRead, u.CacheRead},
	} {
		if kind.millions.IsZero() {
			continue
		}
		if kind.millions.IsNegative() {
			return decimal.Zero, fmt.Errorf("the count of %s tokens is negative", kind.name)
		}
		price, err := amount(p, kind.name, kind.price)
		if err != nil {
			return decimal.Zero, err
		}
		total = total.Add(price.Mul(kind.millions))
	}
	return u.surcharged(total, p)
}

func (t Tier) surcharged(cost decimal.Decimal, p client.Price) (decimal.Decimal, error) {
	for _, surcharge := range []struct {
		name, factor string
		applies      bool
	}{
		{"fast_factor", p.FastFactor, t.Fast},
		{"long_prompt_factor", p.LongPromptFactor, t.LongPrompt},
		{"US-only", usOnlyFactor, t.USOnly},
	} {
		if !surcharge.applies || surcharge.factor == "" {
			continue
		}
		factor, err := amount(p, surcharge.name, surcharge.factor)
		if err != nil {
			return decimal.Zero, err
		}
		cost = cost.Mul(factor)
	}
	return cost, nil
}

func amount(p client.Price, name, text string) (decimal.Decimal, error) {
	value, err := decimal.NewFromString(text)
	if err != nil || value.IsNegative() {
		return decimal.Zero, fmt.Errorf("the host's %s price for %q is %q, which is no amount: correct gate.budget.prices", name, p.Model, text)
	}
	return value, nil
}
