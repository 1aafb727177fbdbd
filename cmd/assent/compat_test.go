package main

import (
	"flag"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

const promisedFile = "testdata/promised.txt"

var promise = flag.Bool("promise", false, "rewrite "+promisedFile)

// Scripts depend on the commands and flags, and Go programs on approval/client.
func TestPromisedNamesAreUnchanged(t *testing.T) {
	t.Parallel()
	current := slices.Concat(commandLines(grammar(&cli{}).Model.Node), clientDeclarations(t))
	slices.Sort(current)
	if *promise {
		if err := os.WriteFile(promisedFile, []byte(strings.Join(current, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(promisedFile)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	for _, line := range promised {
		if !slices.Contains(current, line) {
			t.Errorf("removed or changed, which breaks its users: %s", line)
		}
	}
	for _, line := range current {
		if !slices.Contains(promised, line) {
			t.Errorf("new; run this test with -promise to keep it in every later release: %s", line)
		}
	}
}

// commandLines lists a command with its arguments, flags and subcommands.
func commandLines(command *kong.Node) []string {
	path := command.FullPath()
	lines := []string{path}
	for i, argument := range command.Positional {
		lines = append(lines, fmt.Sprintf("%s: argument %d %s", path, i+1, describeValue(argument)))
	}
	for _, f := range command.Flags {
		line := fmt.Sprintf("%s: --%s %s", path, f.Name, describeValue(f.Value))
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

func describeValue(v *kong.Value) string {
	line := v.Target.Kind().String()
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

// clientDeclarations lists the exported declarations of approval/client, with a line for each field and constant.
func clientDeclarations(t *testing.T) (lines []string) {
	t.Helper()
	names, _ := filepath.Glob("../../approval/client/*.go")
	for _, name := range names {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(name, "_test.go") || !ast.FileExports(file) {
			continue
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				f.Body = nil
			}
			var source strings.Builder
			if err := format.Node(&source, fset, decl); err != nil {
				t.Fatal(err)
			}
			head, body, _ := strings.Cut(source.String(), "\n")
			lines = append(lines, "client: "+head)
			for member := range strings.Lines(body) {
				if member = strings.Join(strings.Fields(member), " "); len(member) > 1 && !strings.HasPrefix(member, "//") {
					lines = append(lines, "client: "+head+" "+member)
				}
			}
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool { return strings.HasSuffix(line, "(") })
}
