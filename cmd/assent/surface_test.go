package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"assent/internal/surface"
)

const surfaceFile = "../../docs/surface.txt"

var rewriteSurface = flag.Bool("rewrite-surface", false, "write docs/surface.txt anew")

func TestSurfaceIsAsListed(t *testing.T) {
	t.Parallel()
	now := currentSurface(t)
	if *rewriteSurface {
		if err := os.WriteFile(surfaceFile, []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(surfaceFile)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	removed, added := surface.Changes(listed, now)
	if len(removed) > 0 {
		t.Errorf("These are gone or changed, which breaks programs that use them. Put them back:\n%s", strings.Join(removed, "\n"))
	}
	if len(added) > 0 {
		t.Errorf("These are new. To keep them in every later release, run make surface:\n%s", strings.Join(added, "\n"))
	}
}

func currentSurface(t *testing.T) []string {
	t.Helper()
	module := surface.Open("assent", os.DirFS("../.."))
	routes, routesErr := module.Routes("server/api", "web", "server", "server/metrics")
	variables, variablesErr := module.Variables("cmd/assent", "gate/ask", "gate/login")
	api, apiErr := module.API()
	if err := errors.Join(routesErr, variablesErr, apiErr); err != nil {
		t.Fatal(err)
	}
	api = slices.DeleteFunc(api, func(line string) bool { return !strings.HasPrefix(line, "go approval/client:") })
	commands := commandLines(grammar(&cli{}).Model.Node)
	slices.Sort(commands)
	return slices.Concat(commands, variables, routes, api)
}

// commandLines lists a command, its arguments and flags, and those below it.
func commandLines(command *kong.Node) []string {
	head := "command " + command.FullPath()
	lines := []string{head}
	for i, argument := range command.Positional {
		lines = append(lines, fmt.Sprintf("%s: argument %d %s", head, i+1, valueLine(argument)))
	}
	for _, f := range command.Flags {
		line := fmt.Sprintf("%s: --%s %s", head, f.Name, valueLine(f.Value))
		if f.Short != 0 {
			line += fmt.Sprintf(", -%c", f.Short)
		}
		for _, variable := range f.Envs {
			line += ", $" + variable
		}
		lines = append(lines, line)
	}
	for _, child := range command.Children {
		lines = append(lines, commandLines(child)...)
	}
	return lines
}

func valueLine(v *kong.Value) string {
	line := strings.ReplaceAll(v.Target.Type().String(), "main.", "")
	if v.IsBool() {
		line = "bool"
	}
	if v.Required {
		line += ", required"
	}
	if v.Enum != "" {
		line += ", one of " + v.Enum
	}
	if v.HasDefault {
		line += fmt.Sprintf(", default %q", v.Default)
	}
	return line
}
