package makefile

import (
	"path"
	"slices"
	"strings"
)

// A parser reads the lines of one file, or of one $(eval ...).
type parser struct {
	*evaluator
	lines      []string
	open       []*rule // the rules that a recipe line belongs to
	overrides  bool    // the next recipe line replaces their earlier recipes
	conditions []conditional
}

// A conditional is the state of one ifeq, ifdef or similar block. If its outcome is unknown, every branch is read.
type conditional struct{ skipping, decided bool }

func (e *evaluator) include(file string) {
	text, ok := e.Load(file)
	// The values in an environment file are often secrets, which a card must not show.
	if base := path.Base(file); !ok || strings.HasPrefix(base, ".env") || strings.HasSuffix(base, ".env") {
		e.incomplete = e.incomplete || ok || !isKnown(file) || strings.ContainsAny(file, "*?")
		return
	}
	e.vars["MAKEFILE_LIST"] = variable{value: strings.TrimSpace(e.vars["MAKEFILE_LIST"].value + " " + file), simple: true}
	e.parse(text)
}

func (e *evaluator) parse(text string) {
	defer e.descend()()
	e.Spend(len(text) / 64)
	p := parser{evaluator: e, lines: logicalLines(text)}
	for len(p.lines) > 0 {
		p.line(p.next())
	}
}

func (p *parser) next() (line string) {
	line, p.lines = p.lines[0], p.lines[1:]
	return line
}

