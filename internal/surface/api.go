package surface

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"io/fs"
	"strings"
)

// API lists the names that another module can use, with their signatures, fields, tags and values.
// Parameters' names are left out, since changing one breaks nobody.
func (m *Module) API() (lines []string, err error) {
	err = fs.WalkDir(m.tree, ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name := entry.Name(); name == "internal" || name == "testdata" || dir != "." && name[0] == '.' {
			return fs.SkipDir
		}
		s, err := m.load(dir)
		if err != nil {
			return err
		}
		for _, file := range s.files {
			for _, line := range m.exported(file) {
				lines = append(lines, fmt.Sprintf("go %s: %s", dir, line))
			}
		}
		return nil
	})
	return sorted(lines), err
}

func (m *Module) exported(file *ast.File) (lines []string) {
	if file.Name.Name == "main" {
		return nil
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			lines = append(lines, function(decl)...)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					lines = append(lines, namedType(spec)...)
				case *ast.ValueSpec:
					lines = append(lines, m.values(spec)...)
				}
			}
		}
	}
	return lines
}

func function(f *ast.FuncDecl) []string {
	if !f.Name.IsExported() {
		return nil
	}
	name := f.Name.Name + typeParameters(f.Type.TypeParams) + strings.TrimPrefix(spell(f.Type), "func")
	if f.Recv == nil {
		return []string{"func " + name}
	}
	receiver := spell(f.Recv.List[0].Type)
	if !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
		return nil
	}
	return []string{fmt.Sprintf("func (%s) %s", receiver, name)}
}

func (m *Module) values(spec *ast.ValueSpec) (lines []string) {
	for i, name := range spec.Names {
		if !name.IsExported() {
			continue
		}
		switch c, isConstant := m.info.Defs[name].(*types.Const); {
		case isConstant && c.Val().Kind() != constant.Unknown:
			lines = append(lines, fmt.Sprintf("const %s %s = %s", name, types.TypeString(c.Type(), types.RelativeTo(c.Pkg())), c.Val().ExactString()))
		case isConstant && i < len(spec.Values): // it depends on another module
			lines = append(lines, fmt.Sprintf("const %s = %s", name, spell(spec.Values[i])))
		case isConstant:
			lines = append(lines, "const "+name.Name)
		case spec.Type != nil:
			lines = append(lines, fmt.Sprintf("var %s %s", name, spell(spec.Type)))
		default:
			lines = append(lines, "var "+name.Name)
		}
	}
	return lines
}

// namedType gives each field a line, and an interface one line: a new method breaks its implementers.
func namedType(spec *ast.TypeSpec) []string {
	if !spec.Name.IsExported() {
		return nil
	}
	head := "type " + spec.Name.Name + typeParameters(spec.TypeParams)
	if spec.Assign.IsValid() {
		head += " ="
	}
	if s, ok := spec.Type.(*ast.StructType); ok {
		return append(fields(head+" struct", s), head+" struct")
	}
	return []string{head + " " + spell(spec.Type)}
}

func fields(head string, s *ast.StructType) (lines []string) {
	for _, field := range s.Fields.List {
		tag := ""
		if field.Tag != nil {
			tag = " " + field.Tag.Value
		}
		if field.Names == nil {
			lines = append(lines, fmt.Sprintf("%s, embedded %s%s", head, spell(field.Type), tag))
		}
		for _, name := range field.Names {
			if inner, nested := field.Type.(*ast.StructType); nested && name.IsExported() {
				line := fmt.Sprintf("%s, %s struct%s", head, name, tag)
				lines = append(append(lines, line), fields(line, inner)...)
			} else if name.IsExported() {
				lines = append(lines, fmt.Sprintf("%s, %s %s%s", head, name, spell(field.Type), tag))
			}
		}
	}
	return lines
}

func typeParameters(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var parameters []string
	for _, field := range list.List {
		for _, name := range field.Names {
			parameters = append(parameters, name.Name+" "+spell(field.Type))
		}
	}
	return "[" + strings.Join(parameters, ", ") + "]"
}

// spell writes an expression on one line, after dropping the names of its parameters and results.
func spell(expr ast.Expr) string {
	for node := range ast.Preorder(expr) {
		if f, ok := node.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
	}
	return types.ExprString(expr)
}

func unnamed(list *ast.FieldList) *ast.FieldList {
	if list == nil {
		return nil
	}
	bare := &ast.FieldList{}
	for _, field := range list.List {
		for range max(len(field.Names), 1) {
			bare.List = append(bare.List, &ast.Field{Type: field.Type})
		}
	}
	return bare
}
