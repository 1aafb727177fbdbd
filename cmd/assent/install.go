package main

import (
	"errors"
	"fmt"
	"os"

	"assent/gate/agent"
	"assent/gate/agents"
	"assent/gate/install"
	"assent/gate/login"
	"assent/internal/self"
)

type installTarget struct {
	Agents  []string `arg:"" optional:"" name:"harness" enum:"${agent_enum}" help:"${agent_names}. Default: each one found on this machine."`
	Managed bool     `help:"Work on the administrator's files, which apply to every user."`
	Root    string   `type:"path" placeholder:"DIR" help:"Put this before the paths of the administrator's files, as when building an image."`
}

// each goes on after a failure, so that one broken file leaves no other agent unguarded.
func (t installTarget) each(done string, do func(install.Installer) (install.Changes, error)) error {
	machine, all := install.Machine{Getenv: os.Getenv, Root: t.Root, Managed: t.Managed}, agents.Installable()
	names := t.Agents
	if len(names) == 0 {
		names = all.Where(func(a agent.Agent) bool { return a.Installer(machine).Found() }).Names()
	}
	if len(names) == 0 {
		return fmt.Errorf("found no %s here: name one as %s", agents.Join(all.Titles(), "or"), agents.Join(all.Names(), "or"))
	}
	var failures []error
	for _, name := range names {
		a, _ := all.Named(name) // the grammar has checked it
		report, err := do(a.Installer(machine))
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", a.Title, err))
			say("%s: failed.", a.Title)
		case len(report.Changed) == 0:
			say("%s: nothing to change.", a.Title)
		default:
			say("%s: %s. Restart any session that is open.", a.Title, done)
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
	err = c.Target.each("installed", func(i install.Installer) (install.Changes, error) {
		report, err := i.Install(binary)
		if err == nil && !c.Target.Managed {
			err = checkInstalled(i, &report)
		}
		return report, err
	})
	if _, missing := login.Find(); err == nil && errors.Is(missing, login.ErrNone) && !c.Target.Managed {
		say("Guarded calls are refused until you log in: %s", self.Command("login", "URL"))
	}
	return err
}

// checkInstalled fails if the gate would not work although its files are written. A step that every
// installation leaves to the user is only added to the report.
func checkInstalled(i install.Installer, report *install.Changes) error {
	var faults []error
	for _, f := range i.Check("") {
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
	return c.Target.each("uninstalled", install.Installer.Uninstall)
}
