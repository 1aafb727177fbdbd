package main

import (
	"context"

	"assent/gate/doctor"
	"assent/gate/login"
	"assent/gate/witness"
)

// AfterRun checks the audit log in the process that hooks start in the background. Kong calls it even if
// the rules could not be fetched, so a host cannot avoid the check that way.
func (gateRefreshCmd) AfterRun(ctx context.Context) error { //nolint:unparam // kong requires the result
	if l, err := login.Find(); err == nil { // otherwise Run has said why
		witnessLog(ctx, l)
	}
	return nil
}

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
