package policy

import (
	"slices"

	"github.com/shopspring/decimal"

	"assent/approval/client"
)

// conversationsADay sets the daily limit of a budget that names none, as a multiple of its `usd`.
const conversationsADay = 4

// listPrices are Anthropic's prices, from the catalogue of models in Claude Code 2.1.328. The
// patterns also fit the names at Bedrock and Vertex. A family's own row covers the versions that no
// row above it names, and a model of no known family costs as much as the dearest current one.
var listPrices = []client.Price{
	// pattern, input, output, cache write for 5 minutes and for an hour, cache read, fast mode, long prompt
	listed("*fable-5-2*", "8", "40", "10", "16", "0.2", "2", "1"),
	listed("*mythos-5-2*", "8", "40", "10", "16", "0.2", "2", "1"),
	listed("*fable-5-1*", "10", "50", "12.5", "20", "0.25", "2", "1"),
	listed("*mythos-5-1*", "10", "50", "12.5", "20", "0.25", "2", "1"),
	listed("*opus-5-5*", "4", "20", "5", "8", "0.2", "2", "1"),
	listed("*opus-4-7*", "5", "25", "6.25", "10", "0.5", "6", "1"),
	listed("*opus-4-6*", "5", "25", "6.25", "10", "0.5", "6", "1"),
	listed("*opus-4-1*", "15", "75", "18.75", "30", "1.5", "2", "1"),
	listed("*opus-4-0*", "15", "75", "18.75", "30", "1.5", "2", "1"),
	listed("*opus-4*20250514*", "15", "75", "18.75", "30", "1.5", "2", "1"),
	listed("*opus*", "5", "25", "6.25", "10", "0.5", "2", "1"),
	listed("*sonnet-5-5*", "2", "10", "2.5", "4", "0.1", "2", "1"),
	listed("*sonnet-5*", "2", "10", "2.5", "4", "0.2", "2", "1"),
	listed("*sonnet*", "3", "15", "3.75", "6", "0.3", "2", "1"),
	listed("*haiku-5-5*", "0.1", "0.5", "0.125", "0.2", "0.01", "2", "5"),
	listed("*3-5-haiku*", "0.8", "4", "1", "1.6", "0.08", "2", "1"),
	listed("*haiku*", "1", "5", "1.25", "2", "0.1", "2", "1"),
	listed("*", "10", "50", "12.5", "20", "1", "2", "1"), // also Fable 5 and Mythos 5
}

func listed(model, input, output, write, write1h, read, fast, long string) client.Price {
	return client.Price{
		Model: model, Input: input, Output: output, CacheWrite: write, CacheWrite1h: write1h, CacheRead: read,
		FastFactor: fast, LongPromptFactor: long,
	}
}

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
		Prices:   slices.Concat(r.prices(f["prices"]), listPrices),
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
	f := r.fields(n, "price", "input!", "output!", "cache_write", "cache_write_1h", "cache_read", "fast_factor", "long_prompt_factor")
	input, one, two := r.amount(f["input"]), decimal.NewFromInt(1), decimal.NewFromInt(2)
	write := r.amountOr(f["cache_write"], input)
	return client.Price{
		Model:            model,
		Input:            input.String(),
		Output:           r.amount(f["output"]).String(),
		CacheWrite:       write.String(),
		CacheWrite1h:     r.amountOr(f["cache_write_1h"], decimal.Max(write, input.Mul(two))).String(),
		CacheRead:        r.amountOr(f["cache_read"], input).String(),
		FastFactor:       r.amountOr(f["fast_factor"], two).String(),
		LongPromptFactor: r.amountOr(f["long_prompt_factor"], one).String(),
	}
}

func (r *reader) amountOr(n *node, fallback decimal.Decimal) decimal.Decimal {
	if n == nil {
		return fallback
	}
	return r.amount(n)
}
