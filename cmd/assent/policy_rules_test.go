package main

import (
	"os"
	"strings"
	"testing"
)

func TestGuideToARuleOfYourOwn(t *testing.T) {
	r := follow(newMachine(t), "own-rule.md")
	r.next("").exits(0, "pass")
	r.write(".assent.yaml", r.policy)
	r.next("").exits(0, ".assent.yaml is valid")
	r.next("").exits(0, "rule refund in", "rule refund-tool in", "it would: refund an order")

	r.write(".assent.yaml", strings.Replace(r.policy, "refund|cancel", "refund", 1))
	r.assent("policy", "check", ".assent.yaml").exits(2, `orders cancel 17" passes`)
}

func TestTheExampleInTheReferenceOfRulesIsValid(t *testing.T) {
	m := newMachine(t)
	page, err := os.ReadFile("../../docs/reference/rules.md")
	m.must(err)
	example := codeBlock.FindStringSubmatch(strings.ReplaceAll(string(page), "\r\n", "\n"))[2]
	m.assent("policy", "check", m.write("rules.yaml", example)).exits(0, "is valid")
}

func TestPolicyCheckFailsForARuleThatNeverApplies(t *testing.T) {
	m := newMachine(t)
	starter := m.assent("policy", "starter").exits(0).stdout.String()
	m.assent("policy", "check", m.write("starter.yaml", starter)).exits(0, "is valid")
	late := strings.Replace(starter, "\n  budget:", "\n    - {id: forced, command: [git, push, --force], deny: No.}\n  budget:", 1)
	m.assent("policy", "check", m.write("late.yaml", late)).exits(2, `rule "forced" never applies, since rule "git-push" comes first`)
	m.assent("policy", "explain", "--policy", "late.yaml").exits(0)
}
