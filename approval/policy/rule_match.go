package policy

import (
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy/pattern"
)

// Places lists what a rule's `where` can be. The gate has a resolver for each.
func Places() []string {
	return []string{"kubernetes", "docker", "terraform", "aws", "gcloud", "azure", "url", "database", "path", "machine", "remote"}
}

// oneOrList reads a list, or a single value as a list of one.
func oneOrList(r *reader, n *node, read func(*node) string) []string {
	if n != nil && n.shape == scalar {
		return []string{read(n)}
	}
	return nonEmptyList(r, n, read)
}

func (r *reader) commandPattern(n *node) string {
	text, _ := r.parsedPattern(n, pattern.Command)
	return text
}

func (r *reader) argumentPattern(n *node) string {
	text, _ := r.parsedPattern(n, pattern.Arguments)
	return text
}

// namePattern reads a pattern for the words of a tool's name.
func (r *reader) namePattern(n *node) string {
	text, p := r.parsedPattern(n, pattern.Arguments)
	if len(p.Flags)+len(p.Variables) > 0 || strings.ContainsAny(text, "_-") {
		r.fault(n, "`mcp` matches the words of a tool's name, so %s would match nothing; put spaces between them, or give a whole name to `tool`", quote(text))
	}
	return text
}

func (r *reader) parsedPattern(n *node, parse func(string) (pattern.Pattern, error)) (string, pattern.Pattern) {
	text := r.compared(n)
	p, err := parse(text)
	if text != "" && err != nil {
		r.fault(n, "%s cannot be %s: %s", quote(n.key), quote(text), withoutURL(err.Error()))
	}
	return text, p
}

func (r *reader) choice(n *node) string {
	text := r.compared(n)
	if err := pattern.Choice(text).Check(); text != "" && err != nil {
		r.fault(n, "%s", withoutURL(err.Error()))
	}
	return text
}

func (r *reader) sqlEffects(n *node) string {
	effects := []string{"drop", "delete-all", "delete-many", "update-all", "update-many", "edit", "access", "admin", "unknown"}
	text := r.choice(n)
	for one := range pattern.Choice(text).All() {
		if one != "" && !slices.ContainsFunc(effects, pattern.Choice(one).Matches) {
			r.unknown(n, "kind of statement", one, effects)
		}
	}
	return text
}

func (r *reader) usage(f fields) client.Usage {
	return client.Usage{
		Valued:   r.flagNames(f["valued"]),
		Switches: r.flagNames(f["switches"]),
		Style:    r.oneOf(f["style"], "style", client.Bundled, client.SingleDash),
		Unless:   oneOrList(r, f["unless"], r.argumentPattern),
		Where:    r.oneOf(f["where"], "place", Places()...),
	}
}

// flagNames reads "-n --namespace", or a list of such.
func (r *reader) flagNames(n *node) (names []string) {
	for _, text := range oneOrList(r, n, r.text) {
		for name := range strings.FieldsSeq(strings.ReplaceAll(text, "|", " ")) {
			if !strings.HasPrefix(name, "-") || strings.ContainsAny(name, ",=") {
				r.fault(n, "%s is not a flag; list flags with their dashes and with spaces between, as -n --namespace", quote(name))
			}
			names = append(names, name)
		}
	}
	return names
}

func (r *reader) inputFields(n *node) map[string]string {
	if n == nil {
		return nil
	}
	values := map[string]string{}
	for _, entry := range r.entries(n) {
		values[entry.key] = r.choice(entry)
	}
	return values
}

func (r *reader) examples(n *node) client.Examples {
	f := r.fields(n, "examples", "ask", "pass")
	return client.Examples{Ask: oneOrList(r, f["ask"], r.text), Pass: oneOrList(r, f["pass"], r.text)}
}
