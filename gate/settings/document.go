// Package settings edits other programs' settings files. It changes only the bytes that an edit
// concerns, so a user's comments, layout and line ends survive, and an edit can be undone exactly.
package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// ByteOrderMark is what some Windows editors put at the start of a file.
const ByteOrderMark = "\uFEFF"

const whitespace = " \t\r\n"

// A Document is a JSON file, perhaps with comments. Its values are addressed by JSON pointers.
type Document struct {
	// Path is set by Load.
	Path string
	// Err is the first error. Once it is set, every value reads as absent and edits do nothing.
	Err error

	mark, text string
	root       hujson.Value
	// newline and indent are the file's own.
	newline, indent string
}

// Load reads a document. A file that does not exist is an empty one.
func Load(path string) *Document {
	content, err := ReadFile(path)
	d := Parse(content)
	d.Path, d.Err = path, cmp.Or(err, d.Err)
	return d
}

// Parse treats blank content as an empty object.
func Parse(content []byte) *Document {
	text, marked := strings.CutPrefix(string(content), ByteOrderMark)
	d := &Document{text: text, newline: NewlineOf(text), indent: "  "}
	if marked {
		d.mark = ByteOrderMark
	}
	if strings.Trim(text, whitespace) == "" {
		d.text = "{}" + d.newline
	}
	if !utf8.ValidString(text) {
		d.Err = errors.New("it is not UTF-8: save it as UTF-8")
		return d
	}
	d.parse()
	if top := entries(d.at("", '{')); len(top) > 0 && d.margin(top[0].start) != "" {
		d.indent = d.margin(top[0].start)
	}
	return d
}

// NewlineOf returns the line ending that a text uses.
func NewlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (d *Document) parse() {
	if d.root, d.Err = hujson.Parse([]byte(d.text)); d.Err != nil {
		d.Err = fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(d.Err.Error(), "hujson: "))
	}
}

func (d *Document) splice(from, to int, text string) { d.text = d.text[:from] + text + d.text[to:] }

// A member is an object's field or an array's element.
type member struct {
	name  string
	start int
	value *hujson.Value
}

// comma returns the offset of the comma after e, if it has one.
func (e member) comma() int { return e.value.EndOffset + len(e.value.AfterExtra) }

func entries(v *hujson.Value) (list []member) {
	if v == nil {
		return nil
	}
	switch container := v.Value.(type) {
	case *hujson.Object:
		for i, m := range container.Members {
			list = append(list, member{m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset, &container.Members[i].Value})
		}
	case *hujson.Array:
		for i, e := range container.Elements {
			list = append(list, member{fmt.Sprint(i), e.StartOffset, &container.Elements[i]})
		}
	}
	return list
}

func cutPointer(pointer string) (parent, name string) {
	i := strings.LastIndex(pointer, "/")
	return pointer[:i], pointer[i+1:]
}

// find returns nil for a value that is absent. A repeated key on the way is an error: an agent would
// obey the last, and the user may mean both.
func (d *Document) find(pointer string) (found *hujson.Value) {
	if d.Err != nil {
		return nil
	}
	if pointer == "" {
		return &d.root
	}
	parent, name := cutPointer(pointer)
	for _, e := range entries(d.find(parent)) {
		if e.name != name {
			continue
		}
		if found != nil {
			d.Err = fmt.Errorf("the key %q appears twice: merge the two", name)
			return nil
		}
		found = e.value
	}
	return found
}

// at is find for an object or an array.
func (d *Document) at(pointer string, kind hujson.Kind) *hujson.Value {
	v := d.find(pointer)
	if v == nil || v.Value.Kind() == kind {
		return v
	}
	want := "an object"
	if kind == '[' {
		want = "a list"
	}
	d.Err = fmt.Errorf("%s must be %s", strings.ReplaceAll("its top level"+pointer, "its top level/", ""), want)
	return nil
}

// Has reports whether there is a value at pointer.
func (d *Document) Has(pointer string) bool { return d.find(pointer) != nil }

// Keys lists the names in an object.
func (d *Document) Keys(pointer string) (names []string) {
	for _, e := range entries(d.at(pointer, '{')) {
		names = append(names, e.name)
	}
	return names
}

// Items returns a pointer to each element of an array.
func (d *Document) Items(pointer string) (pointers []string) {
	for _, e := range entries(d.at(pointer, '[')) {
		pointers = append(pointers, pointer+"/"+e.name)
	}
	return pointers
}

