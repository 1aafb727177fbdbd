package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"assent/approval/policy"
	"assent/gate"
	"assent/gate/agent"
	"assent/gate/agents"
	"assent/internal/self"
)

type gateExplainCmd struct {
	JSON    bool     `name:"json" help:"Print the decision, the rules and the evidence as JSON."`
	Tool    string   `placeholder:"NAME" help:"Judge a call to this tool, in place of a shell command."`
	Input   string   `placeholder:"JSON" help:"That tool's input."`
	Command []string `arg:"" optional:"" help:"After --, a shell line as one argument, or a program and its arguments."`
}

func (gateExplainCmd) Help() string {
	return `It looks at this folder as the hook would, and runs nothing. It needs no host, and judges by the
cached rules, or else the starter's.

Examples:

	assent gate explain -- git reset --hard
	assent gate explain --json -- 'make && rm -rf build'
	assent gate explain --tool mcp__postgres__query --input '{"sql": "DROP TABLE orders"}'`
}

func (c *gateExplainCmd) Run() error {
	call, err := c.call()
	if err != nil {
		return err
	}
	g, err := agents.OpenGate()
	if err != nil {
		return err
	}
	e, err := g.Explain(call)
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(e)
	}
	say("%s", e.Decision)
	for _, reason := range e.Reasons {
		say("  %s", strings.Join(reason.Lines(), "\n  "))
	}
	return nil
}

func (c *gateExplainCmd) call() (gate.Call, error) {
	switch {
	case (c.Tool == "") == (len(c.Command) == 0), c.Tool == "" && c.Input != "":
		return gate.Call{}, errors.New("give either a shell command after --, or --tool with its --input")
	case c.Tool != "":
		return agent.ToolCall("", c.Tool, []byte(cmp.Or(c.Input, "{}")))
	case len(c.Command) == 1:
		return gate.Call{Tool: "Bash", Script: c.Command[0]}, nil
	}
	words := make([]string, len(c.Command))
	for i, word := range c.Command {
		words[i] = self.Quote(word)
	}
	return gate.Call{Tool: "Bash", Script: strings.Join(words, " ")}, nil
}

type gatePacksCmd struct {
	Name string `arg:"" optional:"" help:"List this pack's rules."`
}

func (gatePacksCmd) Help() string {
	return "Examples:\n\n\tassent gate packs\n\tassent gate packs databases"
}

func (c *gatePacksCmd) Run() error {
	g, err := agents.OpenGate()
	if err != nil {
		return err
	}
	packs, table := g.Packs(), tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if c.Name == "" {
		fmt.Fprintln(table, "PACK\tRULES\tASKS FOR\tCOVERS")
		for _, pack := range packs {
			fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", pack.Name, len(pack.Rules), cmp.Or(pack.Ask, "nothing: it is off"), pack.Summary)
		}
		return table.Flush()
	}
	i := slices.IndexFunc(packs, func(pack gate.PackStatus) bool { return pack.Name == c.Name })
	if i < 0 {
		return fmt.Errorf("there is no pack %q: the packs are %s", c.Name, commas(policy.PackNames()))
	}
	fmt.Fprintln(table, "RULE\tASKS BEFORE A CALL WOULD")
	for _, rule := range packs[i].Rules {
		fmt.Fprintf(table, "%s\t%s\n", rule.ID, policy.Consequence(rule, "en", 0))
	}
	return table.Flush()
}
