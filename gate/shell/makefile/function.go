package makefile

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

const maxCallArguments = 10

func (e *evaluator) function(name, text string) string {
	switch name {
	case "shell":
		return unknown + "$(" + e.expand(text) + ")"
	case "wildcard": // the caller expands the glob
		return unknown + e.expand(text)
	case "info", "warning", "error":
		return ""
	case "eval":
		e.parse(e.expand(text))
		return ""
	case "if":
		args := append(arguments(text, 3), "", "")
		if strings.TrimSpace(e.expand(args[0])) != "" {
			return e.expand(args[1])
		}
		return e.expand(args[2])
	case "foreach":
		return e.foreach(append(arguments(text, 3), "", ""))
	}
	args := arguments(text, maxCallArguments)
	for i := range args {
		args[i] = e.expand(args[i])
	}
	if name == "call" {
		return e.call(args)
	}
	return e.textFunction(name, args)
}

func (e *evaluator) foreach(args []string) string {
	name, list := strings.TrimSpace(args[0]), e.expand(args[1])
	items := strings.Fields(list)
	if !isKnown(list) {
		items = []string{unknownValue(name)}
	}
	for i, item := range items {
		restore := e.bind(name, item)
		items[i] = e.expand(args[2])
		e.Spend(1 + len(items[i])/64)
		restore()
	}
	return strings.Join(items, " ")
}

func (e *evaluator) call(args []string) string {
	args = append(args, make([]string, maxCallArguments)...)
	for i := range maxCallArguments {
		defer e.bind(strconv.Itoa(i), args[i])()
	}
	return e.value(strings.TrimSpace(args[0]))
}

func (e *evaluator) bind(name, value string) (restore func()) {
	old, defined := e.vars[name]
	e.vars[name] = variable{value: value, simple: true}
	return func() {
		if e.vars[name] = old; !defined {
			delete(e.vars, name)
		}
	}
}

// textFunction applies a function whose arguments are all expanded.
func (e *evaluator) textFunction(name string, args []string) string {
	last := args[len(args)-1]
	if !isKnown(strings.Join(args, "")) {
		return unknownValue("")
	}
	args = append(args, "", "")
	words := strings.Fields(last)
	e.Spend((len(words) + strings.Count(last, args[0])) * (len(args[0]) + len(args[1])) / 256)
	switch name {
	case "subst":
		return strings.ReplaceAll(last, args[0], args[1])
	case "findstring":
		if strings.Contains(last, args[0]) {
			return args[0]
		}
		return ""
	case "or":
		return cmp.Or(args...)
	case "strip":
	case "sort":
		words = slices.Compact(slices.Sorted(slices.Values(words)))
	case "firstword":
		words = words[:min(1, len(words))]
	case "lastword":
		words = words[max(0, len(words)-1):]
	case "filter", "filter-out":
		patterns := strings.Fields(args[0])
		words = slices.DeleteFunc(words, func(word string) bool {
			return slices.ContainsFunc(patterns, func(p string) bool { _, ok := match(p, word); return ok }) != (name == "filter")
		})
	default:
		for i, word := range words {
			words[i] = e.wordFunction(name, args, word)
		}
	}
	return strings.Join(words, " ")
}

// wordFunction applies a function that changes each word of a list.
func (e *evaluator) wordFunction(name string, args []string, word string) string {
	switch name {
	case "patsubst":
		if stem, ok := match(strings.TrimSpace(args[0]), word); ok {
			return strings.Replace(args[1], "%", stem, 1)
		}
		return word
	case "addprefix":
		return args[0] + word
	case "addsuffix":
		return word + args[0]
	case "basename":
		return strings.TrimSuffix(word, path.Ext(word))
	case "notdir":
		return word[strings.LastIndex(word, "/")+1:]
	case "dir":
		return strings.TrimSuffix(path.Dir(word), "/") + "/"
	case "abspath", "realpath":
		if path.IsAbs(word) {
			return path.Clean(word)
		}
		return path.Join(e.Dir, word)
	}
	return unknownValue("")
}
