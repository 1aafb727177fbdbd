package edit

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	lineEnd      = regexp.MustCompile(`\r\n|\n|\r`)
	doubleQuoted = regexp.MustCompile(`(?s)"(\\.|[^"\\])*"`)
	plainWords   = regexp.MustCompile(`^\pL[\pL\pN_.@-]*( [\pL\pN]+)*$`)
	commaAfter   = regexp.MustCompile(`^\s*,[ \t]*`)
	commaBefore  = regexp.MustCompile(`,[ \t]*$`)
)

// quoted writes text so that it is read back unchanged, wherever it stands.
func quoted(text string) string {
	if plainWords.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func flowList(values []string) string {
	items := make([]string, len(values))
	for i, value := range values {
		items[i] = quoted(value)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// A document is YAML that is changed by inserting and deleting bytes, so that all the others stay as they are.
// After the first change that fails, err is set and no other is made.
type document struct {
	text string
	root *node
	err  error
}

// add appends an entry ("key: value") or an item ("- value") to what is at path. It may have several lines. Keys of
// the path that are missing are added with it.
func (d *document) add(addition string, path ...string) {
	last := len(path) - 1
	parent := d.editable(path)
	switch {
	case d.err != nil:
	case parent == nil:
		d.add(quoted(path[last])+":\n"+indented(addition, "  "), path[:last]...)
	default:
		d.addTo(parent, addition)
	}
}

func (d *document) addTo(parent *node, addition string) {
	added, err := parse(addition)
	if d.err = cmp.Or(d.err, err); d.err != nil {
		return
	}
	child, at := added.children[0], parent.tail
	switch {
	case parent.flow && len(parent.children) == 0:
		addition = child.String()
	case parent.flow && d.text[at-1] == ',':
		addition = " " + child.String() + ","
	case parent.flow:
		addition = ", " + child.String()
	default:
		indent := d.indentAt(parent.start) + "  "
		if len(parent.children) > 0 {
			indent = d.indentAt(parent.children[0].start)
		}
		if parent == d.root || len(parent.children) > 1 && d.blankLineBefore(parent.children[1]) {
			addition = "\n" + addition
		}
		at = d.endOfLine(parent.end)
		addition = strings.ReplaceAll("\n"+indented(addition, indent), "\n", cmp.Or(lineEnd.FindString(d.text), "\n"))
	}
	parent.shape, parent.children = added.shape, append(parent.children, child)
	d.replace(span{at, at}, addition, parent)
}

// remove deletes the entry or the item at path, with any comment on its own lines. It reports whether there was one.
func (d *document) remove(path ...string) bool {
	gone := d.root.find(path...)
	if gone == nil {
		return false
	}
	parent := d.editable(path[:len(path)-1])
	if d.err != nil {
		return false
	}
	cut := gone.span
	if parent.flow {
		if comma := commaAfter.FindString(d.text[cut.end:]); comma != "" {
			cut.end += len(comma)
		} else {
			cut.start -= len(commaBefore.FindString(d.text[:cut.start]))
		}
	}
	if line := (span{d.startOfLine(cut.start), d.endOfLine(cut.end)}); !parent.flow || strings.TrimSpace(d.text[line.start:cut.start]+d.text[cut.end:line.end]) == "" {
		cut = span{len(strings.TrimSuffix(strings.TrimSuffix(d.text[:line.start], "\n"), "\r")), line.end}
	}
	parent.children = slices.DeleteFunc(parent.children, func(child *node) bool { return child == gone })
	d.replace(cut, "", parent)
	return true
}

// editable returns what is at path, or nil. It fails if changing that could change another part of the file.
func (d *document) editable(path []string) *node {
	for i := range len(path) + 1 {
		if n := d.root.find(path[:i]...); n != nil && n.shared {
			d.refuse(n, "uses a YAML anchor, alias or `<<`")
		}
	}
	return d.root.find(path...)
}

// replace changes the text, if it then says exactly what the tree says. The caller has changed the tree at parent.
func (d *document) replace(old span, with string, parent *node) {
	text := d.text[:old.start] + with + d.text[old.end:]
	root, err := parse(text)
	if err != nil || root.String() != d.root.String() {
		d.refuse(parent, "is written in a way that cannot be edited safely")
		return
	}
	d.text, d.root = text, root
}

func (d *document) refuse(n *node, why string) {
	d.err = cmp.Or(d.err, fmt.Errorf("`%s` %s: write it out plainly, or make this change by hand", cmp.Or(n.key, "the policy"), why))
}

func (d *document) lineOf(n *node) int {
	return len(lineEnd.FindAllStringIndex(d.text[:n.start], -1)) + 1
}

func (d *document) startOfLine(at int) int { return strings.LastIndexAny(d.text[:at], "\r\n") + 1 }

func (d *document) endOfLine(at int) int { return at + strings.IndexAny(d.text[at:]+"\n", "\r\n") }

func (d *document) indentAt(at int) string {
	return strings.Repeat(" ", len(strings.TrimPrefix(d.text[d.startOfLine(at):at], "\uFEFF")))
}

func (d *document) blankLineBefore(n *node) bool {
	before := d.text[:n.start]
	return len(lineEnd.FindAllString(before[len(strings.TrimRight(before, " \t\r\n")):], 2)) == 2
}

func indented(text, indent string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = indent + line
		}
	}
	return strings.Join(lines, "\n")
}
