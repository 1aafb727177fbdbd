package client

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