// Get returns the zero value for what is absent or of another type.
func Get[T any](d *Document, pointer string) (value T) {
	if v := d.find(pointer); v != nil {
		plain := v.Clone()
		plain.Minimize()
		_ = json.Unmarshal(plain.Pack(), &value)
	}
	return value
}

// Set stores a value, and creates the objects above it. An equal value is left as it is written.
func (d *Document) Set(pointer string, value any) {
	v := d.find(pointer)
	if v == nil {
		parent, name := cutPointer(pointer)
		if d.find(parent) == nil && d.Err == nil {
			d.Set(parent, struct{}{})
		}
		d.insert(d.at(parent, '{'), fmt.Sprintf("%q: ", name), value)
		return
	}
	text := d.render(value, d.margin(v.StartOffset))
	if !reflect.DeepEqual(Get[any](d, pointer), Get[any](Parse([]byte(`{"v":`+text+`}`)), "/v")) {
		d.splice(v.StartOffset, v.EndOffset, text)
		d.parse()
	}
}

// Add appends to an array, which it creates if necessary.
func (d *Document) Add(pointer string, value any) {
	if d.find(pointer) == nil {
		d.Set(pointer, []string{})
	}
	d.insert(d.at(pointer, '['), "", value)
}

func (d *Document) insert(container *hujson.Value, label string, value any) {
	if container == nil {
		return
	}
	outer, list := d.margin(container.StartOffset), entries(container)
	closing := container.EndOffset - 1
	end := len(strings.TrimRight(d.text[:closing], whitespace))
	text := d.newline + outer + d.indent + label + d.render(value, outer+d.indent)
	switch n := len(list); {
	case n == 0:
		d.splice(end, closing, text+d.newline+outer)
	case list[n-1].value.AfterExtra != nil: // the file has trailing commas
		d.splice(end, end, text+",")
	default:
		d.splice(end, end, text)
		d.splice(list[n-1].comma(), list[n-1].comma(), ",")
	}
	d.parse()
}

// Remove undoes Set or Add, and also removes each container above that is left empty, without even a comment.
func (d *Document) Remove(pointer string) {
	if d.find(pointer) == nil {
		return
	}
	parent, name := cutPointer(pointer)
	list := entries(d.find(parent))
	i := slices.IndexFunc(list, func(e member) bool { return e.name == name })
	e := list[i]
	hasComma := i < len(list)-1 || e.value.AfterExtra != nil
	if hasComma {
		d.splice(e.comma(), e.comma()+1, "")
	}
	start, rest := len(strings.TrimRight(d.text[:e.start], whitespace)), d.text[e.value.EndOffset:]
	if strings.Contains(d.line(start), "//") && !strings.HasPrefix(rest, d.newline) {
		start = e.start // the line break may be what ends a comment
	}
	d.splice(start, e.value.EndOffset, "")
	if !hasComma && i > 0 {
		d.splice(list[i-1].comma(), list[i-1].comma()+1, "")
	}
	d.parse()
	d.prune(parent)
}

func (d *Document) prune(pointer string) {
	v := d.find(pointer)
	switch {
	case v == nil || strings.Trim(d.text[v.StartOffset+1:v.EndOffset-1], whitespace) != "":
	case pointer != "":
		d.Remove(pointer)
	default:
		d.splice(v.StartOffset, v.EndOffset, "{}")
		d.parse()
	}
}

// line returns the text from the start of a line up to offset.
func (d *Document) line(offset int) string {
	return d.text[strings.LastIndex(d.text[:offset], "\n")+1 : offset]
}

func (d *Document) margin(offset int) string {
	line := d.line(offset)
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *Document) render(value any, margin string) string {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	e.SetIndent(margin, d.indent)
	_ = e.Encode(value) // callers pass only plain values
	return strings.ReplaceAll(strings.TrimSpace(b.String()), "\n", d.newline)
}

// EditJSON turns an edit of a document into one of a file. A file that the edit empties is deleted.
func EditJSON(path string, edit func(*Document)) Edit {
	return Edit{path, func(content []byte) ([]byte, error) {
		d := Parse(content)
		before := d.text
		edit(d)
		switch {
		case d.Err != nil || d.text == before:
			return content, d.Err
		case strings.Trim(d.text, whitespace) == "{}":
			return []byte(d.mark + d.text), ErrEmptied
		}
		return []byte(d.mark + d.text), nil
	}}
}
