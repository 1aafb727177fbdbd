package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy"
)

const (
	toolCallAction   = "agent-tool-call"
	productionAction = "agent-production-change"
	secondStep       = "second approver"
)

var (
	productionBranches = []string{"main", "master", "production", "release/*"}
	productionPacks    = []string{"databases", "clusters", "cloud", "releases", "tools"}
)

// productionActionText has places for its settings. Its wording needs a slot that the gate does not fill, so that the
// host words each card from what the gate found.
const productionActionText = `# What the packs under gate.packs ask for. The host words the card from what the gate found.
` + productionAction + `:
  slots:
    change: {type: string, max_length: 256, required: true}
    gate_findings: {type: text}
  wordings:
    en: ["An agent wants to {change}."]
%s  steps:
    - {name: developer, approvers: [requester]}
    - name: ` + secondStep + `
      approvers: [` + Team + `] # anyone in it but the requester
      when:
        # Left out, as mostly a developer's own: Docker's volumes, virtual machines, and MCP tools
        # that send a message or that only their server calls destructive.
        gate_findings:
          matches: ["*databases/*", "*cloud/*", "*releases/*", "*clusters/kubernetes-*", "*clusters/cluster-*",
            "*clusters/install*", "*clusters/uninstall*", "*clusters/infrastructure-*", "*clusters/ansible-*",
            "*tools/sql-*", "*tools/delete*", "*tools/merge*", "*tools/push*", "*tools/publish*", "*tools/pay*",
            "*tools/cancel*", "*tools/access*"]`

const pushStepText = `- name: ` + secondStep + `
  approvers: [` + Team + `] # anyone in it but the requester
  when:%s
    branch: {matches: %s}`

// ProtectProduction makes a production change need a member of [Team] after its requester. That is a push to the usual
// shared branches or to one of moreBranches, and what the packs for databases, clusters, clouds, releases and MCP tools
// find. It leaves alone whatever the author has already turned off or sent to other people.
func ProtectProduction(text []byte, moreBranches ...string) (Result, error) {
	return apply(text, func(d *draft) error {
		if d.root.find("actions", toolCallAction) == nil {
			return fmt.Errorf("it has no action %s, as the starter has: add a step to your own actions by hand", toolCallAction)
		}
		if team := d.editable([]string{"groups", Team}); d.err == nil && (team == nil || len(team.children) < 2) {
			return fmt.Errorf("a second approver needs two people in the group %s: add them with assent team add", Team)
		}
		branches := slices.Clone(productionBranches)
		for _, branch := range moreBranches {
			branches = append(branches, strings.TrimPrefix(branch, "refs/heads/")) // the gate sends the short name
		}
		if err := d.protectPushes(branches); err != nil {
			return err
		}
		d.protectPacks()
		return nil
	})
}

func (d *draft) protectPushes(branches []string) error {
	rules := d.before.Gate(nil).Rules
	i := slices.IndexFunc(rules, func(r client.Rule) bool { return r.Detect == "git-push" })
	if i < 0 || rules[i].Ask == "" {
		d.note("Pushes are left as they are: no rule in gate.rules asks about them.")
		return nil
	}
	rule := rules[i]
	open := openBranches(d.before, rule, branches)
	if len(open) == 0 {
		return nil
	}
	d.addPushStep(rule, open)
	d.changed("A push to %s now needs a second approver from %s.", strings.Join(open, ", "), Team)
	after, err := d.policy()
	if err != nil {
		return err
	}
	local := policy.Values{client.SlotFindings: "git/uncommitted-changes"}
	widened := rule.Ask == toolCallAction && needsAnother(after, rule.Ask, local) && !needsAnother(d.before, rule.Ask, local)
	if widened || len(openBranches(after, rule, open)) > 0 {
		return fmt.Errorf("a step of %s would not apply to exactly these pushes: add or mend its step %q by hand", rule.Ask, secondStep)
	}
	return nil
}

// openBranches returns the patterns of the branches to which someone can push with nobody else's approval.
func openBranches(p *policy.Policy, push client.Rule, branches []string) (open []string) {
	for _, branch := range branches {
		values := policy.Values{client.SlotFindings: client.PushBranch, "branch": branch, "force": "false"}
		maps.Copy(values, push.Slots)
		if !needsAnother(p, push.Ask, values) && !slices.Contains(open, branch) {
			open = append(open, branch)
		}
	}
	return open
}

