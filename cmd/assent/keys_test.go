package main

import (
	"os"
	"testing"
)

func TestKeysAreRotatedBesideARunningHost(t *testing.T) {
	m, _ := servedTeam(t)
	first := m.assent("keys", "list").exits(0).stdout.await(`(\w+)  signing\n`)
	next := m.assent("keys", "rotate", "--prepare").exits(0).stdout.await(`Key (\w+) is prepared`)
	m.assent("keys", "list").exits(0, first+"  signing\n"+next+"  prepared\n")
	m.assent("keys", "rotate").exits(0, "Key "+next+" signs", "Restart each host")
	m.assent("keys", "list").exits(0, first+"  retired\n"+next+"  signing\n")
	m.assent("audit", "export").exits(0, `"event":"key_rotated"`, `"key_id":"`+next)
	m.assent("audit", "verify").exits(0, "Verified")
}

func TestKeysAreRevokedAsTheCommandSays(t *testing.T) {
	m := newTeam(t)
	host := m.serve()
	leaked := m.assent("keys", "list").exits(0).stdout.await(`(\w+)  signing\n`)
	oldKey := m.assent("audit", "key").exits(0).stdout.String()
	saved := m.write("checkpoint", m.assent("audit", "checkpoint").exits(0).stdout.String())
	m.assent("keys", "rotate", "--revoke").exits(2)
	m.assent("keys", "rotate", "--revoke", "--prepare").exits(2, "can't be used together")
	host.signal(os.Interrupt).exits(0)

	revoking := m.assent("keys", "rotate", "--revoke").exits(0, "The old keys are revoked", "hand out again", "to client ", "assent receipt keys")
	newKey := revoking.stdout.await(`\n  (assent/\S+)\n`)
	m.paste(revoking.stdout.await(`those that you know: (.*)\n`)).exits(0, "developer")
	m.assent("access", "confirm", "--all").exits(0, "works again")
	m.assent("keys", "list").exits(0, leaked+"  revoked\n")
	export := m.write("export.jsonl", m.assent("audit", "export").exits(0).stdout.String())
	m.assent("audit", "verify", "--file", export, "--key", oldKey).exits(2, "this key was revoked", newKey)
	m.assent("audit", "verify", "--file", export, "--key", newKey, "--checkpoint", saved).exits(0, "took over: "+newKey, "extends the saved checkpoint")
}
