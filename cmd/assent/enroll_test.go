package main

import (
	"os"
	"strings"
	"testing"
)

func TestAccountsAndSecretsChangeAtOnceOnARunningHost(t *testing.T) {
	m := newTeam(t)
	m.serve()
	m.set(strings.Fields(m.assent("client", "add", "scripts").exits(0).stdout.String())...)
	m.assent("client", "list").exits(0).stdout.await(`scripts +newcomer +active`)
	asking := m.assent("ask", "push", "branch=first")
	asking.stderr.await("Cannot reach newcomer: .*assent enroll newcomer")

	enrolling, phone := m.assent("enroll", "newcomer"), m.phone(1005, "New phone")
	m.enrol(phone, enrolling.stdout.await(linkPattern))
	enrolling.exits(0, `newcomer is telegram:1005, named "New phone"`)
	m.answer(phone, "first", "Approve")
	asking.exits(0)
	m.assent("enroll", "--all").exits(0, "Everyone already has an account")

	m.assent("unenroll", "newcomer", "1005").exits(2, "has no account 1005")
	m.paste(enrolling.stdout.await(`(.* unenroll .*)\n`)).exits(0, "telegram:1005 no longer answers")
	m.assent("enroll", "--all", "--ttl", "1s").exits(2, "The link for newcomer has ended unused")

	m.assent("client", "revoke", "scripts").exits(0)
	m.assent("ask", "push", "branch=second").exits(2, "revoked")
	m.assent("client", "list").exits(0).stdout.await(`scripts +newcomer +revoked`)
}

func TestHostCommandsWorkOnAStoppedHost(t *testing.T) {
	m := newTeam(t)
	m.assent("client", "list").exits(2, "assent serve")
	m.serve().signal(os.Interrupt).exits(0)

	m.assent("enroll").exits(2, "name one person")
	m.assent("enroll", "nobody").exits(2, `no person "nobody"`)
	link := m.assent("enroll", "newcomer").exits(0, "No host is running", "serve --data").stdout.await(linkPattern)
	m.set(strings.Fields(m.assent("client", "add", "scripts").exits(0).stdout.String())...)
	m.assent("unenroll", "reviewer").exits(0, "telegram:1002")
	m.assent("audit", "export", "--format", "csv", "--from", "2020-01-01").exits(0, "invited", "credential_added")
	m.assent("audit", "export", "--to", "2020-01-01").exits(0).stdout.lacks("invited")
	m.assent("audit", "export", "--to", "03/04/2026").exits(2, "ambiguous")

	m.serve()
	phone := m.phone(1005, "newcomer")
	m.enrol(phone, link)
	asking := m.assent("ask", "push", "branch=fix")
	m.answer(phone, "fix", "Approve")
	asking.exits(0)
}
