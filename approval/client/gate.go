package client

// GateRules is what a host tells the gate on an agent's machine.
type GateRules struct {
	Rules          []Rule          `json:"rules"`
	GuardedRemotes []GuardedRemote `json:"guarded_remotes,omitempty"`
	Budget         *Budget         `json:"budget,omitempty"`
	// Actions holds the slots of each action that the client may ask for, by name.
	Actions map[string]map[string]Slot `json:"actions"`
}

// A Rule has one way to match a call, and one of Ask, Deny and Allow.
type Rule struct {
	ID string `json:"id"`

	Detect        string   `json:"detect,omitempty"`
	Command       []string `json:"command,omitempty"`
	SlashCommands []string `json:"slash_command,omitempty"`
	Tool          string   `json:"tool,omitempty"`
	Path          string   `json:"path,omitempty"`
	ExceptPaths   []string `json:"except_paths,omitempty"`

	// Ask names an action. A value of Slots may hold {input.NAME}, for a field of the tool's input.
	Ask   string            `json:"ask,omitempty"`
	Slots map[string]string `json:"slots,omitempty"`
	Deny  string            `json:"deny,omitempty"`
	Allow bool              `json:"allow,omitempty"`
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
	// Refs holds patterns. With none, every ref is guarded.
	Refs []string `json:"refs,omitempty"`
}

// A Budget is what one conversation may spend unasked. Its amounts are decimals, in USD.
type Budget struct {
	USD   string `json:"usd"`
	TopUp string `json:"top_up"`
	Ask   string `json:"ask"`
	// Prices is in the policy's order. The first whose pattern matches a model holds.
	Prices []Price `json:"prices"`
}

// A Price is in USD for a million tokens.
type Price struct {
	Model      string `json:"model"` // a pattern
	Input      string `json:"input"`
	Output     string `json:"output"`
	CacheWrite string `json:"cache_write"`
	CacheRead  string `json:"cache_read"`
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
