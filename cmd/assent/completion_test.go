package main

import (
	"slices"
	"strings"
	"testing"
)

func TestCompletionFollowsTheCommands(t *testing.T) {
	t.Parallel()
	root := grammar(&cli{}).Model.Node
	for typed, want := range map[string][]string{
		"ser":                       {"serve", "service"},
		"service ":                  {"install", "uninstall"},
		"service install --new --a": {"--adopt"},
		"backup ":                   nil,
		"ask deploy -- make --":     nil,
	} {
		words := strings.Split(typed, " ")
		var got []string
		for _, choice := range completions(root, words[:len(words)-1], words[len(words)-1]) {
			name, _, _ := strings.Cut(choice, "\t")
			got = append(got, name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
