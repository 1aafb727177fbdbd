package price_test

import (
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate/price"
)

var (
	small    = client.Price{Model: "small-*", Input: "0.1", Output: "0.2"}
	reader   = client.Price{Model: "reader", Input: "9", Output: "1"}
	writer   = client.Price{Model: "writer", Input: "1", Output: "30"}
	catchAll = client.Price{Model: "*", Input: "5", Output: "25", CacheWrite: "6.25", CacheRead: "0.5"}
)

func millions(in, out int64) price.Volume {
	return price.Volume{Input: decimal.NewFromInt(in), Output: decimal.NewFromInt(out)}
}

func TestCost(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		prices []client.Price
		model  string
		usage  price.Volume
		want   string
	}{
		{"no model takes the catch-all", []client.Price{reader, catchAll}, "", millions(1000, 50), "6250"},
		{"so does an unknown one", []client.Price{reader, catchAll}, "other", millions(1000, 50), "6250"},
		{"the first match applies, exactly", []client.Price{small, catchAll}, "small-2", millions(1, 1), "0.3"},
		{"dearest for much input", []client.Price{small, reader, writer}, "other", millions(100, 1), "901"},
		{"dearest for much output", []client.Price{small, writer, reader}, "", millions(1, 100), "3001"},
		{"cached tokens", []client.Price{catchAll}, "any", price.Volume{CacheWrite: price.Millions(2_000_000), CacheRead: price.Millions(1)}, "12.5000005"},
	} {
		if got, err := price.Cost(c.prices, c.model, c.usage); err != nil || got.String() != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestListPrices(t *testing.T) {
	t.Parallel()
	prices := policy.StarterGate().Budget.Prices
	after := func(prompt int64) price.Tier { return price.Tier{PromptOver: price.PromptClass(prompt)} }
	for _, c := range []struct {
		model string
		tier  price.Tier
		want  string // for a million tokens each of input, cached input and output
	}{
		{"gpt-6.2-sol", after(272_000), "12.1"},
		{"gpt-6.2-sol", after(272_001), "19.2"},
		{"openai/GPT-6.3-Astra", price.Tier{}, "48.4"},
		{"gpt-6-astra", price.Tier{Ultrafast: true}, "366"},
		{"gpt-5.5", price.Tier{Fast: true}, "88.75"},
		{"gpt-5.5", price.Tier{Flex: true}, "17.75"},
		{"gpt-5.5-pro", price.Tier{}, "240"},
		{"gpt-5.4-mini", after(300_000), "5.325"},
		{"gpt-5-2025-08-07", price.Tier{}, "11.375"},
		{"gpt-5.3-codex", price.Tier{}, "15.925"},
		{"gpt-9-luna", price.Tier{}, "1.42"},
		{"gpt-9", price.Tier{}, "61"},
		{"gemini-3.1-pro-preview", after(200_000), "14.2"},
		{"gemini-3.1-pro-preview", after(200_001), "22.4"},
		{"gemini-2.5-pro", after(300_000), "17.75"},
		{"gemini-2.5-flash", after(300_000), "2.83"},
		{"gemini-2.5-flash-lite", price.Tier{}, "0.51"},
		{"gemini-9", price.Tier{}, "61"},
		{"", price.Tier{}, "61"},
	} {
		usage := millions(1, 1)
		usage.CacheRead, usage.Tier = usage.Input, c.tier
		if got, err := price.Cost(prices, c.model, usage); err != nil || got.String() != c.want {
			t.Errorf("%q, %+v: got %s, %v; want %s", c.model, c.tier, got, err, c.want)
		}
	}
}

func TestNoListPriceIsHiddenByAnEarlierOne(t *testing.T) {
	t.Parallel()
	prices := policy.StarterGate().Budget.Prices
	for i, p := range prices {
		for _, earlier := range prices[:i] {
			if policy.Match(earlier.Model, p.Model) {
				t.Errorf("%s takes every model of %s", earlier.Model, p.Model)
			}
		}
	}
}

func TestWhatCannotBePricedIsNotFree(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		prices []client.Price
		usage  price.Volume
	}{
		"has no prices":             {nil, millions(1, 1)},
		"output tokens is negative": {[]client.Price{catchAll}, millions(1000, -200)},
		"cache_read price":          {[]client.Price{reader}, price.Volume{CacheRead: price.Millions(1)}},
		`is "-1"`:                   {[]client.Price{{Model: "*", Input: "-1"}}, millions(1, 0)},
	} {
		if _, err := price.Cost(c.prices, "", c.usage); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
