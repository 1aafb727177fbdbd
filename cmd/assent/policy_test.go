package main

import (
	"path/filepath"
	"testing"
)

func TestPolicyCommandsNeedNoHost(t *testing.T) {
	m := newTeam(t)
	m.assent("policy", "check").exits(0, "team.yaml is valid", "Notice: line")
	m.assent("policy", "check", m.write("bad.yaml", "peeple: {}\n")).exits(2, "line 1", "people")
	hooked := m.write("hooked.yaml", `webhooks: [{url: "https://example.com/?key=T0KEN", secret_env: S}]`)
	m.assent("policy", "check", hooked).exits(0, "is valid").stdout.lacks("T0KEN")
	m.assent("policy", "check", "/dev/zero").exits(2, "larger than 2048 KiB")
	m.assent("policy", "explain", "--policy", "/dev/zero").exits(2, "larger than 2048 KiB")
	m.assent("policy", "import", "/dev/zero").exits(2, "larger than 512 KiB")
	m.assent("policy", "check", "absent.yaml").exits(2, "no policy at absent.yaml")
	m.assent("policy", "explain", "push", "branch=main", "command=a\u202Eb", "--requester", "developer").exits(0, "2. team", `a\u202Eb`)

	starter := m.write("starter.yaml", m.assent("policy", "starter").exits(0).stdout.String())
	m.assent("policy", "explain", "agent-command-start", "command=cycle", "started_by=agent", "--policy", starter).exits(0, "1. developer")

	veriqa, err := filepath.Abs("../../approval/policy/testdata/veriqa.json")
	m.must(err)
	imported := m.write("imported.yaml", m.assent("policy", "import", veriqa).exits(0).stdout.String())
	m.assent("policy", "check", imported).exits(0, "is valid")
}
