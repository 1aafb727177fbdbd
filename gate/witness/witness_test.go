package witness_test

import (
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"

	"assent/approval/client"
	"assent/audit"
	"assent/gate/witness"
	"assent/internal/postgres/pgtest"
)

func TestAGrowingLogRaisesNothing(t *testing.T) {
	l := newLaptop(t)
	for _, n := range []int{0, 0, 1, 1, 2, 3, 0, 7, 64, 1, 2500} {
		l.grow(n)
		l.proven()
	}
}

func TestARewriteIsKeptWithItsEvidenceUntilAcknowledged(t *testing.T) {
	l := newLaptop(t)
	backup := l.backUp()
	l.grow(3)
	before, _ := l.proven()
	l.rollBack(backup, true)
	l.grow(10)
	_, findings := l.proven(witness.Rewritten)

	l.grow(1)
	l.login.ClientID = "robot" // another login, to the same host
	l.login.URL += "/"
	l.proven(witness.Rewritten)

	l.acknowledge()
	l.proven()
	verify := func(name string) error {
		saved, err := os.Open(filepath.Join(findings[0].Dir, name))
		l.host.Must(err)
		defer saved.Close()
		_, err = l.host.Audit.Verify(l.host.Ctx, audit.VerifyConfig{Saved: saved})
		return err
	}
	if err := verify(witness.KeptFile); !errors.As(err, new(audit.Fault)) || findings[0].Kept.Note != before.Kept.Note || !findings[0].Alarm() {
		t.Errorf("verify says %v of the kept checkpoint in %+v", err, findings[0])
	}
	l.host.Must(verify(witness.ShownFile))
}

func TestARewriteOfTheSameLengthIsAnAlarmAtOnce(t *testing.T) {
	l := newLaptop(t)
	backup := l.backUp()
	l.grow(20)
	before, _ := l.proven()
	l.rollBack(backup, true)
	l.grow(0)
	newest, err := l.host.Audit.Checkpoint(l.host.Ctx)
	l.host.Must(err)
	l.grow(int(before.Kept.Size - newest.Size))
	l.proven(witness.Rewritten)
}

func TestAShorterLogIsAnAlarmOnlyOnceNoReplicaCouldBeThatLate(t *testing.T) {
	l := newLaptop(t)
	backup := l.backUp()
	l.grow(20)
	before, _ := l.proven()
	l.rollBack(backup, true)
	l.ahead = 9 * time.Minute
	if memory, _ := l.check(); memory.Kept.Note != before.Kept.Note || memory.Unproven.Checks != 1 {
		t.Errorf("remembers %+v", memory)
	}
	l.ahead = 11 * time.Minute
	l.proven(witness.Shortened)
}

func TestAReplicaThatCatchesUpRaisesNothing(t *testing.T) {
	l := newLaptop(t)
	l.proven()
	stale := l.hostsReply(0)
	l.ahead = time.Hour
	l.grow(2)
	l.proven()
	l.replyWith(stale)
	l.check()
	l.answer.Store(nil)
	l.ahead = 2 * time.Hour
	l.proven()
}

func TestADeclaredRestoreIsReportedAsOne(t *testing.T) {
	for name, goBack := range map[string]func(*laptop, string){
		"by the operator": (*laptop).restore,
		"by the host":     func(l *laptop, backup string) { l.rollBack(backup, false) },
	} {
		t.Run(name, func(t *testing.T) {
			l := newLaptop(t)
			backup := l.backUp()
			l.grow(20)
			before, _ := l.proven()
			goBack(l, backup)
			_, findings := l.check(witness.Restored) // with no time to seal
			if f := findings[0]; f.Alarm() || f.Kept.Size != before.Kept.Size || f.RestoredAt.Before(before.Kept.SeenAt) {
				t.Errorf("found %+v", f)
			}
			l.grow(1)
			l.proven(witness.Restored)
		})
	}
}

func TestARestoreThatLosesNothingSeenIsStillReported(t *testing.T) {
	l := newLaptop(t)
	l.proven()
	l.restore(l.backUp())
	l.proven(witness.RestoredWhole)
}

func TestAnOldRestoreExcusesNoRewrite(t *testing.T) {
	for name, witnessed := range map[string]bool{"one that was reported": true, "one from before the first check": false} {
		t.Run(name, func(t *testing.T) {
			l := newLaptop(t)
			if witnessed {
				l.proven()
			}
			l.restore(l.backUp())
			if witnessed {
				l.proven(witness.RestoredWhole)
				l.acknowledge()
			}
			backup := l.backUp()
			l.grow(3)
			before, _ := l.proven()
			l.rollBack(backup, true)
			l.grow(10)
			reply := l.hostsReply(before.Kept.Size)
			if reply.Restore == nil {
				t.Fatal("the host offers no restore")
			}
			l.replyWith(reply)
			l.proven(witness.Rewritten)
		})
	}
}

func TestARestoreThatTheHostHeldBackExcusesNoRewrite(t *testing.T) {
	l := newLaptop(t)
	l.restore(l.backUp())
	backup := l.backUp()
	l.grow(3)
	silent := l.hostsReply(0)
	silent.Restore, silent.Time = nil, silent.Time.Add(time.Hour)
	l.replyWith(silent)
	before, _ := l.proven()
	l.rollBack(backup, true)
	l.grow(10)
	l.replyWith(l.hostsReply(before.Kept.Size))
	l.proven(witness.Rewritten)
}