// logicalLines splits text at each line end that no backslash continues.
func logicalLines(text string) (lines []string) {
	start, end := 0, 0
	for line := range strings.Lines(text) {
		end += len(line)
		body := strings.TrimSuffix(line, "\n")
		if backslashes := len(body) - len(strings.TrimRight(body, `\`)); backslashes%2 == 0 || end == len(text) {
			lines = append(lines, strings.ReplaceAll(strings.TrimSuffix(text[start:end], "\n"), "\\\n\t", "\\\n"))
			start = end
		}
	}
	return lines
}

func (p *parser) skipping() bool {
	return slices.ContainsFunc(p.conditions, func(c conditional) bool { return c.skipping })
}

func (p *parser) line(raw string) {
	p.Spend(len(p.conditions) / 16)
	prefix := "\t"
	if custom := p.vars[".RECIPEPREFIX"].value; custom != "" {
		prefix = custom[:1]
	}
	if recipe, ok := strings.CutPrefix(raw, prefix); ok && p.open != nil {
		if !p.skipping() {
			p.addRecipe(recipe)
		}
		return
	}
	raw = strings.ReplaceAll(raw, "\\\n", " ")
	line := strings.TrimSpace(withoutComment(raw))
	keyword, rest := firstWord(line)
	if next, after := firstWord(rest); next == "define" && (keyword == "export" || keyword == "override") {
		keyword, rest = next, after
	}
	switch {
	case line == "", p.conditional(keyword, rest):
	case keyword == "define":
		p.define(rest)
	case p.skipping():
	case keyword == "include" || keyword == "-include" || keyword == "sinclude":
		p.open = nil
		for file := range strings.FieldsSeq(p.expand(rest)) {
			p.include(file)
		}
	case p.assignment(line, false):
		p.open = nil
	case keyword == "export":
		p.exports = append(p.exports, strings.Fields(p.expand(rest))...)
	default:
		p.rule(line, raw)
	}
}

func withoutComment(line string) string {
	if i := indexOutside(line, "#"); i >= 0 {
		line = line[:i]
	}
	return strings.ReplaceAll(line, `\#`, "#")
}

func firstWord(line string) (word, rest string) {
	if i := strings.IndexAny(line, " \t("); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// indexOutside finds the first of the given bytes that is neither escaped nor inside brackets.
func indexOutside(text, bytes string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case depth == 0 && strings.IndexByte(bytes, c) >= 0:
			return i
		case c == '\\' && i+1 < len(text) && strings.IndexByte("#:", text[i+1]) >= 0:
			i++
		case c == '(' || c == '{':
			depth++
		case (c == ')' || c == '}') && depth > 0:
			depth--
		}
	}
	return -1
}

func (p *parser) conditional(keyword, rest string) bool {
	last := len(p.conditions) - 1
	switch {
	case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, keyword):
		p.conditions = append(p.conditions, p.test(keyword, rest))
	case keyword == "else" && last >= 0 && p.conditions[last].decided:
		p.conditions[last].skipping = true
	case keyword == "else" && last >= 0:
		p.conditions[last] = p.test(firstWord(rest))
	case keyword == "endif" && last >= 0:
		p.conditions = p.conditions[:last]
	default:
		return false
	}
	return true
}

func (p *parser) test(keyword, text string) conditional {
	var a, b string
	switch {
	case keyword == "":
		return conditional{decided: true}
	case strings.HasSuffix(keyword, "def"):
		a = p.value(p.expand(text))
	case strings.HasPrefix(text, "("):
		sides := append(arguments(strings.TrimSuffix(text[1:], ")"), 2), "")
		a, b = p.expand(strings.TrimSpace(sides[0])), p.expand(strings.TrimSpace(sides[1]))
	default:
		a, b, _ = strings.Cut(text, " ")
		a, b = p.expand(strings.Trim(a, `"'`)), p.expand(strings.Trim(b, `"' `))
	}
	if !isKnown(a + b) {
		return conditional{}
	}
	isTrue := (a == b) == (keyword == "ifeq" || keyword == "ifndef")
	return conditional{skipping: !isTrue, decided: isTrue}
}

func (p *parser) define(header string) {
	var body []string
	for depth := 1; len(p.lines) > 0; {
		line := p.next()
		switch keyword, _ := firstWord(strings.TrimSpace(line)); keyword {
		case "define":
			depth++
		case "endef":
			depth--
		}
		if depth == 0 {
			break
		}
		body = append(body, line)
	}
	if !p.skipping() {
		p.set(p.expand(strings.TrimRight(header, " \t:+?=")), variable{value: strings.Join(body, "\n")})
	}
}

func (p *parser) rule(line, raw string) {
	p.open = nil
	colon := indexOutside(line, ":")
	if colon < 0 {
		p.expand(line) // for any $(eval ...)
		return
	}
	targets := p.names(strings.TrimSuffix(line[:colon], "&"))
	rest, double := strings.CutPrefix(line[colon+1:], ":")
	if i := indexOutside(rest, "=;"); i >= 0 && rest[i] == '=' {
		for _, target := range targets {
			r := p.ruleOf(target)
			r.assignments = append(r.assignments, rest)
		}
		return
	}
	semicolon := indexOutside(rest, ";")
	if semicolon >= 0 {
		rest = rest[:semicolon]
	}
	static := ""
	if i := indexOutside(rest, ":"); i >= 0 {
		static, rest = strings.TrimSpace(p.expand(rest[:i])), rest[i+1:]
	}
	p.declare(targets, p.names(strings.Replace(rest, "|", " ", 1)), static)
	p.overrides = !double
	if semicolon >= 0 {
		p.addRecipe(raw[indexOutside(raw, ";")+1:])
	}
}

// names expands a list of targets. A target that is only known at run time gets a name that matches no rule.
func (p *parser) names(text string) []string {
	names := strings.Fields(p.expand(text))
	for i, name := range names {
		names[i] = strings.ReplaceAll(strings.TrimPrefix(name, "./"), `\:`, ":")
	}
	return names
}

func (p *parser) declare(targets, prerequisites []string, static string) {
	p.open = []*rule{}
	for _, target := range targets {
		p.Spend(1 + len(prerequisites)/16)
		if strings.Contains(target, "%") {
			r := &rule{prerequisites: prerequisites}
			p.patterns, p.open = append(p.patterns, pattern{target, r}), append(p.open, r)
			continue
		}
		r := p.ruleOf(target)
		if stem, ok := match(static, target); ok {
			r.stem, r.prerequisites = stem, append(r.prerequisites, withStem(prerequisites, stem)...)
		} else {
			r.prerequisites = append(r.prerequisites, prerequisites...)
		}
		p.open = append(p.open, r)
		if p.defaultGoal == "" && (!strings.HasPrefix(target, ".") || strings.Contains(target, "/")) {
			p.defaultGoal = target
		}
	}
}

func (e *evaluator) ruleOf(target string) *rule {
	if e.rules[target] == nil {
		e.rules[target] = &rule{}
	}
	return e.rules[target]
}

func (p *parser) addRecipe(line string) {
	p.Spend(len(p.open) / 4)
	certain := !slices.Contains(p.conditions, conditional{})
	for _, r := range p.open {
		if p.overrides && certain {
			r.recipe = nil
		}
		r.recipe = append(r.recipe, line)
	}
	p.overrides = false
}
