package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const importHeader = `# Imported from veriqa.json. Each action can be approved by anyone who holds its link. To ask named
# people instead, list them under ` + "`people`" + ` and put them in the place of ` + "`anyone`" + `.
`

// Import turns Veriqa's settings into a policy that Parse accepts. Each action gets one step for
// anyone, and each client a secret_env. left says what was not carried over, one thing to a line,
// and never repeats a secret.
func Import(veriqaJSON []byte) (policyYAML []byte, left []string, err error) {
	root, err := readSettings(veriqaJSON)
	if err != nil {
		return nil, nil, err
	}
	var im importer
	for _, client := range root.take("Veriqa").take("OpenIddict").take("Clients").takeAll() {
		im.client(client)
	}
	if len(im.clients.values) == 0 {
		const none = "Veriqa.OpenIddict.Clients has no client with MessageTemplates to import; check that this is the host's veriqa.json"
		return nil, nil, errors.New(strings.Join(append(im.left, none), "\n"))
	}
	for _, path := range root.untaken() {
		im.left = append(im.left, fmt.Sprintf("%q: has no counterpart in a policy", path))
	}
	policyYAML = fmt.Appendf(nil, "%s\nclients:\n%s\nactions:\n%s",
		importHeader, strings.Join(im.clients.values, ""), strings.Join(im.actions.values, "\n"))
	if _, err := Parse(policyYAML); err != nil {
		return nil, nil, fmt.Errorf("these settings do not make a valid policy: %w", err)
	}
	return policyYAML, im.left, nil
}

// An importer gathers the YAML of each client and action.
type importer struct {
	clients   index[string]
	actions   index[string] // by lower-case name
	variables []string
	left      []string
}

func (im *importer) note(s *veriqaSetting, format string, args ...any) {
	im.left = append(im.left, fmt.Sprintf("%q: ", s.path)+fmt.Sprintf(format, args...))
}

func (im *importer) leaveOut(s *veriqaSetting, format string, args ...any) {
	im.note(s, "left out, as "+format, args...)
	s.drop()
}

func (im *importer) client(s *veriqaSetting) {
	id := s.take("ClientId").text
	switch {
	case blank(id) || im.clients.has(id):
		im.leaveOut(s, "it has no ClientId of its own")
		return
	case strings.EqualFold(s.take("AllowClientCredentials").text, "false"):
		im.leaveOut(s, "client %s may not call the confirmation API", quote(id))
		return
	}
	var actions []string
	for _, template := range s.take("MessageTemplates").takeAll() {
		if im.action(template) {
			actions = append(actions, template.key)
		}
	}
	if len(actions) == 0 {
		im.leaveOut(s, "client %s has no action", quote(id))
		return
	}
	text := fmt.Sprintf("  %s:\n    secret_env: %s\n    actions: %s\n", yamlText(id), im.variable(id), yamlList(actions))
	if types := s.take("IdentityMatchComparableTypes").takeAll(); len(types) > 0 {
		text += fmt.Sprintf("    identity_types: %s\n", yamlList(im.identityTypes(types)))
	}
	im.clients.add(id, text)
}

// variable names the environment variable of a client's secret. No two clients share one.
func (im *importer) variable(id string) string {
	name := strings.ToUpper(strings.Join(strings.FieldsFunc(id, outsideVariable), "_"))
	if name == "" || digits(name[:1]) {
		name = "CLIENT_" + name
	}
	for stem, n := name, 2; slices.Contains(im.variables, name); n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	im.variables = append(im.variables, name)
	return name + "_SECRET"
}

func (im *importer) identityTypes(types []*veriqaSetting) []string {
	var names []string
	for _, t := range types {
		name := t.take("Name").text
		if t.take("ClaimName").text != defaultIdentityType {
			im.leaveOut(t, "%s is not the account's id in its channel, the only identity that can be matched", quote(name))
			continue
		}
		if rule := t.take("Normalization"); rule.text != "" && !strings.EqualFold(rule.text, "Exact") {
			im.note(rule, "ids are compared exactly")
		}
		names = append(names, name)
	}
	return names
}

// action imports an action, and reports whether the client may use it. A policy shares actions between clients, so one
// that differs from an earlier client's is left out.
func (im *importer) action(s *veriqaSetting) bool {
	name := strings.ToLower(s.key)
	text := im.actionText(s)
	if _, err := Parse([]byte("actions:\n" + text)); err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		_, problem, _ := strings.Cut(first, ": ")
		im.leaveOut(s, "%s", problem)
		return false
	}
	earlier, shared := im.actions.get(name)
	if !shared {
		im.actions.add(name, text)
	} else if earlier[strings.IndexByte(earlier, '\n'):] != text[strings.IndexByte(text, '\n'):] {
		im.leaveOut(s, "an earlier client declares this action differently; merge the two, or rename one")
		return false
	}
	return true
}

func (im *importer) actionText(s *veriqaSetting) string {
	var b strings.Builder
	fmt.Fprintf(&b, "  %s:\n    slots:\n", yamlText(s.key))
	required := map[string]bool{} // has every slot that the caller fills
	for _, slot := range s.take("Contract").take("Slots").takeAll() {
		name := slot.take("Name").text
		if strings.HasPrefix(strings.ToLower(slot.take("Source").text), "server") {
			im.leaveOut(slot, "Veriqa's server fills %s, and here only the caller gives values", quote(name))
			continue
		}
		required[name] = strings.EqualFold(slot.take("Required").text, "true")
		fmt.Fprintf(&b, "      %s: {%s}\n", yamlText(name), slotText(slot))
	}
	b.WriteString("    wordings:\n      en:\n")
	for _, text := range im.wordings(s, required) {
		fmt.Fprintf(&b, "        - %q\n", text)
	}
	b.WriteString("    steps:\n      - {name: approver, approvers: [anyone]}\n")
	return b.String()
}

func slotText(s *veriqaSetting) string {
	kind := cmp.Or(strings.ToLower(s.take("Type").text), typeString)
	if kind == "entity_ref" {
		kind = typeString
	}
	parts := []string{"type: " + yamlText(kind)}
	carry := func(from, to string) {
		if text := s.take(from).text; text != "" {
			parts = append(parts, to+": "+yamlText(text))
		}
	}
	switch kind {
	case typeString:
		carry("MaxLength", "max_length")
	case typeNumber:
		carry("Min", "min")
		carry("Max", "max")
	case typeEnum:
		var values []string
		for _, value := range s.take("Values").takeAll() {
			values = append(values, value.text)
		}
		parts = append(parts, "values: "+yamlList(values))
	}
	carry("Required", "required")
	return strings.Join(parts, ", ")
}

// wordings keeps the templates that the caller's slots can fill, and makes sure that the last
// always fits.
func (im *importer) wordings(action *veriqaSetting, required map[string]bool) []string {
	undeclared := func(name string) bool { _, found := required[name]; return !found }
	var texts []string
	alwaysFits := false
	for _, template := range action.take("Templates").takeAll() {
		w, err := parseWording(template.text)
		if err != nil || blank(template.text) || slices.ContainsFunc(w.slots(), undeclared) {
			im.leaveOut(template, "it is not plain text with the caller's slots in braces")
			continue
		}
		texts = append(texts, template.text)
		alwaysFits = !slices.ContainsFunc(w.slots(), func(name string) bool { return !required[name] })
	}
	if !alwaysFits {
		texts = append(texts, "Approve "+action.key+"?")
		im.note(action, "no last template fits every request, so the wording %q was added", texts[len(texts)-1])
	}
	return texts
}

func yamlList(items []string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = yamlText(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
