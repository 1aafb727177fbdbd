package shell

import (
	"math"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

const maxUnrolled = 16 // items of a for loop that are read one by one

func (r *reader) stmts(stmts []*syntax.Stmt) {
	for _, s := range stmts {
		before := r.scope.dir
		r.stmt(s)
		if list, ok := s.Cmd.(*syntax.BinaryCmd); r.scope.dir != before && (!ok || list.Op != syntax.OrStmt) {
			dir := *r.scope.dir
			dir.unchecked, r.scope.dir = true, &dir
		}
	}
}

func (r *reader) stmt(s *syntax.Stmt) {
	r.spend(1)
	if s.Background || s.Coprocess || s.Disown {
		r.background(func() { r.foreground(s) })
	} else {
		r.foreground(s)
	}
}

func (r *reader) background(read func()) {
	from := len(r.found)
	r.subshell(read)
	r.markConcurrent(from, math.MaxInt)
	r.markLate(from)
}

// markLate marks the commands found since from as [Command.Late].
func (r *reader) markLate(from int) {
	for i := range r.found[from:] {
		r.found[from+i].Late = true
	}
}

func (r *reader) foreground(s *syntax.Stmt) {
	stdin := r.frame.stdin
	var printed *word
	output := func() word {
		if printed == nil {
			printed = new(r.output(s))
		}
		return *printed
	}
	for _, redirect := range s.Redirs {
		r.redirect(redirect, output)
	}
	r.command(s.Cmd)
	if len(s.Redirs) > 0 && r.name(s) != "exec" {
		r.frame.stdin = stdin
	}
}

func (r *reader) command(cmd syntax.Command) {
	switch c := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		r.call(c)
	case *syntax.BinaryCmd:
		r.binary(c)
	case *syntax.Block:
		r.stmts(c.Stmts)
	case *syntax.Subshell:
		r.subshell(func() { r.stmts(c.Stmts) })
	case *syntax.IfClause:
		r.branch(c)
	case *syntax.CaseClause:
		r.substitutionsIn(c.Word)
		for _, item := range r.caseItems(c) {
			r.fields(item.Patterns...)
			r.conditionally(func() { r.stmts(item.Stmts) })
		}
	case *syntax.WhileClause:
		r.whileLoop(c)
	case *syntax.ForClause:
		r.forLoop(c)
	case *syntax.FuncDecl:
		r.define(c)
	case *syntax.DeclClause:
		r.declare(c)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			r.stmt(c.Stmt)
		}
	case *syntax.CoprocClause:
		r.background(func() { r.stmt(c.Stmt) })
	default:
		r.substitutionsIn(c)
	}
}

func (r *reader) branch(c *syntax.IfClause) {
	r.stmts(c.Cond)
	isTrue, known := r.evalCondition(c.Cond...)
	if isTrue || !known {
		r.conditionally(func() { r.stmts(c.Then) })
	}
	if c.Else != nil && !isTrue {
		r.conditionally(func() { r.branch(c.Else) })
	}
}

func (r *reader) binary(c *syntax.BinaryCmd) {
	switch c.Op {
	case syntax.AndStmt:
		// Each link sees all that the links before it did, but only the first is sure to run.
		links := []*syntax.Stmt{c.Y}
		for left, ok := c.X.Cmd.(*syntax.BinaryCmd); ok && left.Op == c.Op; left, ok = c.X.Cmd.(*syntax.BinaryCmd) {
			c = left
			links = append(links, c.Y)
		}
		slices.Reverse(links)
		r.stmt(c.X)
		if isTrue, known := r.evalCondition(c.X); !known || isTrue {
			r.andThen(links, among(r.name(c.X), reliableCommands))
		}
	case syntax.OrStmt:
		r.orElse(c.X, c.Y)
	default:
		from := len(r.found)
		r.subshell(func() { r.stmt(c.X) })
		r.subshell(func() {
			r.frame.stdin = new(r.output(c.X))
			r.stmt(c.Y)
		})
		r.markConcurrent(from, len(r.found))
	}
}

