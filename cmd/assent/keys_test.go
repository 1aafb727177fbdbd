package main

import "testing"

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
