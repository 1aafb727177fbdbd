package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"assent/approval/policy"
)

const exceptions = `people: {dev: {}, lead: {}, deputy: {}, guard: {}}
away: {max: 14d}
clients:
  bot: {owner: dev, actions: [pay]}
actions:
  pay:
    slots:
      sum: {type: number, min: 5, required: true, adjust: lower}
      days: {type: number}
    wordings: {en: ["Pay {sum}?"]}
    otherwise: confirm
    break_glass: {people: [dev, deputy], notify: [guard]}
    steps:
      - {name: lead, approvers: [lead], when: {sum: {at_least: 50, over: 24h}}, escalate: {after: 1m, to: [deputy]}}
`

func exceptionsWith(oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(exceptions)
}

func TestExplainShowsTheWaysRoundAWholeApproval(t *testing.T) {
	t.Parallel()
	explain := func(action, sum string) string {
		var out strings.Builder
		equal(t, parse(t, exceptions).Explain(&out, action, map[string]string{"sum": sum}, "dev", ""), nil)
		return out.String()
	}
	contains(t, explain("pay", "49"), "the policy confirms it at once, with nobody asked")
	contains(t, explain("pay", "50"), "or at once if its people are away: deputy", "approvers can lower sum",
		"broken by: deputy (not for their own requests); told at once: guard, the skipped approvers.")
	contains(t, explain("", ""), "otherwise: confirmed at once", "approvers can lower: sum", "break glass: dev, deputy", "away for up to 14d")
}

func TestNoticesPointOutWhatNeedsNobodyAndWhoCannotAsk(t *testing.T) {
	t.Parallel()
	const unasked = `line 11: action "pay" is confirmed with nobody asked when none of its steps applies`
	equal(t, parse(t, exceptions).Notices(), []string{unasked})
	equal(t, parse(t, exceptionsWith("owner: dev", "owner: lead")).Notices(), []string{unasked}) // the deputy stands in
	for want, edits := range map[string][]string{
		`several small requests avoid step "lead"`:               {", over: 24h", ""},
		`since it does not add up "sum"`:                         {", over: 24h", "", "steps:\n", "steps:\n      - {name: big, approvers: [guard], when: {sum: {at_least: 900, over: 9d}}}\n"},
		`may have nobody to review it`:                           {"notify: [guard]", "notify: [deputy]"},
		`does nothing in action "pay", since step "lead" has no`: {"when: {sum: {at_least: 50, over: 24h}}, ", ""},
		`line 14: a request from "lead" that meets step "lead"`:  {"owner: dev", "owner: lead", ", escalate: {after: 1m, to: [deputy]}", ""},
		`a request from "deputy"`:                                {"owner: dev", "names_requester: true", "approvers: [lead]", "approvers: [lead], quorum: 2"},
	} {
		contains(t, parse(t, exceptionsWith(edits...)).Notices(), want)
	}
}

func TestThePolicyNeverConfirmsWhatIsTooHighForAStep(t *testing.T) {
	t.Parallel()
	p := parse(t, exceptionsWith(", adjust: lower", "", "at_least: 50", "at_least: 50, below: 1000"))
	pay := action(t, p, "pay")
	for sum, earlier := range map[string]int64{"1000000": 0, "999": 999, "5": 995} {
		_, err := p.Chain(pay, policy.Values{"sum": sum}, "dev", map[policy.Window]decimal.Decimal{pay.Windows()[0]: decimal.NewFromInt(earlier)})
		contains(t, err, `too high for step "lead"`)
	}
	steps, err := p.Chain(pay, policy.Values{"sum": "49"}, "dev", nil)
	equal(t, err, nil)
	equal(t, len(steps), 0)
}

func TestUnsafeExceptionsAreRefused(t *testing.T) {
	t.Parallel()
	for want, edits := range map[string][]string{
		"lowering it would get round the step": {"at_least: 50", "below: 500"},
		"an approver types one number":         {"days: {type: number", "days: {type: number, adjust: lower"},
		"`adjust` does not apply":              {"days: {type: number", "days: {type: string, adjust: lower"},
		`adjust setting "raise"`:               {"adjust: lower", "adjust: raise"},
		`otherwise setting "approve"`:          {"otherwise: confirm", "otherwise: approve"},
		`person or group "requester"`:          {"people: [dev, deputy]", "people: [requester]"},
		"has no `people`":                      {"people: [dev, deputy], ", ""},
		"this action is for `anyone`":          {"approvers: [lead]", "approvers: [anyone]", ", escalate: {after: 1m, to: [deputy]}", ""},
		"has no `max`":                         {"{max: 14d}", "{}"},
	} {
		_, err := policy.Parse([]byte(exceptionsWith(edits...)))
		contains(t, err, want)
	}
}

func TestANumberIsLoweredOnlyWithinItsSlot(t *testing.T) {
	t.Parallel()
	pay := action(t, parse(t, exceptions), "pay")
	equal(t, pay.Adjustable(policy.Values{"sum": "5"}), nil)
	for to, want := range map[string]bool{"5": true, "99.5": true, "+6": true, "4.99": false, "100": false, "100.0": false, "": false, "1e1": false} {
		if _, got := pay.Adjustable(policy.Values{"sum": "100"}).Lower("100", to); got != want {
			t.Errorf("lowering 100 to %q gives %v", to, got)
		}
	}
}

func TestAnAbsenceIsReadAsPeopleTypeIt(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	for typed, want := range map[string]time.Duration{
		"3d": 3 * day, " 3 Days ": 3 * day, "1\u00a0day": day, "1h 30min": 90 * time.Minute, "": 0, "3": 0, "-1h": 0, "0d": 0, "2 months": 0, "tomorrow": 0,
	} {
		if got, ok := policy.ParseAbsence(typed); ok != (want > 0) || ok && got != want {
			t.Errorf("%q is read as %s, %v", typed, got, ok)
		}
	}
}
