// Package clientconfig puts the servers in an MCP client's settings file behind the proxy, and takes them out again.
// Values are moved, never copied or rewritten, so unwrapping restores the file byte for byte and keeps any edit made in between.
package clientconfig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"assent/gate/settings"
)

// An Outcome says what became of one server.
type Outcome struct {
	Server  string
	Changed bool
	// Note is something that the user should know, or "".
	Note string
	// Err says why the server was left as it is.
	Err error
}

// Wrap puts the named servers of a file, or all of them, behind the proxy in binary. Repeating it changes nothing.
func Wrap(path, binary string, names []string) ([]Outcome, error) {
	return edit(path, names, func(s server) (string, error) { return s.wrap(binary) })
}

// Unwrap undoes [Wrap].
func Unwrap(path string, names []string) ([]Outcome, error) {
	return edit(path, names, func(s server) (string, error) { return "", s.unwrap() })
}

// edit relies on change to alter nothing if it fails.
func edit(path string, names []string, change func(server) (note string, err error)) (outcomes []Outcome, err error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	_, err = settings.Commit([]settings.Edit{{Path: path, Apply: func(content []byte) ([]byte, error) {
		if err := settings.Parse(content).Err; err != nil {
			return nil, err
		}
		text := bytes.TrimPrefix(content, []byte(settings.ByteOrderMark))
		root, _ := hujson.Parse(text) // a blank file has no servers
		servers, err := findServers(root, names)
		outcomes = nil
		for _, s := range servers {
			before, o := s.String(), Outcome{Server: s.name}
			o.Note, o.Err = change(s)
			o.Changed = s.String() != before
			outcomes = append(outcomes, o)
		}
		return slices.Concat(content[:len(content)-len(text)], root.Pack()), err
	}}}, 0o600)
	return outcomes, err
}

// A server is one entry of a list of servers.
type server struct {
	name string
	object
}

// findServers looks under mcpServers, under VS Code's servers, and in each of the projects in Claude Code's own file.
func findServers(root hujson.Value, names []string) (servers []server, err error) {
	top := asObject(&root)
	lists := slices.Concat(top.all("mcpServers"), top.all("servers"), asObject(top.get("mcp")).all("servers"))
	for _, project := range asObject(top.get("projects")).members() {
		lists = append(lists, asObject(&project.Value).all("mcpServers")...)
	}
	var found []string
	for _, list := range lists {
		for _, m := range asObject(list).members() {
			s := server{text(&m.Name), asObject(&m.Value)}
			if found = append(found, s.name); s.Object != nil && (len(names) == 0 || slices.Contains(names, s.name)) {
				servers = append(servers, s)
			}
		}
	}
	if len(found) == 0 {
		return nil, errors.New(`it lists no server under "mcpServers" or "servers"`)
	}
	for _, name := range names {
		if !slices.Contains(found, name) {
			return nil, fmt.Errorf("it has no server %q, only %s", name, strings.Join(found, ", "))
		}
	}
	return servers, nil
}
