package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"assent/gate/agents"
	"assent/gate/harness"
)

type hookCmd struct {
	Harness string        `required:"" placeholder:"NAME" help:"Who wrote the input: ${agent_names} for a hook's payload; openai or anthropic for a model's reply."`
	Timeout time.Duration `env:"-" placeholder:"DURATION" help:"How long the agent lets its hook run. Before that, a waiting call is refused, and its repeat goes on waiting."`
}

func (hookCmd) Help() string {
	return `"assent gate install" has ` + agents.Join(agents.Installable().Titles(), "and") + ` run this. In a loop of your own:

	assent gate hook --harness openai < reply.json

prints one line of JSON for each tool call, and exits 0 if all may run, 1 if one may not, and 2 on an error.`
}

func (c hookCmd) Run(ctx context.Context) error {
	hook := harness.Hook{Harness: c.Harness, Timeout: c.Timeout, Getenv: os.Getenv, Open: func() (harness.Decider, error) { return agents.OpenGate() }}
	if cache, err := os.UserCacheDir(); err == nil { // otherwise opening the gate fails, and says why
		hook.SharedDir = filepath.Join(cache, "assent", "verdicts")
	}
	err := hook.Answer(ctx, os.Stdin, os.Stdout)
	if errors.Is(err, harness.ErrRefused) {
		return exitStatus(1)
	}
	if err != nil {
		return fmt.Errorf("refused, so nothing ran: %w", err)
	}
	return nil
}
