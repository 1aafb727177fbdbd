package main

import (
	"errors"
	"os"
	"path/filepath"

	"assent/gate/install"
	"assent/gate/login"
	"assent/gate/proxy/clientconfig"
	"assent/internal/self"
)

type wrapTarget struct {
	File    string   `arg:"" type:"path" help:"The client's settings: a JSON file with mcpServers."`
	Servers []string `arg:"" optional:"" help:"The servers to change. Default: all."`
}

// report exits 1 if a server had to be left as it is.
func (wrapTarget) report(done string, outcomes []clientconfig.Outcome) (err error) {
	changed := false
	for _, o := range outcomes {
		switch changed = changed || o.Changed; {
		case o.Err != nil:
			say("%s: not %s, because %v.", o.Server, done, o.Err)
			err = exitStatus(1)
		case o.Changed:
			say("%s: %s.", o.Server, done)
		default:
			say("%s: nothing to change.", o.Server)
		}
		if o.Note != "" {
			say("  %s", o.Note)
		}
	}
	if changed {
		say("Restart the client.")
	}
	return err
}

type gateWrapCmd struct {
	Target wrapTarget `embed:""`
}

func (gateWrapCmd) Help() string {
	return `It has the client start each server through "assent gate proxy". The file keeps its comments and layout,
and "assent gate unwrap" restores it. It exits 1 if a server could not be wrapped.

Examples:

	assent gate wrap path/to/mcp.json
	assent gate wrap .mcp.json github postgres`
}

func (c gateWrapCmd) Run() error {
	binary, err := install.LastingBinary()
	if err != nil {
		return err
	}
	outcomes, err := clientconfig.Wrap(c.Target.File, binary, c.Target.Servers)
	if err != nil {
		return err
	}
	defer warnAboutLogin()
	return c.Target.report("wrapped", outcomes)
}

// warnAboutLogin says if a proxy may not find the login, since most clients pass few variables on to a server.
func warnAboutLogin() {
	home, _ := os.UserHomeDir()
	switch _, err := login.Saved(); {
	case errors.Is(err, login.ErrNone):
		say("Until this machine has a saved login, only the built-in rules apply, and what they hold is refused: %s", self.Command("login", "URL"))
	case os.Getenv("XDG_CONFIG_HOME") != "" && filepath.Clean(os.Getenv("XDG_CONFIG_HOME")) != filepath.Join(home, ".config"):
		say(`Most clients do not pass XDG_CONFIG_HOME on. Add it to each server's "env", or the proxy will not find your login and your host's rules.`)
	}
}

type gateUnwrapCmd struct {
	Target wrapTarget `embed:""`
}

func (c gateUnwrapCmd) Run() error {
	outcomes, err := clientconfig.Unwrap(c.Target.File, c.Target.Servers)
	if err != nil {
		return err
	}
	return c.Target.report("unwrapped", outcomes)
}
