package install

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// versionTimeout leaves time for an agent that takes seconds to start.
const versionTimeout = 30 * time.Second

// A Version is an agent's first release that is known to understand all that Install writes.
type Version struct {
	Number string
	// Fault says what older releases do wrong, and Update is the command that gets a newer one.
	Fault, Update string
}

// checkVersion asks the agent's program on PATH. It cannot see a copy inside an editor.
func (c *Checker) checkVersion() {
	switch need, version := c.Oldest, programVersion(c.lookPath(c.Name)); {
	case version == "":
		c.Warn("check that it is "+need.Number+" or later", "`%s --version` gave no version, and %s before %s %s", c.Name, c.Title, need.Number, need.Fault)
	case slices.Compare(numbers(version), numbers(need.Number)) < 0:
		c.Fail("update it to "+need.Number+" or later, as with `"+need.Update+"`", "%s %s %s", c.Title, version, need.Fault)
	}
}

// programVersion returns "" if the program is missing, fails or prints no version.
func programVersion(program string) string {
	ctx, cancel := context.WithTimeout(context.Background(), versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if err != nil {
		return ""
	}
	return regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(output))
}

func numbers(version string) (list []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // only digits
		list = append(list, n)
	}
	return list
}