func TestARestoreThatIsNotInTheTreeExcusesNoRewrite(t *testing.T) {
	l := newLaptop(t)
	backup := l.backUp()
	l.grow(3)
	before, _ := l.proven()
	l.restore(backup)
	l.grow(10)
	reply := l.hostsReply(before.Kept.Size)
	reply.Restore.Text += " "
	l.replyWith(reply)
	l.proven(witness.Rewritten)
}

func TestAnotherLogAtTheAddressIsAnAlarm(t *testing.T) {
	l := newLaptop(t)
	l.proven()
	l.host.Must(l.host.Close())
	l.host.Config.Data, l.host.Config.DatabaseURL = t.TempDir(), pgtest.URL(t)
	l.host.Start()
	l.proven(witness.Replaced)
}

// underNewKey signs a reply's checkpoint again, as a host would whose keys were revoked.
func underNewKey(t *testing.T, reply client.Consistency) client.Consistency {
	text, _, _ := strings.Cut(reply.Checkpoint, "\n\n")
	origin, _, _ := strings.Cut(text, "\n")
	private, public, keyErr := note.GenerateKey(rand.Reader, origin)
	signer, signerErr := note.NewSigner(private)
	signed, err := note.Sign(&note.Note{Text: text + "\n"}, signer)
	if err := errors.Join(keyErr, signerErr, err); err != nil {
		t.Fatal(err)
	}
	reply.Checkpoint, reply.Key = string(signed), public
	return reply
}

func TestANewKeyIsReportedAndExcusesNoRewrite(t *testing.T) {
	l := newLaptop(t)
	backup := l.backUp()
	before, _ := l.proven()
	l.grow(3)
	reply := underNewKey(t, l.hostsReply(before.Kept.Size))
	l.replyWith(reply)
	before, findings := l.check(witness.KeyChanged)
	if f := findings[0]; f.Alarm() || !strings.Contains(f.String(), reply.Key) || before.Kept.Key != reply.Key {
		t.Errorf("found %s, and remembers %+v", f, before)
	}
	l.acknowledge()

	l.rollBack(backup, true)
	l.grow(10)
	l.replyWith(underNewKey(t, l.hostsReply(before.Kept.Size)))
	l.check(witness.Rewritten, witness.KeyChanged)
}

func TestAHostThatProvesNothingIsNoAlarmButBecomesOverdue(t *testing.T) {
	l := newLaptop(t)
	before, _ := l.proven()
	unsigned := l.hostsReply(0)
	unsigned.Checkpoint = strings.Replace(unsigned.Checkpoint, "\n", "\n1", 1)
	for name, fail := range map[string]func(){
		"an older host": func() { l.answerWith(http.NotFound) },
		"an outage": func() {
			l.answerWith(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "60")
				w.WriteHeader(http.StatusBadGateway)
			})
		},
		"a captive portal": func() {
			l.answerWith(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) })
		},
		"an unsigned checkpoint": func() { l.replyWith(unsigned) },
	} {
		fail()
		l.check()
		l.ahead += 72 * time.Hour
		for n := 2; n <= 10; n++ {
			if memory, _ := l.check(); memory.Unproven.Overdue(l.Now()) != (n == 10) || memory.Kept.Note != before.Kept.Note {
				t.Errorf("%s, check %d: remembers %+v", name, n, memory)
			}
		}
		if memory, _ := l.check(); memory.Unproven.Overdue(memory.Unproven.Since.Add(23 * time.Hour)) {
			t.Errorf("%s: overdue within a day", name)
		}
		l.answer.Store(nil)
		l.proven()
	}
}

func TestALogThatLostItsLeavesCannotHideBehindItsCheckpoint(t *testing.T) {
	l := newLaptop(t)
	l.grow(3)
	l.proven()
	_, err := l.host.DB.Exec(l.host.Ctx, `ALTER TABLE audit_leaves DISABLE TRIGGER append_only; DELETE FROM audit_leaves WHERE position > 1`)
	l.host.Must(err)
	if memory, _ := l.check(); !strings.Contains(memory.Unproven.Cause, "run assent audit verify") {
		t.Errorf("remembers %+v", memory)
	}
}

func TestDamagedFilesAreAnAlarm(t *testing.T) {
	l := newLaptop(t)
	l.proven()
	for _, pattern := range []string{"*.json", "*/finding.json"} {
		files, _ := filepath.Glob(filepath.Join(l.Dir, pattern))
		l.host.Must(os.WriteFile(files[0], nil, 0o600))
		if _, findings := l.proven(witness.Forgotten); !findings[0].Alarm() {
			t.Errorf("an empty %s is no alarm", pattern)
		}
	}
	l.acknowledge()
	l.proven()
}

func TestAHostCannotFillTheDiskWithFindings(t *testing.T) {
	l := newLaptop(t)
	l.proven()
	for n := 1; n <= 12; n++ {
		l.replyWith(underNewKey(t, l.hostsReply(0)))
		l.check(slices.Repeat([]witness.Kind{witness.KeyChanged}, min(n, 10))...)
	}
}

func TestManyChecksAtOnceFindOneRewriteAndNothingElse(t *testing.T) {
	l := newLaptop(t)
	crowd := func() {
		var checks sync.WaitGroup
		for range 20 {
			checks.Go(func() {
				if memory, err := l.Check(l.host.Ctx, l.login); err != nil || memory.Unproven.Checks > 0 {
					t.Errorf("remembers %+v, %v", memory, err)
				}
			})
			l.grow(1)
		}
		checks.Wait()
	}
	backup := l.backUp()
	crowd()
	l.proven()
	l.rollBack(backup, true)
	l.grow(30)
	crowd()
	l.proven(witness.Rewritten)
}
