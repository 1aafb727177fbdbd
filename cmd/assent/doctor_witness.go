package main

import (
	"context"

	"assent/gate/doctor"
	"assent/gate/login"
	"assent/gate/witness"
)

// witnessLog checks the host's log, and prints the open findings. It never fails the command that it is part of.
func witnessLog(ctx context.Context, l login.Login) {
	w, err := witness.Open()
	if err == nil {
		_, err = w.Check(ctx, l)
	}
	if err != nil {
		note("The host's audit log could not be checked: %v", err)
	}
	findings, _ := w.Findings() // a folder that cannot be read has failed the check too
	for _, f := range findings {
		new(checklist).add("witness", doctor.Diagnose(f))
	}
}

func acknowledgeFindings(ctx context.Context) error {
	w, err := witness.Open()
	if err != nil {
		return err
	}
	closed, err := w.Acknowledge(ctx)
	for _, f := range closed {
		say("Acknowledged: %s\nThe evidence stays in %s.", f, f.Dir)
	}
	if err == nil && len(closed) == 0 {
		say("The witness has found nothing to acknowledge.")
	}
	return err
}
