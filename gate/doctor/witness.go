package doctor

import (
	"context"
	"fmt"
	"path/filepath"

	"assent/gate/install"
	"assent/gate/login"
	"assent/gate/witness"
	"assent/internal/self"
)

// checkWitness reports open findings whatever state the host is in. It checks the log first if the host was reached.
func checkWitness(ctx context.Context, reached bool, report Reporter) {
	const fix = "check that this user can read and write the folder"
	w, err := witness.Open()
	if err != nil {
		return // the check of the login has said why
	}
	var (
		memory   witness.Memory
		checkErr error
	)
	l, err := login.Find()
	if err == nil && reached {
		memory, checkErr = w.Check(ctx, l)
	}
	findings, err := w.Findings()
	for _, f := range findings {
		report("witness", Diagnose(f))
	}
	switch u := memory.Unproven; {
	case err != nil:
		report("witness", failure(err.Error(), fix))
	case checkErr != nil:
		report("witness", warning("this machine cannot keep a checkpoint of the audit log: "+checkErr.Error(), fix))
	case u.Overdue(w.Now()):
		report("witness", warning(fmt.Sprintf("the host has not proved its audit log in %d checks since %s: %s", u.Checks, witness.Minute(u.Since), u.Cause),
			"tell the host's operator: until it does, a rewritten log cannot show here"))
	case u.Checks > 0:
		report("witness", warning("the host did not prove its audit log this time: "+u.Cause, "run assent doctor again later; if this lasts, tell the host's operator"))
	case reached && len(findings) == 0:
		report("witness", fine(fmt.Sprintf("this machine keeps a checkpoint of the audit log's %d entries", memory.Kept.Size)))
	}
}

// Diagnose says what a person should do about a witness's finding.
func Diagnose(f witness.Finding) install.Diagnosis {
	const then = "then run: assent doctor --acknowledge"
	text := f.String() + "\nEvidence: " + f.Dir
	switch f.Kind {
	case witness.Rewritten, witness.Shortened:
		return failure(text, "give the evidence to an auditor, for: assent audit verify --checkpoint "+self.Quote(filepath.Join(f.Dir, witness.KeptFile))+"\n"+then)
	case witness.Replaced:
		return failure(text, "ask the host's operator whether they began a new host at this address, "+then)
	case witness.Restored, witness.RestoredWhole:
		return warning(text, "ask the host's operator whether they know of this restore, "+then)
	case witness.KeyChanged:
		return warning(text, "ask the host's operator whether they revoked the keys, and assent audit key prints this one, "+then)
	}
	return failure(text, "find out what changed the files, "+then)
}
