package harness

import (
	"fmt"

	"assent/gate"
)

// ToolCall returns the call that an agent would make in dir to a tool, given its input as a JSON object.
func ToolCall(dir, tool string, input []byte) (gate.Call, error) {
	call, fields := gate.Call{Dir: dir, Tool: tool, Input: input}, parseObject(input)
	if readTool(tool, fields, &call); *fields.err != nil {
		return gate.Call{}, fmt.Errorf("the input of %.80q cannot be read: %w", tool, *fields.err)
	}
	return call, nil
}
