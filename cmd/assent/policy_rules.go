package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate/rule"
	"assent/gate/shell"
	"assent/internal/smallfile"
)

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
