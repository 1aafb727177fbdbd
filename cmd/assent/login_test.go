package main

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestMachineLogsInAsksAndIsRevoked(t *testing.T) {
	m := newMachine(t)
	host, phone := m.serve(), m.phone(1001, "Developer")
	m.enrol(phone, host.stdout.await(linkPattern))
	url := host.stdout.await(` login (\S+) && .* gate install\n`)
	host.stdout.await(`is telegram:1001`)
	logIn := func(label string) *process {
		p := m.assent("login", url, "--machine", "desk")
		m.must(phone.Open(p.stderr.await(linkPattern)))
		m.answer(phone, p.stderr.await(`the code (\S+)\.\n`), label)
		return p
	}
	push := []string{"ask", "agent-tool-call", "action=merge a pull request", "tool=Bash", "target=gh pr merge 7"}

	logIn("Refuse").exits(2, "refused")
	m.assent(push...).exits(2, "assent login URL")
	first := logIn("Confirm").exits(0, "Logged in").stdout.await(`credential (\S+) is`)
	again := logIn("Confirm").exits(0, "It replaces "+first+", which is now revoked")
	again.stdout.lacks("assent_")
	saved := again.stdout.await(`is in (.*)\.\n`)
	info, err := os.Stat(saved)
	m.must(err)
	if beside, _ := filepath.Glob(saved + "?*"); info.Mode().Perm() != 0o600 || len(beside) > 0 {
		t.Errorf("the login has mode %v, beside %q", info.Mode(), beside)
	}

	asking := m.assent(push...)
	m.answer(phone, "gh pr merge 7", "Approve")
	asking.exits(0)
	m.assent(append(push, "--url", url+"/elsewhere")...).exits(2, "is logged in to "+url)

	list := m.assent("client", "list").exits(0).stdout
	list.lacks(first)
	m.assent("client", "revoke", list.await(`(login/\S+) .*login from "desk"`)).exits(0)
	m.assent(push...).exits(2, "Run assent login again")
}

func TestLoginCachesTheRules(t *testing.T) {
	m := newMachine(t)
	host, phone := m.serve(), m.phone(1001, "Developer")
	m.enrol(phone, host.stdout.await(linkPattern))
	host.stdout.await(`is telegram:1001`)
	login := m.assent("login", host.stdout.await(` login (\S+) &&`))
	m.must(phone.Open(login.stderr.await(linkPattern)))
	m.answer(phone, login.stderr.await(`the code (\S+)\.\n`), "Confirm")
	login.exits(0)
	cacheFolder := ".cache"
	if runtime.GOOS == "darwin" {
		cacheFolder = "Library/Caches"
	}
	if cached, _ := filepath.Glob(filepath.Join(m.dir, cacheFolder, "assent", "rules-*")); len(cached) != 1 {
		t.Errorf("the cached rules are %q", cached)
	}
}
