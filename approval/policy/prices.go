package policy

import (
	"slices"

	"assent/approval/client"
)

// LongPromptSizes are the numbers of tokens above which a price may rise, in order. The first is the default.
// The meter adds up the replies between two of them, so it knows no others.
var LongPromptSizes = [...]int64{100_000, 200_000, 272_000}

// listPrices returns the makers' prices. A family's own row covers the versions that no row above it
// names, and a model of no known family costs as much as the most expensive flagship models.
func listPrices() []client.Price {
	unknown := anthropic("*", "10", "50", "12.5", "20", "1", "2", "1") // also Fable 5 and Mythos 5
	return slices.Concat(anthropicPrices(), openAIPrices(), googlePrices(), []client.Price{unknown})
}

// anthropicPrices are from the catalogue of models in Claude Code 2.1.328. The patterns also fit the
// names at Bedrock and Vertex.
func anthropicPrices() []client.Price {
	return []client.Price{
		// pattern, input, output, cache write for 5 minutes and for an hour, cache read, fast mode, long prompt
		anthropic("*fable-5-2*", "8", "40", "10", "16", "0.2", "2", "1"),
		anthropic("*mythos-5-2*", "8", "40", "10", "16", "0.2", "2", "1"),
		anthropic("*fable-5-1*", "10", "50", "12.5", "20", "0.25", "2", "1"),
		anthropic("*mythos-5-1*", "10", "50", "12.5", "20", "0.25", "2", "1"),
		anthropic("*opus-5-5*", "4", "20", "5", "8", "0.2", "2", "1"),
		anthropic("*opus-4-7*", "5", "25", "6.25", "10", "0.5", "6", "1"),
		anthropic("*opus-4-6*", "5", "25", "6.25", "10", "0.5", "6", "1"),
		anthropic("*opus-4-1*", "15", "75", "18.75", "30", "1.5", "2", "1"),
		anthropic("*opus-4-0*", "15", "75", "18.75", "30", "1.5", "2", "1"),
		anthropic("*opus-4*20250514*", "15", "75", "18.75", "30", "1.5", "2", "1"),
		anthropic("*opus*", "5", "25", "6.25", "10", "0.5", "2", "1"),
		anthropic("*sonnet-5-5*", "2", "10", "2.5", "4", "0.1", "2", "1"),
		anthropic("*sonnet-5*", "2", "10", "2.5", "4", "0.2", "2", "1"),
		anthropic("*sonnet*", "3", "15", "3.75", "6", "0.3", "2", "1"),
		anthropic("*haiku-5-5*", "0.1", "0.5", "0.125", "0.2", "0.01", "2", "5"),
		anthropic("*3-5-haiku*", "0.8", "4", "1", "1.6", "0.08", "2", "1"),
		anthropic("*haiku*", "1", "5", "1.25", "2", "0.1", "2", "1"),
	}
}

func anthropic(model, input, output, write, write1h, read, fast, long string) client.Price {
	return client.Price{
		Model: model, Input: input, Output: output, CacheWrite: write, CacheWrite1h: write1h, CacheRead: read,
		FastFactor: fast, LongPromptFactor: long,
	}
}

