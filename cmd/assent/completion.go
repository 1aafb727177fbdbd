package main

import (
	"embed"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completionScripts are also the files that the packages install. Each calls this command for its choices.
//
//go:embed completion
var completionScripts embed.FS

type completionCmd struct {
	Shell string  `arg:"" optional:"" help:"bash, zsh or fish."`
	After *string `env:"-" hidden:"" help:"List what can follow these words."`
	Word  string  `env:"-" hidden:"" help:"The part of the next word that has been typed."`
}

func (completionCmd) Help() string {
	return `The .deb and .rpm install these. Otherwise, add one of these lines to the shell's startup file:

	eval "$(assent completion bash)"
	eval "$(assent completion zsh)"
	assent completion fish | source`
}

func (c *completionCmd) Run(parsed *kong.Context) error {
	if c.After != nil {
		for _, choice := range completions(parsed.Model.Node, strings.Fields(*c.After), c.Word) {
			say("%s", choice)
		}
		return nil
	}
	script, err := completionScripts.ReadFile("completion/assent." + c.Shell)
	if err != nil {
		return errors.New("name a shell: bash, zsh or fish")
	}
	_, err = os.Stdout.Write(script)
	return err
}

// completions returns the commands or flags that begin with word, each with a tab and its help.
func completions(command *kong.Node, earlier []string, word string) (choices []string) {
	for _, name := range earlier {
		if name == "--" { // another program's words follow
			return nil
		}
		if i := slices.IndexFunc(command.Children, func(child *kong.Node) bool { return child.Name == name }); i >= 0 {
			command = command.Children[i]
		}
	}
	for _, child := range command.Children {
		if !child.Hidden {
			choices = append(choices, child.Name+"\t"+child.Help)
		}
	}
	if strings.HasPrefix(word, "-") {
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			choices = append(choices, "--"+flag.Name+"\t"+flag.Help)
		}
	}
	return slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, word) })
}
