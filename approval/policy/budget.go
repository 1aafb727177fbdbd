package policy

import (
	"slices"
	"strconv"

	"github.com/shopspring/decimal"

	"assent/approval/client"
)

// conversationsADay sets the daily limit of a budget that names none, as a multiple of its `usd`.
const conversationsADay = 4

func (r *reader) budget(n *node) *client.Budget {
	if n == nil {
		return nil
	}
	f := r.fields(n, "budget", "usd!", "daily_usd", "top_up!", "ask!", "prices")
	usd := r.amount(f["usd"])
	return &client.Budget{
		USD:      usd.String(),
		DailyUSD: r.amountOr(f["daily_usd"], usd.Mul(decimal.NewFromInt(conversationsADay))).String(),
		TopUp:    r.amount(f["top_up"]).String(),
		Ask:      r.actionName(f["ask"]),
		Prices:   slices.Concat(r.prices(f["prices"]), listPrices()),
	}
}

func (r *reader) prices(n *node) (prices []client.Price) {
	for _, entry := range r.entries(n) {
		if p := r.price(entry, r.pattern(keyOf(entry, n))); !isPlaceholder(entry, p) {
			prices = append(prices, p)
		}
	}
	return prices
}

// isPlaceholder recognises the catch-all price that the first release's starter wrote. No user chose it, so it must
// not override the list prices.
func isPlaceholder(n *node, p client.Price) bool {
	return len(n.children) == 4 && p.Model == "*" && p.Input == "5" && p.Output == "25" && p.CacheWrite == "6.25" && p.CacheRead == "0.5"
}

// price reads one model's prices. An omitted price gets a default that never makes those tokens free.
func (r *reader) price(n *node, model string) client.Price {
	f := r.fields(n, "price", "input!", "output!", "cache_write", "cache_write_1h", "cache_read", "fast_factor",
		"long_prompt_tokens", "long_prompt_factor", "long_prompt_output_factor")
	input, one, two := r.amount(f["input"]), decimal.NewFromInt(1), decimal.NewFromInt(2)
	write := r.amountOr(f["cache_write"], input)
	p := client.Price{
		Model:            model,
		Input:            input.String(),
		Output:           r.amount(f["output"]).String(),
		CacheWrite:       write.String(),
		CacheWrite1h:     r.amountOr(f["cache_write_1h"], decimal.Max(write, input.Mul(two))).String(),
		CacheRead:        r.amountOr(f["cache_read"], input).String(),
		FastFactor:       r.amountOr(f["fast_factor"], two).String(),
		LongPromptFactor: r.amountOr(f["long_prompt_factor"], one).String(),
	}
	if factor := f["long_prompt_output_factor"]; factor != nil {
		p.LongPromptOutputFactor = r.amount(factor).String()
	}
	if size := f["long_prompt_tokens"]; size != nil {
		p.LongPromptTokens = r.amount(size).String()
		if !slices.ContainsFunc(LongPromptSizes[:], func(n int64) bool { return strconv.FormatInt(n, 10) == p.LongPromptTokens }) {
			r.fault(size, "the meter cannot tell that size of prompt from others; write one of %v", LongPromptSizes)
		}
	}
	return p
}

func (r *reader) amountOr(n *node, fallback decimal.Decimal) decimal.Decimal {
	if n == nil {
		return fallback
	}
	return r.amount(n)
}
