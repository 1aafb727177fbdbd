package audit_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/text/encoding/unicode"

	"assent/audit"
)

func march(day int) time.Time { return time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC) }

// approval is the trail of one confirmed transaction.
func approval(id string, at time.Time) []audit.Entry {
	return []audit.Entry{
		{Event: "created", Transaction: id, Time: at, Action: "push", Question: "Push?", Values: map[string]string{"branch": "main"}},
		{Event: "approved", Transaction: id, Time: at, StepName: "team", Person: "reviewer", Channel: "telegram", Account: "7"},
		{Event: "confirmed", Transaction: id, Time: at},
	}
}

func notes(n int) []audit.Entry {
	return slices.Repeat([]audit.Entry{{Event: "invited", Person: "developer"}}, n)
}

func export(t testing.TB, log *audit.Log, f audit.Filter) string {
	t.Helper()
	var out strings.Builder
	must(t, log.ExportJSONL(t.Context(), &out, f))
	return out.String()
}

func verifyText(log *audit.Log, lines ...string) (audit.Report, error) {
	return audit.VerifyExport(strings.NewReader(strings.Join(lines, "")), log.PublicKey(), audit.VerifyConfig{})
}

func wantFault(t testing.TB, err error, format string, args ...any) {
	t.Helper()
	if fault, _ := errors.AsType[audit.Fault](err); !strings.Contains(string(fault), fmt.Sprintf(format, args...)) {
		t.Errorf("got %v, want the fault %q", err, fmt.Sprintf(format, args...))
	}
}

func isProof(line string) bool { return strings.HasPrefix(line, `{"proof":`) }

func TestEveryAlteredLineOfAnExportIsNamed(t *testing.T) {
	t.Parallel()
	entries := notes(450) // so that both exports have two blocks
	for i := 0; i < len(entries); i += 3 {
		entries[i].Person = "reviewer"
	}
	log, _ := newLog(t, entries...)
	for _, f := range []audit.Filter{{}, {Person: "developer"}} {
		lines := slices.Collect(strings.Lines(export(t, log, f)))
		if _, err := verifyText(log, lines...); err != nil {
			t.Fatal(err)
		}
		entry := 0
		for i, line := range lines[:len(lines)-1] {
			replaced := func(n int, with ...string) error {
				_, err := verifyText(log, slices.Concat(lines[:i], with, lines[i+n:])...)
				return err
			}
			if isProof(line) {
				if replaced(1) == nil || replaced(0, line) == nil || replaced(1, strings.Replace(line, ",", ", ", 1)) == nil {
					t.Errorf("an altered proof on line %d passed", i+1)
				}
				continue
			}
			for entry++; f.Person != "" && entries[entry-1].Person != f.Person; {
				entry++
			}
			wantFault(t, replaced(1, strings.Replace(line, "invited", "enrolled", 1)), "entry %d was edited", entry)
			wantFault(t, replaced(1), "entry %d was dropped", entry)
			wantFault(t, replaced(0, "{\"version\":1}\n"), "line %d was added", i+1)
			wantFault(t, replaced(0, line), "line %d was added", i+2)
			if !isProof(lines[i+1]) {
				wantFault(t, replaced(2, lines[i+1], line), "entry %d was moved", entry)
			}
		}
	}
}

func TestWholeBlocksCannotBeLeftOut(t *testing.T) {
	t.Parallel()
	log, _ := newLog(t, notes(600)...)
	const block = 257
	for person, lastGone := range map[string]string{"": "entries 513 to 600 were dropped", "developer": "entries after entry 512 were dropped"} {
		lines := slices.Collect(strings.Lines(export(t, log, audit.Filter{Person: person})))
		_, err := verifyText(log, slices.Concat(lines[:1+block], lines[1+2*block:])...)
		wantFault(t, err, "between entry 256 and entry 513 were dropped")
		_, err = verifyText(log, slices.Concat(lines[:1+2*block], lines[len(lines)-1:])...)
		wantFault(t, err, "%s", lastGone)
		_, err = verifyText(log, lines[:len(lines)-1]...)
		wantFault(t, err, "cut short")
		_, err = verifyText(log, append(lines, lines[2])...)
		wantFault(t, err, "added after the end")
	}
}

func TestExportVerifiesAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	log, _ := newLog(t, audit.Entry{Event: "denied", Note: "нет\r\n"})
	clean := export(t, log, audit.Filter{})
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	must(t, err)
	for _, text := range []string{"\uFEFF" + crlf, utf16, strings.TrimSpace(clean), clean + "\n\n"} {
		if r, err := verifyText(log, text); err != nil || r.Entries != 1 {
			t.Errorf("%d entries and %v from %q", r.Entries, err, text)
		}
	}
	stranger := audit.New(audit.Config{Keys: []audit.Key{key}})
	_, err = verifyText(stranger, clean)
	wantFault(t, err, "the key is another host's")
}

func TestQuarterHoldsThePoliciesThenInForce(t *testing.T) {
	t.Parallel()
	policy := func(day int, text string) []audit.Entry {
		return []audit.Entry{{Event: "policy_loaded", Time: march(day), PolicyText: text}}
	}
	log, _ := newLog(t, slices.Concat(policy(1, "superseded"), policy(2, "standing"), approval("early", march(3)),
		approval("inside", march(5)), policy(6, "changed"), policy(9, "future"))...)
	text := export(t, log, audit.Filter{From: march(4), To: march(8)})
	r, err := verifyText(log, text)
	must(t, err)
	if r.Entries != 5 || r.TreeSize != 10 || !strings.Contains(r.Selection, "2026-03-04") || !strings.Contains(text, `"standing"`) || !strings.Contains(text, `"changed"`) {
		t.Errorf("%+v from\n%s", r, text)
	}
	if r, err := verifyText(log, export(t, log, audit.Filter{Viewer: "stranger"})); err != nil || r.Entries != 0 {
		t.Errorf("a stranger's export has %d entries, %v", r.Entries, err)
	}
}

func TestEvidenceHoldsItsReceiptAgainstTheEntries(t *testing.T) {
	t.Parallel()
	log, _ := newLog(t, slices.Concat(notes(2), approval("t1", march(1)), approval("t2", march(2))[:2])...)
	verify := func(id, claim string, value any) error {
		claims := jwt.MapClaims{
			"transaction_id": id, "action_type": "push", "question": "Push?", "slot_values": map[string]string{"branch": "main"},
			"approvers": []map[string]string{{"step": "team", "person": "reviewer", "account": "telegram:7"}},
		}
		claims[claim] = value
		receipt, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(key.Secret)
		must(t, err)
		var file strings.Builder
		must(t, log.ExportEvidence(t.Context(), &file, id, receipt))
		_, err = verifyText(log, file.String())
		return err
	}
	must(t, verify("t1", "iss", "host"))
	wantFault(t, verify("t1", "slot_values", map[string]string{"branch": "dev"}), "differ on the values")
	wantFault(t, verify("t1", "approvers", nil), "differ on the approvers")
	wantFault(t, verify("t1", "transaction_id", "t2"), "differ on the transaction")
	wantFault(t, verify("t2", "iss", "host"), "differ on the outcome")
}

// FuzzVerifyExport checks that whatever passes is, but for white space, an export that the host wrote.
func FuzzVerifyExport(f *testing.F) {
	log := audit.New(audit.Config{Keys: []audit.Key{{ID: "old", Secret: []byte("the older key")}}})
	var genuine [][]string
	for _, name := range []string{"whole", "evidence"} {
		text, err := os.ReadFile("testdata/" + name + ".jsonl")
		must(f, err)
		_, err = verifyText(log, string(text)) // so these files also pin the format
		must(f, err)
		f.Add(text)
		genuine = append(genuine, signedPart(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		_, err := verifyText(log, string(text))
		if err == nil && !slices.ContainsFunc(genuine, func(lines []string) bool { return slices.Equal(lines, signedPart(text)) }) {
			t.Errorf("this passed:\n%s", text)
		}
	})
}

// signedPart returns all lines but the last, which is the signature.
func signedPart(text []byte) (lines []string) {
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			lines = append(lines, string(line))
		}
	}
	return lines[:len(lines)-1]
}