// openAIPrices are from the sources that docs/reference/spending.md names.
func openAIPrices() []client.Price {
	const long, flat = "272000", ""
	return []client.Price{
		// pattern, input, output, cache write, cache read, fast mode, long prompt
		tiered("*gpt-6.3-astra*", "8", "40", "10", "0.4", "2", long),
		tiered("*gpt-6.2-astra*", "8", "40", "10", "0.4", "2", long),
		tiered("*gpt-6.2-sol*", "2", "10", "2.5", "0.1", "2", long),
		tiered("*gpt-6.1-sol*", "2", "10", "2.5", "0.1", "2", long),
		tiered("*gpt-6-sol*", "2", "10", "2.5", "0.2", "2", long),
		tiered("*gpt-*-sol*", "4", "20", "5", "0.4", "2", long),
		tiered("*gpt-5.6", "4", "20", "5", "0.4", "2", long),
		tiered("*gpt-daybreak-blue*", "4", "20", "5", "0.4", "2", long),
		tiered("*gpt-6.1-terra*", "1", "5", "1.25", "0.05", "2", long),
		tiered("*gpt-*-terra*", "2", "12", "2.5", "0.2", "2", long),
		tiered("*gpt-6-luna*", "0.1", "0.5", "0.125", "0.01", "2", long),
		tiered("*gpt-*-luna*", "0.2", "1.2", "0.25", "0.02", "2", long),
		tiered("codex-auto-review", "0.2", "1.2", "0.25", "0.02", "2", long), // served by GPT-5.6 Luna
		tiered("*gpt-*-cyber*", "12.5", "75", "15.625", "1.25", "2", flat),
		tiered("*gpt-daybreak-red*", "12.5", "75", "15.625", "1.25", "2", flat),
		tiered("*gpt-5-pro*", "15", "120", "15", "15", "2", flat),
		tiered("*gpt-5.2-pro*", "21", "168", "21", "21", "2", flat),
		tiered("*gpt-*-pro*", "30", "180", "30", "30", "2", long),
		tiered("*gpt-5.4-mini*", "0.75", "4.5", "0.75", "0.075", "2", flat),
		tiered("*gpt-5.4-nano*", "0.2", "1.25", "0.2", "0.02", "2", flat),
		tiered("*gpt-5.5*", "5", "30", "5", "0.5", "2.5", long),
		tiered("*gpt-5.4*", "2.5", "15", "2.5", "0.25", "2", long),
		tiered("*gpt-5.3*", "1.75", "14", "1.75", "0.175", "2", flat),
		tiered("*gpt-5.2*", "1.75", "14", "1.75", "0.175", "2", flat),
		tiered("*gpt-5.1-codex-mini*", "0.25", "2", "0.25", "0.025", "2", flat),
		tiered("*gpt-5-mini*", "0.25", "2", "0.25", "0.025", "2", flat),
		tiered("*gpt-5-nano*", "0.05", "0.4", "0.05", "0.005", "2", flat),
		tiered("*gpt-5.1*", "1.25", "10", "1.25", "0.125", "2", flat),
		tiered("*gpt-5-codex*", "1.25", "10", "1.25", "0.125", "2", flat),
		tiered("*gpt-5-2025*", "1.25", "10", "1.25", "0.125", "2", flat),
		tiered("*gpt-5", "1.25", "10", "1.25", "0.125", "2", flat),
		tiered("*gpt-4.1-mini*", "0.4", "1.6", "0.4", "0.1", "2", flat),
		tiered("*gpt-4.1*", "2", "8", "2", "0.5", "2", flat),
		tiered("*gpt-4o-mini*", "0.15", "0.6", "0.15", "0.075", "2", flat),
		tiered("*gpt-4o*", "2.5", "10", "2.5", "1.25", "2", flat),
		tiered("*gpt-*", "10", "50", "12.5", "1", "2", long), // also GPT-6 Astra
	}
}

// googlePrices are from the same sources. Gemini 3.6 to 3.8 Flash have their prices from 2027 on.
func googlePrices() []client.Price {
	const long, flat = "200000", ""
	return []client.Price{
		// pattern, input, output, cache write, cache read, fast mode, long prompt
		tiered("*gemini-4-argon*", "4", "20", "4", "0.2", "2", flat),
		tiered("*gemini-2.5-pro*", "1.25", "10", "1.25", "0.125", "2", long),
		tiered("*gemini-*pro*", "2", "12", "2", "0.2", "2", long),
		tiered("*gemini-2.5-flash-lite*", "0.1", "0.4", "0.1", "0.01", "2", flat),
		tiered("*gemini-3.1-flash-lite*", "0.25", "1.5", "0.25", "0.025", "2", flat),
		tiered("*gemini-*flash-lite*", "0.3", "2.5", "0.3", "0.03", "2", flat),
		tiered("*gemini-2.5-flash*", "0.3", "2.5", "0.3", "0.03", "2", flat),
		tiered("*gemini-3-flash*", "0.5", "3", "0.5", "0.05", "2", flat),
		tiered("*gemini-3.6-flash*", "1.5", "7.5", "1.5", "0.15", "2", flat),
		tiered("*gemini-3.7-flash*", "1.5", "7.5", "1.5", "0.15", "2", flat),
		tiered("*gemini-3.8-flash*", "1.5", "7.5", "1.5", "0.15", "2", flat),
		tiered("*gemini-*flash*", "1.5", "9", "1.5", "0.15", "2", flat),
	}
}

// tiered returns a price that, above longPrompt tokens if that is set, doubles for input and rises by half for output.
func tiered(model, input, output, write, read, fast, longPrompt string) client.Price {
	p := client.Price{Model: model, Input: input, Output: output, CacheWrite: write, CacheRead: read, FastFactor: fast}
	if longPrompt != "" {
		p.LongPromptTokens, p.LongPromptFactor, p.LongPromptOutputFactor = longPrompt, "2", "1.5"
	}
	return p
}
