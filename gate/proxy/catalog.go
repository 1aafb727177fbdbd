package proxy

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// maxPages ends a list of tools whose cursor goes round in a circle.
const maxPages = 1000

// askServer sends a request of the proxy's own, and returns the answer. The client sees neither.
type askServer func(ctx context.Context, request *packet) (serverMessage, error)

type listedTool struct {
	Name        string `json:"name"`
	InputSchema schema `json:"inputSchema"`
	Annotations struct {
		// DestructiveHint is false unless the server states it. The protocol's default, true, would hold nearly every call.
		DestructiveHint bool `json:"destructiveHint"`
	} `json:"annotations"`
}

// A catalog is what a server has said of its tools since their list last changed.
type catalog struct {
	mu    sync.Mutex
	tools map[string]listedTool
}

// mayConcernTools spares the proxy from parsing most of what a server sends.
func mayConcernTools(text []byte) bool {
	return bytes.Contains(text, []byte(`"tools"`)) || bytes.Contains(text, []byte("list_changed"))
}

// observe must see a message before the client does.
func (c *catalog) observe(m serverMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tools == nil || m.Method == "notifications/tools/list_changed" {
		c.tools = map[string]listedTool{}
	}
	for _, tool := range m.Result.Tools {
		c.tools[tool.Name] = tool
	}
}

func (c *catalog) known(name string) (listedTool, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	tool, found := c.tools[name]
	return tool, found
}

// find returns the tool that a call names, which is zero if the server lists no such tool. It asks the
// server if it has not seen the tool listed, as when the client kept the list from an earlier run.
func (c *catalog) find(ctx context.Context, call message, ask askServer) (similar listedTool, err error) {
	if tool, found := c.known(call.tool); found {
		return tool, nil
	}
	cursor := ""
	for range maxPages {
		page, err := ask(ctx, listRequest(call, cursor))
		switch {
		case err != nil:
			return similar, err
		case page.Error != nil && page.Error.Code != codeNoSuchMethod:
			return similar, page.Error
		}
		for _, tool := range page.Result.Tools {
			if tool.Name == call.tool {
				return tool, nil
			} else if strings.EqualFold(tool.Name, call.tool) {
				similar = tool // the server may ignore letter case
			}
		}
		if cursor = page.Result.NextCursor; cursor == "" {
			return similar, nil
		}
	}
	return similar, fmt.Errorf("it has over %d pages", maxPages)
}

// listRequest asks as the sender of a call would, since a server may list other tools for other clients.
func listRequest(call message, cursor string) *packet {
	var request struct {
		JSONRPC string `json:"jsonrpc"`
		ID      string `json:"id"`
		Method  string `json:"method"`
		Params  struct {
			Cursor string                     `json:"cursor,omitempty"`
			Meta   map[string]json.RawMessage `json:"_meta,omitempty"`
		} `json:"params"`
	}
	request.JSONRPC, request.ID, request.Method = "2.0", "assent-"+rand.Text(), methodList
	request.Params.Cursor, request.Params.Meta = cursor, map[string]json.RawMessage{}
	for _, name := range []string{metaVersion, metaClient, metaCapabilities} {
		if value := call.meta.Raw(name); value != nil {
			request.Params.Meta[name] = value
		}
	}
	p, _ := parsePacket(encode(request)) // its parts have been parsed
	return p
}
