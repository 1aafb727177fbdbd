package policy

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"assent/approval/client"
	"assent/approval/policy/pattern"
)

// A Pack is the shipped rules for one family of tools. Each rule's ID is "pack/id".
type Pack struct {
	Name, Summary string
	// Unless has the exceptions to all its rules.
	Unless   []string
	Programs []Program
	Rules    []client.Rule
}

// A Program is what all of a pack's rules know of the programs with these names.
type Program struct {
	Names pattern.Choice
	client.Usage
}

// UsageOf adds what the pack knows of a program to what one of its rules says.
func (p Pack) UsageOf(program string, u client.Usage) client.Usage {
	u.Unless = slices.Concat(u.Unless, p.Unless)
	for _, known := range p.Programs {
		if known.Names.Matches(program) {
			u = client.Usage{
				Valued: slices.Concat(u.Valued, known.Valued), Switches: slices.Concat(u.Switches, known.Switches),
				Unless: slices.Concat(u.Unless, known.Unless), Style: cmp.Or(u.Style, known.Style), Where: cmp.Or(u.Where, known.Where),
			}
		}
	}
	return u
}

// Packs returns every pack. The result must not be modified.
func Packs() []Pack { return allPacks() }

var allPacks = sync.OnceValue(func() (packs []Pack) {
	for _, name := range PackNames() {
		packs = append(packs, mustParsePack(name, packText(name)))
	}
	return packs
})

// PackRule returns the rule with an id such as "git/uncommitted-changes", less its examples. It
// parses only that rule.
func PackRule(id string) (client.Rule, bool) {
	pack, name, _ := strings.Cut(id, "/")
	index := IndexOf(pack)
	for found, text := range index.entries() {
		if found == name {
			return (&PackEntry{index: index, text: text}).Rule(), true
		}
	}
	return client.Rule{ID: id}, false
}

// lossKinds lists the rules that the gate applies by looking at the disk and at git.
func lossKinds() (ids []string) {
	for _, pack := range []string{"files", "git"} {
		for id, text := range IndexOf(pack).entries() {
			if !strings.Contains(text, "\n    match:") {
				ids = append(ids, pack+"/"+id)
			}
		}
	}
	return ids
}

// mustParsePack is for embedded text, which the tests have parsed.
func mustParsePack(name, text string) Pack {
	pack := Pack{Name: name}
	r := &reader{limits: rulesLimits}
	f := r.fields(r.document([]byte(text)), "pack", "summary", "unless", "programs", "rules")
	pack.Summary, pack.Unless = r.line(f["summary"]), oneOrList(r, f["unless"], r.argumentPattern)
	for _, entry := range r.entries(f["programs"]) {
		pack.Programs = append(pack.Programs, Program{pattern.Choice(entry.key), r.usage(r.fields(entry, "program", usageKeys...))})
	}
	pack.Rules = listOf(r, f["rules"], func(n *node) client.Rule { return r.packRule(name, n) })
	if err := r.err(); err != nil {
		panic(fmt.Sprintf("the pack %s has a fault:\n%v", name, err))
	}
	return pack
}

// packRule reads a rule with no decision, since the policy says whom a pack asks. One with no way to
// match is a kind of loss, which the gate detects under the rule's own id.
func (r *reader) packRule(pack string, n *node) client.Rule {
	f := r.ruleFields(n, "consequence!")
	rule := r.ruleBody(f)
	rule.ID, rule.Detect, rule.Slots = pack+"/"+rule.ID, r.line(f["detect"]), r.ruleSlots(f["slots"], "")
	if len(f.present(slices.Clone(matchKeys)...)) == 0 {
		rule.Detect = rule.ID
	} else {
		r.checkMatch(n, f, rule)
	}
	return rule
}

// Each pack is a string of its own, since reading from an [embed.FS] would copy it at every hook call.
var (
	//go:embed packs/files.yaml
	filesPack string
	//go:embed packs/git.yaml
	gitPack string
	//go:embed packs/databases.yaml
	databasesPack string
	//go:embed packs/clusters.yaml
	clustersPack string
	//go:embed packs/cloud.yaml
	cloudPack string
	//go:embed packs/releases.yaml
	releasesPack string
	//go:embed packs/system.yaml
	systemPack string
	//go:embed packs/tools.yaml
	toolsPack string
	//go:embed packs/general.yaml
	generalPack string
)

var packFiles = [...]struct {
	name string
	text *string
}{
	{"files", &filesPack}, {"git", &gitPack}, {"databases", &databasesPack}, {"clusters", &clustersPack}, {"cloud", &cloudPack},
	{"releases", &releasesPack}, {"system", &systemPack}, {"tools", &toolsPack}, {"general", &generalPack},
}

// PackNames lists the packs, without parsing any.
func PackNames() []string {
	names := make([]string, len(packFiles))
	for i, file := range packFiles {
		names[i] = file.name
	}
	return names
}

// packText returns a pack's YAML, or "" if there is no such pack.
func packText(name string) string {
	for _, file := range packFiles {
		if file.name == name {
			return *file.text
		}
	}
	return ""
}
