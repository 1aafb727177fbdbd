package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate/ask"
	"assent/gate/rule"
	"assent/gate/shell"
	"assent/internal/smallfile"
	"assent/internal/visible"
	"assent/server"
)

type policyCmd struct {
	Check   policyCheckCmd   `cmd:"" help:"Find a policy's faults, each with its line and the fix."`
	Explain policyExplainCmd `cmd:"" help:"Show who would be asked what."`
	Import  policyImportCmd  `cmd:"" help:"Turn Veriqa's settings into a policy."`
	Starter policyStarterCmd `cmd:"" help:"Print the policy that a first run writes."`
}

// policyFlags is embedded by each command that reads the policy file.
type policyFlags struct {
	dataFlag
	Policy string `type:"path" placeholder:"FILE" help:"The policy. Default: policy.yaml in the data folder."`
}

func (f policyFlags) path() (string, error) {
	if f.Policy != "" {
		return f.Policy, nil
	}
	dir, err := f.dir()
	return filepath.Join(dir, "policy.yaml"), err
}

type policyFile struct {
	*policy.Policy
	path  string
	text  []byte
	saved time.Time
}

func (f policyFlags) read() (file policyFile, err error) {
	if file.path, err = f.path(); err != nil {
		return file, err
	}
	if file.text, err = smallfile.Read(file.path, policy.MaxBytes); errors.Is(err, fs.ErrNotExist) {
		if err := f.needsSudo(); err != nil && f.Policy == "" {
			return file, err
		}
		return file, fmt.Errorf("there is no policy at %s: name yours with --policy, or let assent serve write a starter", file.path)
	} else if err != nil {
		return file, fmt.Errorf("read the policy: %w", err)
	}
	if info, err := os.Stat(file.path); err == nil {
		file.saved = info.ModTime()
	}
	if file.Policy, err = policy.Parse(file.text); err != nil {
		return file, fmt.Errorf("the policy %s is refused:\n%w", file.path, err)
	}
	return file, nil
}

type policyCheckCmd struct {
	policyFlags
	File string `arg:"" optional:"" help:"The policy, in place of --policy."`
}

func (policyCheckCmd) Help() string {
	return `It also finds rules that can have no effect, and tries each rule's examples. A file named
.assent.yaml, .assent.yml or rules.yaml is read as a project's or a person's rules.

Examples:

	assent policy check policy.yaml
	assent policy check .assent.yaml`
}

func (c *policyCheckCmd) Run(ctx context.Context) error {
	c.Policy = cmp.Or(c.File, c.Policy)
	if slices.Contains([]string{".assent.yaml", ".assent.yml", "rules.yaml"}, filepath.Base(c.Policy)) {
		return checkRuleFile(ctx, c.Policy)
	}
	file, err := c.read()
	if err != nil {
		return err
	}
	err = checkRules(ctx, file.path, file.text, policy.CheckPolicyRules)
	if faults := file.Unaskable(); len(faults) > 0 {
		err = errors.Join(err, fmt.Errorf("the policy %s would refuse some calls without asking anyone:\n%s", file.path, strings.Join(faults, "\n")))
	}
	if err != nil {
		return err
	}
	say("%s is valid.", file.path)
	for _, notice := range file.Notices() {
		say("Notice: %s", notice)
	}
	return nil
}

type policyExplainCmd struct {
	policyFlags
	Action    string   `arg:"" optional:"" help:"The action, or the id of a rule. Without one, all are listed."`
	Slots     []string `arg:"" optional:"" name:"slot=value" help:"The request's values."`
	Requester string   `placeholder:"PERSON" help:"Who asks. Default: the policy's only person, if it has just one."`
	Language  string   `placeholder:"TAG" help:"The language of the question, such as ru."`
}

func (policyExplainCmd) Help() string {
	return `Examples:

	assent policy explain --policy policy.yaml
	assent policy explain deploy version=1.4.2 --requester developer
	assent policy explain git/uncommitted-changes project=shop gate_at_stake=cart.go`
}

func (c *policyExplainCmd) Run() error {
	if ext := filepath.Ext(c.Action); c.Policy == "" && (ext == ".yaml" || ext == ".yml") {
		return fmt.Errorf("the first argument is an action: name the file with --policy %s", c.Action)
	}
	slots, err := ask.ParseSlots(c.Slots)
	if err != nil {
		return err
	}
	file, err := c.read()
	if err != nil {
		return err
	}
	if people := file.People(); c.Requester == "" && len(people) == 1 {
		c.Requester = people[0].ID
	}
	var text strings.Builder
	err = file.Explain(&text, c.Action, slots, c.Requester, c.Language)
	fmt.Print(visible.String(text.String()))
	return err
}

type policyImportCmd struct {
	File string `arg:"" help:"Veriqa's settings file."`
}

func (policyImportCmd) Help() string {
	return `The policy goes to stdout, and what was not carried over to stderr.

	assent policy import veriqa.json > policy.yaml`
}

func (c *policyImportCmd) Run() error {
	settings, err := smallfile.Read(c.File, policy.MaxRulesBytes)
	if err != nil {
		return err
	}
	text, left, err := policy.Import(settings)
	if err != nil {
		return fmt.Errorf("import %s: %w", c.File, err)
	}
	for _, line := range left {
		note("Not carried over: %s", line)
	}
	_, err = os.Stdout.Write(text)
	return err
}

type policyStarterCmd struct{}

func (policyStarterCmd) Help() string { return "Example:\n\n\tassent policy starter > policy.yaml" }

func (policyStarterCmd) Run() error {
	_, err := os.Stdout.Write(server.Starter(true))
	return err
}

func checkRuleFile(ctx context.Context, path string) error {
	text, err := smallfile.Read(path, policy.MaxRulesBytes)
	if err != nil {
		return fmt.Errorf("read the rules: %w", err)
	}
	if _, err := policy.ParseRules(text); err != nil {
		return fmt.Errorf("the rules in %s are refused:\n%w", path, err)
	}
	if err := checkRules(ctx, path, text, policy.CheckOwnRules); err != nil {
		return err
	}
	say("%s is valid.", path)
	return nil
}

// checkRules fails for rules that load, but do not do what their author meant. It judges their
// examples in the file's folder.
func checkRules(ctx context.Context, path string, text []byte, check func([]byte) ([]client.Rule, error)) error {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	home, _ := os.UserHomeDir() // a CI job may have none, and only examples with ~ need one
	rules, idle := check(text)
	if err := errors.Join(idle, rule.CheckExamples(ctx, rules, shell.Env{Dir: dir, Home: home, Getenv: os.Getenv})); err != nil {
		return fmt.Errorf("%s loads, but some of its rules do not work as written:\n%w", path, err)
	}
	return nil
}
