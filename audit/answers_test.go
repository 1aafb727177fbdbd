package audit_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/audit"
)

// transactions builds the entries of a test's transactions.
type transactions []audit.Entry

// add adds one whose events follow its creation at intervals of a second.
func (all *transactions) add(action, findings, events string) {
	id, at := fmt.Sprint("T", len(*all)), time.Now().Add(-time.Hour).Truncate(time.Second)
	*all = append(*all, audit.Entry{Event: "created", Transaction: id, Time: at, Action: action, Values: map[string]string{"gate_findings": findings}})
	for i, event := range strings.Fields(events) {
		*all = append(*all, audit.Entry{Event: event, Transaction: id, Time: at.Add(time.Duration(i+1) * time.Second)})
	}
}

func (all *transactions) overview(t *testing.T) audit.Overview {
	t.Helper()
	log, _ := newLog(t, *all...)
	o, err := log.Overview(t.Context(), audit.Filter{})
	must(t, err)
	must(t, verify(t, log))
	return o
}

const approved, denied = "step_started approved confirmed", "step_started denied declined"

func TestOnlyPeoplesAnswersCount(t *testing.T) {
	t.Parallel()
	want := map[string]audit.Tally{
		approved: {Yes: 1, MedianWait: 3 * time.Second},
		denied:   {No: 1, MedianWait: 3 * time.Second},
		"step_started approved step_started denied declined": {No: 1, MedianWait: 5 * time.Second},
		"step_started lowered approved confirmed":            {Lowered: 1, MedianWait: 4 * time.Second},
		"step_started approved expired":                      {Unanswered: 1},
		"step_started refused declined":                      {Unanswered: 1},
		"step_started failed":                                {Unanswered: 1},
		"step_started glass_broken confirmed":                {Unanswered: 1},
		"step_started approved glass_broken confirmed":       {Unanswered: 1},
		"granted confirmed":                                  {},
		"allowed confirmed":                                  {},
		"step_started":                                       {},
	}
	var all transactions
	for events := range want {
		all.add(events, events, events)
	}
	o := all.overview(t)
	if !slices.Equal(o.ByRule.Tallies, o.ByAction.Tallies) || len(o.ByRule.Tallies) != 9 || o.Waits != [6]int{4} {
		t.Errorf("by rule %v, by action %v, with the waits %v", o.ByRule, o.ByAction, o.Waits)
	}
	for _, got := range o.ByRule.Tallies {
		tally := want[got.Name]
		if tally.Name = got.Name; got != tally {
			t.Errorf("got %+v, want %+v", got, tally)
		}
	}
}

func TestARequestCountsOnceForEachOfItsRules(t *testing.T) {
	t.Parallel()
	var all transactions
	all.add("call", "git/stash\t2\nours\t\twipe it\ngit/stash\t1\n\n", denied)
	all.add("call", "ours", approved)
	all.add("call", "", approved)
	o, wait := all.overview(t), 3*time.Second
	if want := []audit.Tally{{Name: "ours", Yes: 1, No: 1, MedianWait: wait}, {Name: "git/stash", No: 1, MedianWait: wait}}; !slices.Equal(o.ByRule.Tallies, want) {
		t.Errorf("by rule: %+v", o.ByRule)
	}
	if want := []audit.Tally{{Name: "call", Yes: 2, No: 1, MedianWait: wait}}; !slices.Equal(o.ByAction.Tallies, want) {
		t.Errorf("by action: %+v", o.ByAction)
	}
}

func TestWhatIsWavedThrough(t *testing.T) {
	t.Parallel()
	for tally, want := range map[audit.Tally]bool{
		{Yes: 10}: true, {Yes: 18, Unanswered: 2}: true,
		{}: false, {Yes: 9}: false, {Yes: 500, No: 1}: false, {Yes: 500, Lowered: 1}: false, {Yes: 17, Unanswered: 2}: false,
	} {
		if tally.WavedThrough() != want {
			t.Errorf("%+v gives %t", tally, !want)
		}
	}
}

func TestInventedRulesAreBoundedAndRankBelowWhatIsWavedThrough(t *testing.T) {
	t.Parallel()
	var all transactions
	for range 10 {
		all.add("call", "routine", approved)
	}
	for range 11 {
		all.add("call", strings.Repeat("я", 5000), denied)
	}
	for i := range 250 {
		var findings strings.Builder
		for j := range 60 {
			fmt.Fprintf(&findings, "invented-%d-%d\n", i, j)
		}
		all.add("call", findings.String(), denied)
	}
	r := all.overview(t).ByRule
	if len(r.Tallies) != 25 || !r.More || r.Tallies[0].Name != "routine" || r.Tallies[1].Name != strings.Repeat("я", 100) {
		t.Errorf("got %+v", r)
	}
}

func TestTheUpgradeGivesEarlierEndingsWhatTheSealerWould(t *testing.T) {
	t.Parallel()
	var all transactions
	for _, findings := range []string{
		"", "\n", "\t3", "b\t1\na\t\twords\nb\nB\nя\n", " a \r\nb\r\n", "nul\x00 \\u0000 \\\x00 \\\\u0000 \xff <\u2028> \"😀\"",
		strings.Repeat("😀", 101) + "\n" + strings.Repeat("😀", 102), strings.Repeat("\n", 49) + "last\nbeyond",
	} {
		all.add(findings, findings, approved)
	}
	for _, events := range []string{denied, "granted confirmed", "step_started approved expired", "step_started refused declined", "failed"} {
		all.add("call", "rule", events)
	}
	log, db := newLog(t, all...)
	must(t, log.Seal(t.Context()))
	migration, err := os.ReadFile("../migrations/00014_answers.sql")
	must(t, err)
	upgrade := func() {
		t.Helper()
		_, err := db.Exec(t.Context(), `ALTER TABLE audit_endings DROP action, DROP rules, DROP answer;`+string(migration))
		must(t, err)
	}
	upgrade()
	must(t, verify(t, log))

	tamper(t, db, `UPDATE audit_entries SET body = 'damaged' WHERE id = 1; UPDATE audit_entries SET body = '\xff' WHERE id = 5;
		UPDATE audit_entries SET place = NULL WHERE id = 9`)
	upgrade()
	if verify(t, log) == nil {
		t.Error("the upgrade hid the damage")
	}
}
