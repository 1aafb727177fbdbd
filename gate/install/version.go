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

// versionTimeout leaves time for Gemini CLI, which takes seconds to start.
const versionTimeout = 30 * time.Second

// oldest has, for each harness, the first version that is known to understand all that Install writes.
var oldest = map[string]struct{ version, fault, update string }{
	"claude": {"2.1.295", "ignores onFailure, so a call runs if its hook is killed", "claude update"},
	"codex":  {"0.177.3", "may ignore onFailure, so a call runs if its hook crashes", "npm install -g @openai/codex@latest"},
	"gemini": {"0.38.0", "garbles the variables that the gate is given", "npm install -g @google/gemini-cli@latest"},
}

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// checkVersion asks the harness's program on PATH. A copy inside an editor is out of its sight.
func (c *checker) checkVersion() {
	need := oldest[c.name]
	switch version := programVersion(c.lookPath(c.name)); {
	case version == "":
		c.warn("check that it is "+need.version+" or later", "`%s --version` gave no version, and %s before %s %s", c.name, c.title, need.version, need.fault)
	case slices.Compare(numbers(version), numbers(need.version)) < 0:
		c.fail("update it to "+need.version+" or later, as with `"+need.update+"`", "%s %s %s", c.title, version, need.fault)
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
	return versionNumber.FindString(string(output))
}

func numbers(version string) (list []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part) // only digits
		list = append(list, n)
	}
	return list
}