// reliableCommands lists commands that almost always succeed, so a cd that follows them with && is taken to run.
const reliableCommands = "mkdir rm cd"

// andThen reads the links of an && list that follow the first.
func (r *reader) andThen(links []*syntax.Stmt, prepared bool) {
	var entered *word
	changed := r.conditionally(func() {
		for _, link := range links {
			before := r.scope.dir
			prepared = prepared && among(r.name(link), reliableCommands)
			if r.stmt(link); r.scope.dir != before {
				if entered = nil; prepared {
					entered = r.scope.dir
				}
			}
		}
	})
	if changed && entered != nil {
		r.scope.dir.guess, r.scope.dir.assumed = entered.guess, entered.assumed
	}
}

// orElse reads x || y. If y runs then a cd in x may have failed.
func (r *reader) orElse(x, y *syntax.Stmt) {
	before := r.scope.dir
	r.stmt(x)
	after := r.scope.dir
	if after != before {
		r.scope.dir = new(unknown("$PWD"))
	}
	entered := r.scope.dir
	r.conditionally(func() { r.stmt(y) })
	if r.scope.dir == entered {
		r.scope.dir = after
	}
}

// loop reads a body that runs any number of times. If the body changes the scope, it is read again with those values
// unknown, as a later iteration would see them.
func (r *reader) loop(body func()) {
	defer r.enter()()
	r.frame.indirect = true
	from := len(r.found)
	if r.conditionally(body) {
		r.found = r.found[:from]
		r.conditionally(body)
	}
	r.markConcurrent(from, len(r.found))
	r.markLate(from)
}

func (r *reader) whileLoop(c *syntax.WhileClause) {
	name := r.readsName(c.Cond)
	line := r.items(r.frame.stdin, false)
	line.Text = "$" + name
	r.loop(func() {
		if r.stmts(c.Cond); name != "" {
			r.scope.set(name, line)
		}
		r.stmts(c.Do)
	})
}

func (r *reader) forLoop(c *syntax.ForClause) {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		r.substitutionsIn(c.Loop)
		r.loop(func() { r.stmts(c.Do) })
		return
	}
	name, items := iter.Name.Value, r.fields(iter.Items...)
	if len(items) == 0 || len(items) > maxUnrolled || r.frame.unrolled >= 2 || !join(items, "").Literal {
		item := unknown("$" + name)
		if len(items) == 1 {
			item.guess, item.assumed, item.listing = items[0].guess, items[0].assumed, items[0].listing
		} else if len(items) > 0 {
			item.listing = r.filesWord(items).listing
		}
		r.scope.set(name, item)
		r.loop(func() { r.stmts(c.Do) })
		return
	}
	defer r.enter()()
	r.frame.indirect = true
	r.frame.unrolled++
	for _, item := range items {
		r.conditionally(func() {
			r.scope.set(name, item)
			r.stmts(c.Do)
		})
	}
}

// define keeps every body given to a name, since which definition ran may be unknown.
func (r *reader) define(c *syntax.FuncDecl) {
	f := shellFunction{c.Body, r.frame.src}
	if c.Name == nil {
		r.invoke("", f, []word{unknown("$@")}) // an anonymous zsh function runs at once
		return
	}
	if known := r.scope.funcs[c.Name.Value]; !slices.Contains(known, f) {
		r.spend(len(known))
		r.scope.funcs[c.Name.Value] = append(slices.Clip(known), f)
	}
}

func (r *reader) invoke(name string, f shellFunction, args []word) {
	defer r.enter()()
	r.frame.src, r.frame.indirect = f.src, true
	r.frame.calls = append(slices.Clip(r.frame.calls), name)
	params := r.lookup("@")
	r.conditionally(func() {
		r.scope.set("@", args...)
		r.stmt(f.body)
	})
	r.scope.set("@", params...)
}
