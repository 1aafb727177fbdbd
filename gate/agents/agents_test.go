package agents_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"assent/gate/agents"
)

func TestOnlyItsOwnPackageAndTheListNameAnAgent(t *testing.T) {
	t.Parallel()
	root := os.DirFS("../..")
	files, err := doublestar.Glob(root, "{gate,cmd/assent}/**/*.go")
	if err != nil || len(files) == 0 {
		t.Fatalf("no source files: %v", err)
	}
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") || path.Dir(file) == "gate/agents" {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(syntax) {
			if field, ok := node.(*ast.Field); ok {
				field.Tag = nil // "cursor" is also a key in MCP's messages
			}
			literal, ok := node.(*ast.BasicLit)
			for _, name := range agents.All().Names() {
				if ok && path.Dir(file) != "gate/agent/"+name && strings.Contains(strings.ToLower(literal.Value), name) {
					t.Errorf("%s names %s in %s", file, name, literal.Value)
				}
			}
		}
	}
}
