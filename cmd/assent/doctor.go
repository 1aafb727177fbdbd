package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"assent/gate/doctor"
	"assent/gate/install"
	"assent/internal/secret"
)

type doctorCmd struct {
	Gateway string `placeholder:"URL" help:"Also check that tool calls survive this model gateway. Its key is read from ASSENT_GATEWAY_KEY."`
	Model   string `help:"The model to ask through the gateway."`
	Format  string `enum:"openai,anthropic" default:"openai" help:"The gateway's API: openai or anthropic."`

	Acknowledge bool `env:"-" help:"Check nothing, but close the alarms and notices about the host's audit log. Their evidence stays."`
}

func (doctorCmd) Help() string {
	return `Run it in the project's folder. It exits 1 if a check fails.

Examples:

	assent doctor
	assent doctor --acknowledge
	ASSENT_GATEWAY_KEY=... assent doctor --gateway https://gateway.example.com/v1 --model my-model`
}

func (c doctorCmd) Run(ctx context.Context) error {
	if c.Acknowledge {
		return acknowledgeFindings(ctx)
	}
	if (c.Gateway == "") != (c.Model == "") {
		return errors.New("--gateway and --model go together: give both")
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	var list checklist
	doctor.Check(ctx, dir, list.add)
	if c.Gateway != "" {
		if err := c.checkGateway(ctx, &list); err != nil {
			return err
		}
	}
	if list.failed {
		return exitStatus(1)
	}
	return nil
}

func (c doctorCmd) checkGateway(ctx context.Context, list *checklist) error {
	key, err := secret.Read("ASSENT_GATEWAY_KEY")
	if err != nil {
		return err
	}
	findings, err := doctor.Gateway{URL: c.Gateway, Model: c.Model, Format: c.Format, Key: key}.Check(ctx)
	for _, f := range findings {
		list.add("gateway", f)
	}
	return err
}

type checklist struct{ failed bool }

// add prints a finding. Its later lines are indented, so that none passes for a finding of its own.
func (l *checklist) add(subject string, f install.Diagnosis) {
	mark := "ok"
	if f.Warning {
		mark = "warn"
	} else if !f.OK {
		mark, l.failed = "FAIL", true
	}
	text := f.Text
	if f.Fix != "" {
		text += "\nFix: " + f.Fix
	}
	say("%-4s  %-7s  %s", mark, subject, strings.ReplaceAll(text, "\n", "\n               "))
}
