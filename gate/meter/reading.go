package meter

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/gate/price"
)

// Tokens counts tokens of each kind.
type Tokens [5]int64

// The kinds of token. Input leaves out cached tokens, and Output includes reasoning.
// CacheWrite1h is the part of CacheWrite that is kept for an hour.
const (
	Input = iota
	Output
	CacheWrite
	CacheRead
	CacheWrite1h
)

// AllInput counts what a model read, cached or not.
func (t Tokens) AllInput() int64 { return t[Input] + t[CacheWrite] + t[CacheRead] }

func (t Tokens) plus(u Tokens) Tokens {
	for kind := range t {
		t[kind] += u[kind]
	}
	return t
}

// beyond returns by how much t exceeds u in each kind.
func (t Tokens) beyond(u Tokens) Tokens {
	for kind := range t {
		t[kind] = max(t[kind]-u[kind], 0)
	}
	return t
}

// A Charge is tokens that have one price, and were used on one day.
type Charge struct {
	Model string `json:"model"`
	price.Tier
	Day    string `json:"day"` // in UTC, as 2006-01-02
	Tokens Tokens `json:"tokens"`
}

// maxTokens keeps sums far from overflow. No reply comes near it.
const maxTokens = 1 << 40

// Count returns a count that was read from a transcript, made safe to add to others.
func Count(n int64) int64 { return min(max(n, 0), maxTokens) }

// NewCharge returns the charge for one call of a model, with its day and the class of its prompt.
// timestamp is in RFC 3339; a call with none counts as today's.
func NewCharge(model, timestamp string, t Tokens, tier price.Tier) Charge {
	written, err := time.Parse(time.RFC3339, timestamp)
	if err != nil {
		written = time.Now()
	}
	for kind, n := range t {
		t[kind] = Count(n)
	}
	tier.PromptOver = price.PromptClass(t.AllInput())
	return Charge{Model: model, Tier: tier, Day: written.UTC().Format(time.DateOnly), Tokens: t}
}

// A Reading is what a conversation has used. It contains no prices, so a change of prices needs no re-read.
type Reading struct {
	Uses []Charge `json:"uses"`
	// Model wrote the latest reply, not counting subagents.
	Model string `json:"model"`
	// Prompt changes whenever a person types a prompt.
	Prompt string `json:"prompt"`
}

func (r *Reading) add(u Charge) {
	switch i := slices.IndexFunc(r.Uses, func(v Charge) bool { return v.Day == u.Day && v.Model == u.Model && v.Tier == u.Tier }); {
	case i >= 0:
		r.Uses[i].Tokens = r.Uses[i].Tokens.plus(u.Tokens)
	case u.Tokens != Tokens{}:
		r.Uses = append(r.Uses, u)
	}
}

// Before returns the part of the reading that was used before a day.
func (r Reading) Before(day string) Reading {
	r.Uses = slices.DeleteFunc(slices.Clone(r.Uses), func(u Charge) bool { return u.Day >= day })
	return r
}

// Total adds up the tokens of all models.
func (r Reading) Total() (total Tokens) {
	for _, u := range r.Uses {
		total = total.plus(u.Tokens)
	}
	return total
}

// Cost prices the reading in USD, unrounded.
func (r Reading) Cost(prices []client.Price) (decimal.Decimal, error) {
	total := decimal.Zero
	for _, u := range r.Uses {
		t := u.Tokens
		cost, err := price.Cost(prices, u.Model, price.Volume{
			Tier: u.Tier, Input: price.Millions(t[Input]), Output: price.Millions(t[Output]), CacheRead: price.Millions(t[CacheRead]),
			CacheWrite: price.Millions(max(t[CacheWrite]-t[CacheWrite1h], 0)), CacheWrite1h: price.Millions(t[CacheWrite1h]),
		})
		if err != nil {
			return decimal.Zero, err
		}
		total = total.Add(cost)
	}
	return total, nil
}
