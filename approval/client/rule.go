package client

// A Rule has one way to match a call, and one of Ask, Deny and Allow.
type Rule struct {
	ID string `json:"id"`

	Detect        string   `json:"detect,omitempty"`
	Command       []string `json:"command,omitempty"`
	SlashCommands []string `json:"slash_command,omitempty"`
	Tool          string   `json:"tool,omitempty"`
	Path          string   `json:"path,omitempty"`
	ExceptPaths   []string `json:"except_paths,omitempty"`

	// Consequence completes "The agent wants to", by language.
	Consequence map[string]string `json:"consequence,omitempty"`
	// Ask names an action. A value of Slots may hold {input.NAME}, for a field of the tool's input.
	Ask   string            `json:"ask,omitempty"`
	Slots map[string]string `json:"slots,omitempty"`
	Deny  string            `json:"deny,omitempty"`
	Allow bool              `json:"allow,omitempty"`
}
