// Package makefile works out which shell commands GNU Make would run, without running any.
//
// It treats every target as out of date. What is only known at run time, such as the output of $(shell ...), is left
// in the command as a shell expansion.
package makefile

import (
	"maps"
	"slices"
	"strings"
)

// An Invocation is one run of Make.
type Invocation struct {
	Dir          string
	Files, Goals []string
	// Assignments are those of the command line, such as "ENV=prod". A bare name has an unknown value.
	Assignments []string
	// InEnvironment reports whether the environment has a variable, and gives its value if that is known.
	InEnvironment func(name string) (value string, known, set bool)
	// Load gives the text of a file, whose name may be relative to Dir.
	Load func(name string) (string, bool)
	// Spend is called with the cost of each step. It may panic to stop the reading.
	Spend func(steps int)
}

// A RecipeLine is the text that one shell is given.
type RecipeLine struct {
	Target, Script string
	// Env has the NAME=value that the Makefile exports, and a bare NAME where the value is unknown.
	Env []string
}

type rule struct {
	prerequisites []string
	recipe        []string
	assignments   []string // those that apply to this target and its prerequisites
	stem          string   // what % stands for, in a static pattern rule
}

type pattern struct {
	target string
	*rule
}

type evaluator struct {
	Invocation
	vars        map[string]variable
	exports     []string
	rules       map[string]*rule
	patterns    []pattern
	defaultGoal string
	incomplete  bool // some text was not read, so a variable that seems unset may not be
	depth       int
	made        map[string]bool
	commands    []RecipeLine
}

// Commands lists what the call would run, in order.
func Commands(c Invocation) []RecipeLine {
	e := &evaluator{Invocation: c, vars: map[string]variable{}, rules: map[string]*rule{}, made: map[string]bool{}}
	for name, value := range map[string]string{
		"MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "g++", "AR": "ar", "SHELL": "/bin/sh",
		"CURDIR": c.Dir, "PWD": c.Dir, "MAKECMDGOALS": strings.Join(c.Goals, " "),
	} {
		e.vars[name] = variable{value: value, simple: true}
	}
	for _, text := range c.Assignments {
		if !e.assignment(text, true) {
			e.vars[text] = variable{value: unknownValue(text), simple: true, fixed: true}
		}
	}
	for _, file := range c.Files {
		e.include(file)
	}
	goals := c.Goals
	if len(goals) == 0 {
		goals = strings.Fields(e.expand(e.vars[".DEFAULT_GOAL"].value))
	}
	if len(goals) == 0 {
		goals = []string{e.defaultGoal}
	}
	for _, goal := range goals {
		e.build(goal, true)
	}
	return e.commands
}

func (e *evaluator) build(target string, isGoal bool) {
	if e.made[target] {
		return
	}
	defer e.descend()()
	e.made[target] = true
	r, stem := e.ruleFor(target, isGoal)
	if len(r.assignments) > 0 {
		e.Spend(len(e.vars) / 4)
		outer := maps.Clone(e.vars)
		defer func() { e.vars = outer }()
		for _, text := range r.assignments {
			e.assignment(text, false)
		}
	}
	for _, prerequisite := range r.prerequisites {
		e.build(prerequisite, false)
	}
	all := strings.Join(r.prerequisites, " ")
	first, _, _ := strings.Cut(all, " ")
	for name, value := range map[string]string{"@": target, "<": first, "^": all, "+": all, "?": all, "*": stem} {
		e.vars[name] = variable{value: value, simple: true}
	}
	e.runRecipe(target, r.recipe)
}

// ruleFor completes a target's own rule with the first pattern rule that fits, if it has no recipe.
func (e *evaluator) ruleFor(target string, isGoal bool) (r rule, stem string) {
	own := e.rules[target]
	if own != nil {
		r = *own
	}
	if len(r.recipe) > 0 {
		return r, r.stem
	}
	e.Spend(len(e.patterns) / 8)
	for _, p := range e.patterns {
		stem, ok := match(p.target, target)
		if !ok || len(p.recipe) == 0 || p.target == "%" && (!isGoal || own != nil) {
			continue
		}
		r.recipe, r.prerequisites = p.recipe, slices.Concat(withStem(p.prerequisites, stem), r.prerequisites)
		return r, stem
	}
	return r, ""
}

func (e *evaluator) runRecipe(target string, recipe []string) {
	var scripts []string
	for _, line := range recipe {
		for _, script := range logicalLines(e.expand(line)) { // a variable may expand to several lines
			scripts = append(scripts, strings.TrimLeft(strings.ReplaceAll(script, unknown, ""), "@+- \t"))
		}
	}
	if len(scripts) == 0 {
		return
	}
	if e.rules[".ONESHELL"] != nil {
		scripts = []string{strings.Join(scripts, "\n")}
	}
	env := e.environment()
	for _, script := range scripts {
		e.commands = append(e.commands, RecipeLine{Target: target, Script: script, Env: env})
	}
}

func (e *evaluator) environment() (env []string) {
	for _, name := range e.exports {
		if value := e.value(name); isKnown(value) {
			name += "=" + value
		}
		env = append(env, name)
	}
	return env
}

// descend counts one more level of targets, files or variables inside one another.
func (e *evaluator) descend() (ascend func()) {
	e.depth++
	e.Spend(1 + e.depth/16) // the cost grows with depth, which stops a recursive definition
	return func() { e.depth-- }
}

// match gives what the % of a pattern stands for in text.
func match(pattern, text string) (stem string, ok bool) {
	prefix, suffix, wild := strings.Cut(pattern, "%")
	if !wild {
		return "", pattern == text
	}
	if stem, ok = strings.CutPrefix(text, prefix); ok {
		stem, ok = strings.CutSuffix(stem, suffix)
	}
	return stem, ok
}

func withStem(patterns []string, stem string) []string {
	names := make([]string, len(patterns))
	for i, p := range patterns {
		names[i] = strings.Replace(p, "%", stem, 1)
	}
	return names
}
