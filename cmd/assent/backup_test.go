package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"assent/internal/postgres/pgtest"
)

func TestAHostMovesFromThePrivatePostgresToAnotherAndBack(t *testing.T) {
	m := newTeam(t)
	serving := m.serve()
	asking := m.assent("ask", "push", "branch=topic")
	m.answer(m.developer, "topic", "Approve")
	asking.exits(0)
	saved := m.write("checkpoint", m.assent("audit", "checkpoint").exits(0).stdout.String())
	m.assent("backup", "private.backup").exits(0, "The key file is not in it")
	if info, err := os.Stat(filepath.Join(m.dir, "private.backup")); err != nil || info.Mode() != 0o600 {
		t.Fatalf("the backup is %v, %v", info, err)
	}
	m.assent("restore", "--void").exits(2, "another `assent serve`")
	serving.signal(syscall.SIGTERM).exits(0)

	forgetful := slices.Clone(m.env)
	m.set("DATABASE_URL=" + strings.Replace(pgtest.URL(t), "@", ":hunter2@", 1) + "&pool_max_conns=8")
	m.assent("serve").exits(2, "is empty", "assent backup and assent restore")
	m.assent("restore").exits(2, "either")
	m.assent("restore", "private.backup").exits(0, "0 pending, 1 confirmed", "stay ended")
	m.assent("restore", "private.backup").exits(2, "not empty")
	marker := filepath.Join(m.dir, "the data", "uses-database-url")
	for _, line := range []string{"serve", "client revoke agent", "backup stale.backup", "restore --void"} {
		m.start(binary, forgetful, strings.Fields(line)...).exits(2, "DATABASE_URL, which is not set", "delete "+marker)
	}
	m.must(os.Remove(marker))
	m.start(binary, forgetful, "audit", "verify").exits(1, "went back in time") // the folder has gone on with the other database
	m.serve()
	asking = m.assent("ask", "push", "branch=moved")
	m.answer(m.developer, "moved", "Approve")
	asking.exits(0)
	m.assent("backup", "managed.backup").exits(0)

	keys, err := os.ReadFile(filepath.Join(m.dir, "the data", "keys.json"))
	m.must(err)
	m.set("DATABASE_URL=", "ASSENT_DATA="+m.dir)
	m.assent("restore", "managed.backup").exits(2, "first copy the host's keys.json")
	m.write("keys.json", string(keys))
	m.assent("restore", "managed.backup").exits(0, "0 pending, 1 confirmed", "do not work yet")
	m.assent("access", "list").exits(0).stdout.await(`telegram:1001 +developer`)
	m.assent("client", "list").exits(0).stdout.await(`agent +developer +suspended`)
	m.assent("access", "confirm").exits(2, "either")
	m.assent("access", "confirm", "developer").exits(0, "telegram:1001 works again", "agent works again").stdout.lacks("telegram:1002")
	m.assent("access", "confirm", "--all").exits(0, "telegram:1002 works again")
	m.assent("access", "list").exits(0, "Nothing waits")
	m.assent("audit", "verify", "--checkpoint", saved).exits(0, "extends the saved checkpoint")
}
