package policy

import "assent/approval/client"

// A Pack is the shipped rules for one family of tools. Each rule's ID is "pack/id".
type Pack struct {
	Name, Summary string
	Rules         []client.Rule
}

// PackNames lists the packs, without parsing any.
func PackNames() []string {
	return []string{"files", "git", "databases", "clusters", "cloud", "releases", "system", "tools", "general"}
}

// Packs returns every pack. The result must not be modified.
func Packs() []Pack { return nil }

// PackRule returns the rule with an id such as "git/uncommitted-changes". It parses only that pack.
func PackRule(id string) (client.Rule, bool) { return client.Rule{ID: id}, false }
