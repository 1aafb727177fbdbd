package policy_test

import (
	"strings"
	"testing"

	"assent/approval/policy"
)

func imported(t *testing.T, settings string) (p *policy.Policy, left string) {
	t.Helper()
	text, notes, err := policy.Import([]byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, string(text)), strings.Join(notes, "\n")
}

func withClients(clients ...string) string {
	return `{"veriqa": {"OPENIDDICT": {"clients": [` + strings.Join(clients, ",") + `,]}}} // saved by hand`
}

func TestVeriqasSampleClientsAreCarriedOver(t *testing.T) {
	t.Parallel()
	p, left := imported(t, "\uFEFF"+read(t, "testdata/veriqa.json"))
	equal(t, len(p.Clients()), 3)
	equal(t, p.Clients()[2], policy.Client{
		ID: "sample-app", SecretEnv: "SAMPLE_APP_SECRET",
		Actions: []string{"approve-payment", "delete-project"}, IdentityTypes: []string{"telegram_user_id"},
	})
	contains(t, left, "Veriqa.Channels", "Clients[1].DisplayName")

	a := action(t, p, "approve-refund")
	v := check(t, a, map[string]string{"amount": "5 EUR", "order": "17", "reason": ""})
	equal(t, a.Questions(v, nil).In().String(), "Refund 5 EUR on order 17?")
	steps, _ := p.Chain(a, v, "", nil)
	equal(t, steps, []policy.Step{{Name: "approver", Approvers: []string{"anyone"}, Quorum: 1, Anyone: true}})
	contains(t, refused(t, a, map[string]string{"amount": strings.Repeat("9", 33)}).Detail, "at most 32", `"order" needs`)
}

func TestImportedTextStaysText(t *testing.T) {
	t.Parallel()
	p, _ := imported(t, withClients(`{"clientid": "1: [x]", "messagetemplates": {"go": {
		"contract": {"slots": [{"name": "n", "type": "Enum", "values": ["null", "a, b", "#\"'\\"], "required": "True"},
			{"name": "x", "type": "entity_ref"}, {"name": "y", "type": "number", "min": -0.10, "max": null}]},
		"templates": ["a: \"b\" \\ #c\n- ✅\u200d {n}"]}}}`))
	equal(t, p.Clients()[0].ID, "1: [x]")
	equal(t, p.Clients()[0].SecretEnv, "CLIENT_1_X_SECRET")
	a := action(t, p, "go")
	for _, value := range []string{"null", "a, b", `#"'\`} {
		v := check(t, a, map[string]string{"n": value, "x": "id", "y": "-0.1"})
		equal(t, a.Questions(v, nil).In().String(), "a: \"b\" \\ #c\n- ✅\u200d "+value)
	}
}

func TestWhatIsNotImportedIsReported(t *testing.T) {
	t.Parallel()
	p, left := imported(t, withClients(
		`{"ClientId": "a-b", "ClientSecret": "s3cr3t",
			"IdentityMatchComparableTypes": [{"Name": "mail", "ClaimName": "email"}],
			"MessageTemplates": {
				"go": {"Contract": {"Slots": [{"Name": "app", "Source": "ServerSystem"}]}, "Templates": ["{app} asks"]},
				"same": {"Templates": ["Sure?"]},
				"odd": {"Contract": {"Slots": [{"Name": "x", "Type": "money"}]}, "Templates": ["Sure?"]}}}`,
		`{"ClientId": "a_b", "MessageTemplates": {"GO": {"Templates": ["Other words"]}, "Same": {"Templates": ["Sure?"]}}}`,
		`{"ClientId": "website", "AllowClientCredentials": false, "MessageTemplates": {"same": {"Templates": ["Sure?"]}}}`,
	))
	equal(t, p.Clients(), []policy.Client{
		{ID: "a-b", SecretEnv: "A_B_SECRET", Actions: []string{"go", "same"}, IdentityTypes: []string{}},
		{ID: "a_b", SecretEnv: "A_B_2_SECRET", Actions: []string{"same"}, IdentityTypes: []string{"channel_user_id"}},
	})
	contains(t, left, "ClientSecret", `"mail"`, `fills "app"`, `"Approve go?" was added`, `type "money"`, "differently", `"website"`)
	equal(t, strings.Contains(left, "s3cr3t"), false)
}

func TestImportRefusesWhatItCannotRead(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"{\n\"Veriqa\": ?":             "line 2",
		"{}":                           "no client",
		`{"Veriqa": {}, "veriqa": {}}`: "set twice",
		"\xff\xfe{\x00}\x00":           "UTF-8",
		strings.Repeat("[", 50) + "1" + strings.Repeat("]", 50): "nested",
	} {
		_, _, err := policy.Import([]byte(settings))
		contains(t, err, want)
	}
}
