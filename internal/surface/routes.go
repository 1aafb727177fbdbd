package surface

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"strings"
)

// Routes lists what the packages in dirs register with echo or a ServeMux, under any settings.
// A route whose path cannot be worked out from the source is an error, never an omission.
func (m *Module) Routes(dirs ...string) (lines []string, err error) {
	given := assignments{m.info, map[types.Object][]ast.Expr{}}
	if err := m.inspect(dirs, given.record); err != nil {
		return nil, err
	}
	var unread []error
	err = m.inspect(dirs, func(node ast.Node) {
		methods, paths, isRoute := given.route(node)
		if isRoute && (methods == nil || paths == nil) {
			unread = append(unread, fmt.Errorf("%s: cannot tell which route this is; use constants", m.fset.Position(node.Pos())))
		}
		for _, method := range methods {
			for _, path := range paths {
				if !mounts(method, path) {
					lines = append(lines, "route "+pattern(method, path))
				}
			}
		}
	})
	return sorted(lines), errors.Join(append(unread, err)...)
}

// mounts reports whether a ServeMux only hands a whole tree, or its root, to another router.
func mounts(method, path string) bool {
	return method == "*" && !strings.Contains(path, " ") && strings.HasSuffix(strings.TrimSuffix(path, "{$}"), "/")
}

// pattern puts the path first. A ServeMux's path may begin with its method.
func pattern(method, path string) string {
	if before, after, found := strings.Cut(path, " "); found {
		method, path = before, after
	}
	return path + " " + method
}

// assignments holds the expressions that each variable and field is given.
type assignments struct {
	info *types.Info
	to   map[types.Object][]ast.Expr
}

func (a assignments) record(node ast.Node) {
	assign := func(target, value ast.Expr) {
		if name, ok := target.(*ast.Ident); ok && a.info.ObjectOf(name) != nil {
			a.to[a.info.ObjectOf(name)] = append(a.to[a.info.ObjectOf(name)], value)
		}
	}
	switch node := node.(type) {
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			assign(node.Lhs[i], value)
		}
	case *ast.RangeStmt:
		assign(node.Value, node.X)
	case *ast.KeyValueExpr:
		assign(node.Key, node.Value)
	}
}

func (a assignments) route(node ast.Node) (methods, paths []string, ok bool) {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) < 2 {
		return nil, nil, false
	}
	function, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return nil, nil, false
	}
	switch name := function.Sel.Name; name {
	case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS":
		return []string{name}, a.texts(call.Args[0]), true
	case "StaticFS":
		for _, folder := range a.texts(call.Args[0]) {
			paths = append(paths, strings.TrimSuffix(folder, "/")+"/*")
		}
		return []string{"GET"}, paths, true
	case "Any", "Handle", "HandleFunc":
		return []string{"*"}, a.texts(call.Args[0]), true
	case "Match":
		if len(call.Args) > 2 {
			return a.texts(call.Args[0]), a.texts(call.Args[1]), true
		}
	}
	return nil, nil, false
}

// texts returns every string that expr can be or hold, or nil if any is unknown.
func (a assignments) texts(expr ast.Expr) []string {
	if text, ok := constantText(a.info, expr); ok {
		return []string{text}
	}
	switch expr := expr.(type) {
	case *ast.CompositeLit:
		return a.allTexts(expr.Elts)
	case *ast.Ident:
		return a.allTexts(a.to[a.info.ObjectOf(expr)])
	case *ast.SelectorExpr:
		if method, ok := strings.CutPrefix(types.ExprString(expr), "http.Method"); ok {
			return []string{strings.ToUpper(method)}
		}
		return a.texts(expr.Sel)
	}
	return nil
}

func (a assignments) allTexts(exprs []ast.Expr) (all []string) {
	for _, expr := range exprs {
		texts := a.texts(expr)
		if texts == nil {
			return nil
		}
		all = append(all, texts...)
	}
	return all
}

func constantText(info *types.Info, expr ast.Expr) (string, bool) {
	if literal, ok := expr.(*ast.BasicLit); ok { // the checker skips some that stand beside another module's types
		value := constant.MakeFromLiteral(literal.Value, literal.Kind, 0)
		return stringValue(value)
	}
	return stringValue(info.Types[expr].Value)
}

func stringValue(value constant.Value) (string, bool) {
	if value == nil || value.Kind() != constant.String {
		return "", false
	}
	return constant.StringVal(value), true
}

// Variables lists the constant strings in the packages in dirs that are spelled LIKE_THIS.
func (m *Module) Variables(dirs ...string) (lines []string, err error) {
	variable := regexp.MustCompile(`^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`)
	err = m.inspect(dirs, func(node ast.Node) {
		if expr, ok := node.(ast.Expr); ok {
			if text, _ := constantText(m.info, expr); variable.MatchString(text) {
				lines = append(lines, "variable "+text)
			}
		}
	})
	return sorted(lines), err
}
