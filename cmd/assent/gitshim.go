package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"assent/gate"
	"assent/gate/agents"
)

// runGitShim replaces this process with the real git, once any push among the arguments is approved.
func runGitShim(ctx context.Context, dir string, args []string) error {
	shim, err := gate.OpenShim(dir, agents.Profiles(), os.Stderr)
	if err != nil {
		return err
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return err
	}
	if args, err = shim.Decide(ctx, args); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			note("%s", line)
		}
		return exitStatus(1) // as for any push that fails
	}
	return fmt.Errorf("run %s: %w", git, syscall.Exec(git, append([]string{"git"}, args...), os.Environ()))
}
