package opencode

import (
	"cmp"
	_ "embed" // the plugin
	"path/filepath"
	"slices"
	"strings"

	"assent/gate/install"
)

//go:embed plugin.js
var plugin string

func module(m install.Machine) install.Module {
	dir, system := filepath.Join(cmp.Or(m.Getenv("XDG_CONFIG_HOME"), filepath.Join(m.Home(), ".config")), name), m.SystemDir(name, name)
	return install.Module{
		Layout: install.Layout{
			Machine: m, Name: name, Title: title,
			Oldest: install.Version{Number: "1.19.5", Fault: "may not show every tool call to a plugin", Update: "opencode upgrade"},

			Dir: dir, HooksFile: filepath.Join(dir, "plugins", "assent.js"), ManagedFile: filepath.Join(system, "assent.js"),
			Inspect: inspect,
		},
		Source: plugin, ManagedConfig: filepath.Join(system, "opencode.json"), ManagedList: "/plugin",
	}
}

func inspect(c *install.Checker) {
	if slices.Contains([]string{"1", "true"}, strings.ToLower(c.Getenv("OPENCODE_PURE"))) {
		c.Fail("unset it", "OPENCODE_PURE switches the gate off")
	}
}
