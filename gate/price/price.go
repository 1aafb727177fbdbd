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

// These surcharges and discounts are the same for every model that has them.
const (
	usOnlyFactor    = "1.1" // for keeping inference within the United States
	ultrafastFactor = "6"
	flexFactor      = "0.5"
)

// A Tier is how a reply was served, as far as that changes its price.
type Tier struct {
	Fast      bool `json:"fast,omitempty"`
	Ultrafast bool `json:"ultrafast,omitempty"`
	Flex      bool `json:"flex,omitempty"`
	USOnly    bool `json:"us_only,omitempty"`
	// PromptOver is the [PromptClass] of its prompt.
	PromptOver int64 `json:"prompt_over,omitempty"`
}

// PromptClass returns the largest of [policy.LongPromptSizes] that a prompt's tokens exceed, or 0.
func PromptClass(tokens int64) (over int64) {
	for _, size := range policy.LongPromptSizes {
		if tokens > size {
			over = size
		}
	}
	return over
}

// A Volume counts tokens of each kind, in millions. No token is in two kinds.
type Volume struct {
	Input, Output, CacheWrite, CacheWrite1h, CacheRead decimal.Decimal
	Tier
}

// Millions converts a count of tokens to the unit of a Volume.
func Millions(tokens int64) decimal.Decimal { return decimal.New(tokens, -6) }

// Cost returns what u costs in USD, unrounded, at the first price whose pattern matches model,
// as it is, in lower case or as Anthropic would spell it: gateways write Opus-5.5 for opus-5-5.
// A model that none matches, or that is not named, pays whichever price makes u most expensive, so that
// misnaming a model never escapes the price list.
func Cost(prices []client.Price, model string, u Volume) (decimal.Decimal, error) {
	if len(prices) == 0 {
		return decimal.Zero, ErrNoPrices
	}
	lower := strings.ToLower(model)
	respelt := strings.ReplaceAll(lower, ".", "-")
	for _, p := range prices {
		if policy.Match(p.Model, model) || policy.Match(p.Model, lower) || policy.Match(p.Model, respelt) {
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
	in, out, err := u.longPromptFactors(p)
	if err != nil {
		return decimal.Zero, err
	}
	total := decimal.Zero
	for _, kind := range []struct {
		name, price      string
		millions, factor decimal.Decimal
	}{
		{"input", p.Input, u.Input, in},
		{"output", p.Output, u.Output, out},
		{"cache_write", p.CacheWrite, u.CacheWrite, in},
		{"cache_write_1h", cmp.Or(p.CacheWrite1h, p.CacheWrite), u.CacheWrite1h, in},
		{"cache_read", p.CacheRead, u.CacheRead, in},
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
		total = total.Add(price.Mul(kind.millions).Mul(kind.factor))
	}
	return u.surcharged(total, p)
}

// longPromptFactors returns what the prompt's size multiplies the prices of input and output by.
func (t Tier) longPromptFactors(p client.Price) (in, out decimal.Decimal, err error) {
	one, size := decimal.NewFromInt(1), decimal.NewFromInt(policy.LongPromptSizes[0])
	if p.LongPromptTokens != "" {
		size, err = amount(p, "long_prompt_tokens", p.LongPromptTokens)
	}
	if err != nil || t.PromptOver < size.IntPart() {
		return one, one, err
	}
	in, badIn := amount(p, "long_prompt_factor", cmp.Or(p.LongPromptFactor, "1"))
	out, badOut := amount(p, "long_prompt_output_factor", cmp.Or(p.LongPromptOutputFactor, p.LongPromptFactor, "1"))
	return in, out, cmp.Or(badIn, badOut)
}

func (t Tier) surcharged(cost decimal.Decimal, p client.Price) (decimal.Decimal, error) {
	for _, surcharge := range []struct {
		name, factor string
		applies      bool
	}{
		{"fast_factor", p.FastFactor, t.Fast},
		{"ultrafast", ultrafastFactor, t.Ultrafast},
		{"flex", flexFactor, t.Flex},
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
