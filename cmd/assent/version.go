package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
)

// version is set by the linker: -ldflags '-X main.version=v1.2.3'.
var version string

func versionLine() string {
	built := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return "assent " + cmp.Or(version, built, "(devel)") + " " + runtime.GOOS + "/" + runtime.GOARCH + " " + runtime.Version()
}
