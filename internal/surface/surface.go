// Package surface lists what a module's source promises to other programs: exported Go names,
// HTTP routes and variables. Each line stands alone, so a removed line is a break.
//
// It reads only the module's own files, whatever their build constraints, so the listing is the
// same on any machine.
package surface

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A Module is a tree of Go source.
type Module struct {
	name     string
	tree     fs.FS
	fset     *token.FileSet
	info     *types.Info
	packages map[string]*source
}

type source struct {
	files []*ast.File
	types *types.Package
}

// Open returns the module that has this name and is rooted at tree.
func Open(name string, tree fs.FS) *Module {
	return &Module{
		name: name, tree: tree, fset: token.NewFileSet(), packages: map[string]*source{},
		info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		},
	}
}

// load reads the package in dir. Other modules are left unread, so type errors are expected:
// the checker is here only to evaluate constants and to tie names to their declarations.
func (m *Module) load(dir string) (*source, error) {
	if s, done := m.packages[dir]; done {
		return s, nil
	}
	files, err := m.parse(dir)
	if err != nil {
		return nil, err
	}
	s := &source{files: files}
	m.packages[dir] = s
	checker := types.Config{Importer: ownPackages{m}, Error: func(error) {}}
	s.types, _ = checker.Check(path.Join(m.name, dir), m.fset, files, m.info)
	return s, nil
}

func (m *Module) parse(dir string) (files []*ast.File, err error) {
	entries, err := fs.ReadDir(m.tree, dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := fs.ReadFile(m.tree, name)
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(m.fset, name, text, parser.SkipObjectResolution)
		if err != nil {
			return nil, fmt.Errorf("list the surface: %w", err)
		}
		files = append(files, file)
	}
	return files, nil
}

type ownPackages struct{ *Module }

func (m ownPackages) Import(name string) (*types.Package, error) {
	dir, own := strings.CutPrefix(name, m.name+"/")
	if !own {
		return nil, errors.ErrUnsupported
	}
	s, err := m.load(dir)
	if err != nil {
		return nil, err
	}
	return s.types, nil
}

// inspect visits every node of the packages in dirs.
func (m *Module) inspect(dirs []string, visit func(ast.Node)) error {
	for _, dir := range dirs {
		s, err := m.load(dir)
		if err != nil {
			return err
		}
		for _, file := range s.files {
			for node := range ast.Preorder(file) {
				visit(node)
			}
		}
	}
	return nil
}

func sorted(lines []string) []string {
	slices.Sort(lines)
	return slices.Compact(lines)
}

// Changes returns the lines that only the old listing has, and those that only the new one has.
func Changes(before, after []string) (removed, added []string) {
	without := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	return without(before, after), without(after, before)
}
