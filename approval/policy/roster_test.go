package policy_test

import (
	"strings"
	"testing"

	"assent/approval/policy"
)

func TestPeopleAreReadFromARefusedPolicy(t *testing.T) {
	t.Parallel()
	const people = "people:\n  dev: {telegram: 1}\n  lead:\n"
	for _, text := range []string{
		people + "groups: {team: [dev, gone]}",
		people + "groups: {team: [dev, *gone]}",
		people + "groups: {a: [dev], a: [lead]}",
		people + "auditor: [dev]",
		"\uFEFF" + strings.ReplaceAll(people+"auditors: [gone]\n", "\n", "\r\n"),
		"people: {dev: {telegam: 1}, lead: {language: '?'}}",
		"clients: &all {dev: {}}\npeople: {dev: {}, lead: {}, <<: *all}",
	} {
		if _, err := policy.Parse([]byte(text)); err == nil {
			t.Errorf("%q is not refused", text)
		}
		if ids, ok := policy.PeopleIn([]byte(text)); !ok || strings.Join(ids, " ") != "dev lead" {
			t.Errorf("%q gives %q, %v", text, ids, ok)
		}
	}
}

func TestATypoIsNotTakenForADeletion(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"",
		"[people]",
		"groups: {}",
		"people:",
		"people: {}",
		"people: [dev, lead]",
		"people: {dev: {}, lead: {}",
		"people:\n  dev: {}\n\tlead: {}",
		"people:\n  dev: {}\nlead: {}",
		"people:\n  dev: {}\nlead:",
		"people:\n  dev:\n    lead: {}",
		"people:\n  dev:\n    lead",
		"people:\n  dev:\n    name: Dev\n    lead:\n",
		"people:\n  dev:\n  telegram: 1",
		"people: {dev lead}",
		"people: {dev: {}, <<: *others}",
		"people: {dev: {}, dev: {}}",
		"people: {dev: {}}\npeople: {lead: {}}",
		"people: {dev: {}}\npeple: {lead: {}}",
		"people: {dev: {}}\n---\npeople: {lead: {}}",
		"groups: &p {dev: {}, <<: *others}\npeople: *p",
	} {
		if ids, ok := policy.PeopleIn([]byte(text)); ok || ids != nil {
			t.Errorf("%q gives %q, %v", text, ids, ok)
		}
	}
}
