package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
)

// GateRules fetches the rules with their ETag. If they still have the given one, it returns that
// and no rules.
func (c *Client) GateRules(ctx context.Context, etag string) (rules GateRules, newETag string, err error) {
	reply, err := c.retry(ctx, apiCall{method: http.MethodGet, path: "/api/gate/rules", etag: etag})
	if err != nil {
		return GateRules{}, "", err
	}
	newETag = reply.header.Get("ETag")
	if reply.status == http.StatusNotModified || etag != "" && newETag == etag {
		return GateRules{}, etag, nil
	}
	// Some proxy's JSON must not pass for a host with no rules.
	rules, err = decode(reply, func(g GateRules) bool { return g.Rules != nil && g.Actions != nil })
	if err != nil {
		return GateRules{}, "", err
	}
	return rules, newETag, nil
}

// GateStatus returns what the host knows of this client.
func (c *Client) GateStatus(ctx context.Context) (GateStatus, error) {
	reply, err := c.retry(ctx, apiCall{method: http.MethodGet, path: "/api/gate/status"})
	if err != nil {
		return GateStatus{}, err
	}
	return decode(reply, func(s GateStatus) bool { return s.Client != "" })
}

// ProcessOwner returns this process's value of [GateStatus.RunsAs].
func ProcessOwner() string {
	machine, _ := os.Hostname() // without it two machines look alike, which errs towards a warning
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", machine, os.Getuid()))
	return hex.EncodeToString(sum[:16])
}

// GateRules is what a host tells the gate on an agent's machine.
type GateRules struct {
	Rules          []Rule          `json:"rules"`
	GuardedRemotes []GuardedRemote `json:"guarded_remotes,omitempty"`
	Budget         *Budget         `json:"budget,omitempty"`
	// Packs gives the action that each pack asks for. A pack that is not in it is off.
	Packs map[string]string `json:"packs"`
	// Actions has the slots of each action that the client may ask for, by name.
	Actions map[string]map[string]Slot `json:"actions"`
	// Conditions has, for each action that takes findings, the `when` of each step that has one.
	Conditions map[string][][]Condition `json:"conditions,omitempty"`
}

// A Condition is a step's test of one slot. With neither In nor Matches, it tests a number's range.
type Condition struct {
	Slot    string   `json:"slot"`
	In      []string `json:"in,omitempty"`
	Matches []string `json:"matches,omitempty"`
	// Default is the slot's value if a request gives none.
	Default string `json:"default,omitempty"`
	// Known, unless empty, lists the values that the test was written for. Any other passes it.
	Known []string `json:"known,omitempty"`
}

// A Slot is as much of a slot's declaration as the gate needs to fill it.
type Slot struct {
	Type      string   `json:"type"`
	Required  bool     `json:"required,omitempty"`
	MaxLength int      `json:"max_length,omitempty"`
	Values    []string `json:"values,omitempty"`
}

// A GuardedRemote asks for approval itself, so that local hooks need not.
type GuardedRemote struct {
	URL string `json:"url"`
	// Refs lists patterns. With none, every ref is guarded.
	Refs []string `json:"refs,omitempty"`
}

// A Budget is what agents may spend without approval. Its amounts are decimals, in USD.
type Budget struct {
	// USD is for one conversation. DailyUSD, unless empty, is for all of a person's in one UTC day.
	USD      string `json:"usd"`
	DailyUSD string `json:"daily_usd,omitempty"`
	TopUp    string `json:"top_up"`
	Ask      string `json:"ask"`
	// Prices has the policy's prices and then the list prices. The first whose pattern matches a model applies.
	Prices []Price `json:"prices"`
}

// A Price is in USD for a million tokens.
type Price struct {
	Model      string `json:"model"` // a pattern
	Input      string `json:"input"`
	Output     string `json:"output"`
	CacheWrite string `json:"cache_write"`
	CacheRead  string `json:"cache_read"`
	// CacheWrite1h is for tokens that are cached for an hour. Empty means CacheWrite.
	CacheWrite1h string `json:"cache_write_1h,omitempty"`
	// FastFactor multiplies the cost of a reply in fast mode, and LongPromptFactor that of a reply to
	// a long prompt. Empty means 1.
	FastFactor       string `json:"fast_factor,omitempty"`
	LongPromptFactor string `json:"long_prompt_factor,omitempty"`
	// LongPromptOutputFactor, if set, replaces LongPromptFactor for the reply's output.
	LongPromptOutputFactor string `json:"long_prompt_output_factor,omitempty"`
	// LongPromptTokens is the size above which a prompt is long. Empty means 100,000.
	LongPromptTokens string `json:"long_prompt_tokens,omitempty"`
}

// GateStatus is what a host knows of the client that asks.
type GateStatus struct {
	Client string `json:"client"`
	// Person is the client's owner, if it has one, and Channels where they have a registered account.
	Person   string   `json:"person,omitempty"`
	Channels []string `json:"channels"`
	// RunsAs is a hash of the host's machine and user, so that a gate can tell whether it shares both.
	RunsAs string `json:"runs_as"`
}

// A Rule has one way to match a call, and one of Ask, Deny and Allow. docs/reference/rules.md describes each field.
type Rule struct {
	ID string `json:"id"`

	Detect        string   `json:"detect,omitempty"`
	Command       []string `json:"command,omitempty"`
	Match         []string `json:"match,omitempty"`
	SlashCommands []string `json:"slash_command,omitempty"`
	Tool          string   `json:"tool,omitempty"`
	MCP           []string `json:"mcp,omitempty"`
	Path          string   `json:"path,omitempty"`
	ExceptPaths   []string `json:"except_paths,omitempty"`

	// The rest narrows what Match, MCP or Tool matches.
	Usage
	Stdin string            `json:"stdin,omitempty"`
	Input map[string]string `json:"input,omitempty"`
	SQL   string            `json:"sql,omitempty"`

	// Consequence completes "The agent wants to", by language.
	Consequence map[string]string `json:"consequence,omitempty"`
	// Ask names an action. A value of Slots may contain {input.NAME}, for a field of the tool's input.
	Ask   string            `json:"ask,omitempty"`
	Slots map[string]string `json:"slots,omitempty"`
	Deny  string            `json:"deny,omitempty"`
	Allow bool              `json:"allow,omitempty"`

	// Examples stay with the file that has the rule: a host does not send them.
	Examples Examples `json:"-"`
}

// Usage is what a rule knows of a program.
type Usage struct {
	// Valued lists the flags that take a value, and Switches those that take none. Any other may do either.
	Valued   []string `json:"valued,omitempty"`
	Switches []string `json:"switches,omitempty"`
	// Style is [Bundled], [SingleDash], or empty if that is not known.
	Style string `json:"style,omitempty"`
	// Unless has patterns of arguments with which the rule does not apply.
	Unless []string `json:"unless,omitempty"`
	// Where names a way to find what the command acts on. The rule does not apply to a local, throw-away target.
	Where string `json:"where,omitempty"`
}

// The ways in which a program reads an argument such as -abc.
const (
	Bundled    = "bundled"     // as -a -b -c
	SingleDash = "single-dash" // as --abc
)

// Examples are calls that a rule must stop, and calls that must pass. Each is a shell script, or a
// tool's name and then its input as JSON.
type Examples struct{ Ask, Pass []string }
