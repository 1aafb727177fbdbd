package justfile

import (
	"path"
	"runtime"
	"slices"
	"strings"
)

// A module is a justfile with its imports.
type module struct {
	file, dir   string
	recipes     map[string]*recipe
	first       *recipe
	expressions map[string][]string // the tokens of each variable
	values      map[string]string   // the variables that are evaluated or overridden
	exports     []string
	settings    map[string]string
	aliases     map[string]string
	modules     map[string]string // the file of each
	imported    map[string]bool
}

type recipe struct {
	name          string
	attributes    map[string][]string
	parameters    []parameter
	before, after []dependency
	body          []string
}

type parameter struct {
	name               string
	fallback           []string
	variadic, exported bool
}

type dependency struct {
	name string
	args []string
}

func (r *runner) module(file, dir string) *module {
	m := &module{
		file: file, dir: dir, recipes: map[string]*recipe{}, expressions: map[string][]string{}, values: map[string]string{},
		settings: map[string]string{}, aliases: map[string]string{}, modules: map[string]string{}, imported: map[string]bool{},
	}
	r.parse(m, file)
	return m
}

func (r *runner) parse(m *module, file string) {
	if m.imported[file] {
		return
	}
	defer r.descend()()
	m.imported[file] = true
	text, _ := r.Load(file)
	r.Spend(1 + len(text)/64)
	attributes := map[string][]string{}
	for text != "" {
		var t []string
		switch t, text = tokens(text); {
		case len(t) == 0:
			continue
		case t[0] == "[":
			addAttributes(attributes, t[1:])
			continue
		case !r.statement(m, path.Dir(file), t):
			rec := header(t)
			rec.attributes = attributes
			rec.body, text = body(text)
			m.add(rec, file == m.file)
		}
		attributes = map[string][]string{}
	}
}

// statement applies a line that is not a recipe.
func (r *runner) statement(m *module, dir string, t []string) bool {
	t = slices.DeleteFunc(slices.Clone(t), func(token string) bool { return token == "?" })
	assigns, last := slices.Index(t, ":="), unquote(t[len(t)-1])
	switch {
	case slices.Contains(t[:max(assigns, 0)], ":"), assigns < 0 && slices.Contains(t, ":"):
		return false
	case assigns == 1:
		m.expressions[t[0]] = t[2:]
	case assigns == 2 && t[0] == "export":
		m.expressions[t[1]], m.exports = t[3:], append(m.exports, t[1])
	case assigns == 2 && t[0] == "alias":
		m.aliases[t[1]] = last
	case assigns == 2 && t[0] == "set":
		m.settings[t[1]] = last
	case len(t) == 2 && t[0] == "set":
		m.settings[t[1]] = "true"
	case len(t) == 2 && t[0] == "import":
		r.parse(m, path.Join(dir, last))
	case len(t) > 1 && t[0] == "mod":
		for _, suffix := range []string{"", ".just", "/mod.just", "/justfile", "/Justfile", "/.justfile"} {
			if _, ok := r.Load(path.Join(dir, last+suffix)); ok && m.modules[t[1]] == "" {
				m.modules[t[1]] = path.Join(dir, last+suffix)
			}
		}
	}
	return true
}

// add keeps a recipe, unless it is for another operating system.
func (m *module) add(rec *recipe, inMainFile bool) {
	limited, fits := false, false
	for attribute, systems := range map[string]string{"linux": "linux", "macos": "darwin", "windows": "windows", "unix": "linux darwin freebsd openbsd"} {
		if _, ok := rec.attributes[attribute]; ok {
			limited, fits = true, fits || strings.Contains(systems, runtime.GOOS)
		}
	}
	if limited && !fits || !inMainFile && m.recipes[rec.name] != nil {
		return
	}
	m.recipes[rec.name] = rec
	if _, isDefault := rec.attributes["default"]; isDefault || m.first == nil && inMainFile {
		m.first = rec
	}
}

func addAttributes(attributes map[string][]string, t []string) {
	name := ""
	for _, token := range t {
		if isString(token) {
			attributes[name] = append(attributes[name], unquote(token))
		} else if isNameByte(token[0]) {
			name, attributes[token] = token, nil
		}
	}
}

// header reads `name parameters: dependencies && later`.
func header(t []string) *recipe {
	if t[0] == "@" {
		t = t[1:]
	}
	rec := &recipe{name: take(&t)}
	var p parameter
	for len(t) > 0 && t[0] != ":" {
		switch token := take(&t); token {
		case "*", "+":
			p.variadic = true
		case "$":
			p.exported = true
		default:
			if p.name = token; skip(&t, "=") {
				p.fallback = group(&t)
			}
			rec.parameters, p = append(rec.parameters, p), parameter{}
		}
	}
	list := &rec.before
	for skip(&t, ":"); len(t) > 0; {
		switch {
		case skip(&t, "&&"):
			list = &rec.after
		case t[0] != "(":
			*list = append(*list, dependency{name: take(&t)})
		default:
			if g := group(&t); len(g) > 2 {
				*list = append(*list, dependency{g[1], g[2 : len(g)-1]})
			}
		}
	}
	return rec
}

// body takes the indented lines at the start of text.
func body(text string) (lines []string, rest string) {
	indent := ""
	for text != "" && strings.IndexByte(" \t\n", text[0]) >= 0 {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if len(lines) == 0 {
			indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		if strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimPrefix(line, indent))
		}
	}
	return lines, text
}
