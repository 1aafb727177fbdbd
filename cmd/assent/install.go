package main

import (
	"errors"
	"fmt"
	"os"

	"assent/gate/install"
	"assent/gate/login"
	"assent/internal/self"
)

type installTarget struct {
	Harnesses []string `arg:"" optional:"" name:"harness" enum:"claude,codex,gemini" help:"claude, codex or gemini. Default: each one found on this machine."`
	Managed   bool     `help:"Work on the administrator's files, which hold for every user."`
	Root      string   `type:"path" placeholder:"DIR" help:"Put this before the paths of the administrator's files, as when building an image."`
}

func (t installTarget) machine() install.Machine {
	return install.Machine{Getenv: os.Getenv, Root: t.Root, Managed: t.Managed}
}

// each goes on after a failure, so that one broken file leaves no other harness unguarded.
func (t installTarget) each(done string, do func(harness string) (install.Report, error)) error {
	harnesses := t.Harnesses
	if len(harnesses) == 0 {
		harnesses = t.machine().Found()
	}
	if len(harnesses) == 0 {
		return errors.New("found no Claude Code, Codex or Gemini CLI here: name one as claude, codex or gemini")
	}
	var failures []error
	for _, harness := range harnesses {
		report, err := do(harness)
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", report.Title, err))
			say("%s: failed.", report.Title)
		case len(report.Changed) == 0:
			say("%s: nothing to change.", report.Title)
		default:
			say("%s: %s. Restart any session that is open.", report.Title, done)
		}
		for _, path := range report.Changed {
			say("  changed %s", path)
		}
		for _, text := range report.Notes {
			say("  %s", text)
		}
	}
	return errors.Join(failures...)
}

type installCmd struct {
	Target installTarget `embed:""`
}

func (c installCmd) Run() error {
	binary, err := install.Binary()
	if err != nil {
		return err
	}
	machine := c.Target.machine()
	err = c.Target.each("installed", func(harness string) (install.Report, error) {
		report, err := machine.Install(harness, binary)
		if err == nil && !machine.Managed {
			err = checkInstalled(machine, harness, &report)
		}
		return report, err
	})
	if _, missing := login.Find(); err == nil && errors.Is(missing, login.ErrNone) && !machine.Managed {
		say("Guarded calls are refused until you log in: %s", self.Command("login", "URL"))
	}
	return err
}

// checkInstalled fails if the gate would not work although its files are written. A step that every
// installation leaves to the person is only added to the report.
func checkInstalled(machine install.Machine, harness string, report *install.Report) error {
	var faults []error
	_, findings := machine.Check(harness, "")
	for _, f := range findings {
		switch {
		case f.Expected:
			report.Notes = append(report.Notes, fmt.Sprintf("Still to do: %s: %s.", f.Text, f.Fix))
		case !f.OK && !f.Warning:
			faults = append(faults, fmt.Errorf("the settings are written, but %s. Fix: %s", f.Text, f.Fix))
		}
	}
	return errors.Join(faults...)
}

type uninstallCmd struct {
	Target installTarget `embed:""`
}

func (c uninstallCmd) Run() error {
	return c.Target.each("uninstalled", c.Target.machine().Uninstall)
}