func (d *draft) addPushStep(push client.Rule, branches []string) {
	path := []string{"actions", push.Ask, "steps"}
	steps := d.editable(path)
	if steps == nil {
		return
	}
	i := slices.IndexFunc(steps.children, func(step *node) bool { return step.find("name") != nil && step.find("name").text == secondStep })
	if i < 0 {
		test := ""
		if action := push.Slots["action"]; action != "" {
			test = "\n    action: {is: " + quoted(action) + "}"
		}
		d.add(fmt.Sprintf(pushStepText, test, flowList(branches)), path...)
		return
	}
	for _, branch := range branches {
		if patterns := d.root.find(path...).children[i].find("when", "branch", "matches"); patterns != nil && !patterns.shared {
			d.addTo(patterns, "- "+quoted(branch))
		}
	}
}

func (d *draft) protectPacks() {
	var routed []string
	for _, pack := range productionPacks {
		entry := d.editable([]string{"gate", "packs"}).find(pack)
		switch {
		case entry.find("ask") != nil && entry.find("ask").text == productionAction:
		case entry != nil && !slices.Contains([]string{"on", "true"}, strings.ToLower(entry.text)):
			d.note("The pack %s is left as the policy has it: %s", pack, entry)
		case needsAnother(d.before, toolCallAction, policy.Values{client.SlotFindings: pack + "/"}):
			d.note("The pack %s is left with %s, whose steps already ask someone else.", pack, toolCallAction)
		default:
			d.remove("gate", "packs", pack)
			d.add(pack+": {ask: "+productionAction+"}", "gate", "packs")
			routed = append(routed, pack)
		}
	}
	if len(routed) > 0 {
		d.changed("What these packs find now needs a second approver from %s: %s.", Team, strings.Join(routed, ", "))
		d.addProductionAction()
	}
	if d.root.find("actions", productionAction) != nil {
		d.allowProductionAction()
	}
}

// addProductionAction takes the times and channels that these calls have had so far.
func (d *draft) addProductionAction() {
	if d.root.find("actions", productionAction) != nil {
		return
	}
	var settings strings.Builder
	model := d.editable([]string{"actions", toolCallAction})
	for _, key := range []string{"ttl", "max_ttl", "use_within", "wrong_account", "channels", "passkey"} {
		if n := model.find(key); n != nil {
			fmt.Fprintf(&settings, "  %s\n", n)
		}
	}
	d.add(fmt.Sprintf(productionActionText, &settings), "actions")
	d.changed("Added the action %s, which those packs ask for.", productionAction)
}

// allowProductionAction covers each gate that may ask for tool calls, which would otherwise refuse these unasked.
func (d *draft) allowProductionAction() {
	allow := func(who string, actions []string, path ...string) {
		if slices.Contains(actions, toolCallAction) && !slices.Contains(actions, productionAction) {
			d.add("- "+productionAction, path...)
			d.changed("Let %s ask for %s.", who, productionAction)
		}
	}
	for _, c := range d.before.Clients() {
		allow("the client "+c.ID, c.Actions, "clients", c.ID, "actions")
	}
	if people := d.before.LoginPeople(); len(people) > 0 {
		c, _ := d.before.LoginClient(client.LoginPrefix, people[0])
		allow("logged-in machines", c.Actions, "login", "actions")
	}
}

// requesters lists those in whose name a gate can ask.
func requesters(p *policy.Policy) []string {
	people := p.LoginPeople()
	for _, c := range p.Clients() {
		if c.Owner != "" && slices.Contains(c.Actions, toolCallAction) && !slices.Contains(people, c.Owner) {
			people = append(people, c.Owner)
		}
	}
	return people
}

// needsAnother reports whether a request has a step that its requester cannot complete. Steps apply whoever asks, so
// one requester for whom the chain can be made is enough to tell.
func needsAnother(p *policy.Policy, action string, values policy.Values) bool {
	a, found := p.Action(action)
	if !found {
		return false
	}
	for _, person := range append(requesters(p), "") {
		if chain, err := p.Chain(a, values, person, nil); err == nil {
			return slices.ContainsFunc(chain, func(s policy.Step) bool {
				return !s.Anyone && (s.Quorum > 1 || !slices.Contains(s.Approvers, "requester"))
			})
		}
	}
	return false
}

// lacksApprover returns someone whose production changes would be refused for want of a second approver, or "".
func lacksApprover(p *policy.Policy) string {
	a, protected := p.Action(productionAction)
	if !protected {
		return ""
	}
	for _, person := range requesters(p) {
		if _, err := p.Chain(a, nil, person, nil); err != nil {
			return person
		}
	}
	return ""
}
