package rule

import (
	"encoding/json"
	"strings"
)

// ToolExample splits an example that is a tool call, such as `mcp__shop__refund {"order": 7}`. An MCP
// tool needs no input. For a shell script ok is unset.
func ToolExample(example string) (tool string, input json.RawMessage, ok bool) {
	tool, rest, _ := strings.Cut(strings.TrimSpace(example), " ")
	if rest == "" && mcpWords(tool) != nil {
		rest = "{}"
	}
	return tool, json.RawMessage(rest), strings.HasPrefix(rest, "{") && json.Valid([]byte(rest))
}
