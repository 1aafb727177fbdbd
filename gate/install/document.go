package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\uFEFF"
	whitespace    = " \t\r\n"
)

// A document is a JSON file, perhaps with comments. Edits splice its text, so every byte that they
// do not concern stays as it was. Places are JSON pointers. The first fault ends all editing.
type document struct {
	mark, text string
	root       hujson.Value
	// newline and indent are the file's own.
	newline, indent string
	err             error
}

func parseDocument(content []byte) *document {
	text, marked := strings.CutPrefix(string(content), byteOrderMark)
	d := &document{text: text, newline: newlineOf(text), indent: "  "}
	if marked {
		d.mark = byteOrderMark
	}
	if strings.Trim(text, whitespace) == "" {
		d.text = "{}" + d.newline
	}
	if !utf8.ValidString(text) {
		d.err = errors.New("it is not UTF-8: save it as UTF-8")
		return d
	}
	d.parse()
	if top := entries(d.at("", '{')); len(top) > 0 && d.margin(top[0].start) != "" {
		d.indent = d.margin(top[0].start)
	}
	return d
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (d *document) parse() {
	if d.root, d.err = hujson.Parse([]byte(d.text)); d.err != nil {
		d.err = fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(d.err.Error(), "hujson: "))
	}
}

func (d *document) splice(from, to int, text string) { d.text = d.text[:from] + text + d.text[to:] }

// An entry is an object's member or an array's element.
type entry struct {
	name  string
	start int
	value *hujson.Value
}

// comma returns the offset of the comma after e, if it has one.
func (e entry) comma() int { return e.value.EndOffset + len(e.value.AfterExtra) }

func entries(v *hujson.Value) (list []entry) {
	if v == nil {
		return nil
	}
	switch container := v.Value.(type) {
	case *hujson.Object:
		for i, m := range container.Members {
			list = append(list, entry{m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset, &container.Members[i].Value})
		}
	case *hujson.Array:
		for i, e := range container.Elements {
			list = append(list, entry{fmt.Sprint(i), e.StartOffset, &container.Elements[i]})
		}
	}
	return list
}

func cutPointer(pointer string) (parent, name string) {
	i := strings.LastIndex(pointer, "/")
	return pointer[:i], pointer[i+1:]
}

// find returns nil for what is absent. A repeated key on the way is a fault: a harness would
// obey the last, and a person may mean both.
func (d *document) find(pointer string) (found *hujson.Value) {
	if d.err != nil {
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
			d.err = fmt.Errorf("the key %q appears twice: merge the two", name)
			return nil
		}
		found = e.value
	}
	return found
}

// at is find for an object or an array.
func (d *document) at(pointer string, kind hujson.Kind) *hujson.Value {
	v := d.find(pointer)
	if v == nil || v.Value.Kind() == kind {
		return v
	}
	want := "an object"
	if kind == '[' {
		want = "a list"
	}
	d.err = fmt.Errorf("%s must be %s", strings.ReplaceAll("its top level"+pointer, "its top level/", ""), want)
	return nil
}

// items returns a pointer to each element of an array.
func (d *document) items(pointer string) (pointers []string) {
	for _, e := range entries(d.at(pointer, '[')) {
		pointers = append(pointers, pointer+"/"+e.name)
	}
	return pointers
}

// get returns the zero value for what is absent or of another type.
func get[T any](d *document, pointer string) (value T) {
	if v := d.find(pointer); v != nil {
		plain := v.Clone()
		plain.Minimize()
		_ = json.Unmarshal(plain.Pack(), &value)
	}
	return value
}

// set leaves a value that is already right as it is written.
func (d *document) set(pointer string, value any) {
	v := d.find(pointer)
	if v == nil {
		parent, name := cutPointer(pointer)
		if d.find(parent) == nil && d.err == nil {
			d.set(parent, struct{}{})
		}
		d.insert(d.at(parent, '{'), fmt.Sprintf("%q: ", name), value)
		return
	}
	text := d.render(value, d.margin(v.StartOffset))
	if !reflect.DeepEqual(get[any](d, pointer), get[any](parseDocument([]byte(`{"v":`+text+`}`)), "/v")) {
		d.splice(v.StartOffset, v.EndOffset, text)
		d.parse()
	}
}

// add appends to an array, which it makes if need be.
func (d *document) add(pointer string, value any) {
	if d.find(pointer) == nil {
		d.set(pointer, []string{})
	}
	d.insert(d.at(pointer, '['), "", value)
}

func (d *document) insert(container *hujson.Value, label string, value any) {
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

// remove undoes set or add, and with it each container above that then holds nothing, not even a comment.
func (d *document) remove(pointer string) {
	if d.find(pointer) == nil {
		return
	}
	parent, name := cutPointer(pointer)
	list := entries(d.find(parent))
	i := slices.IndexFunc(list, func(e entry) bool { return e.name == name })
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

func (d *document) prune(pointer string) {
	v := d.find(pointer)
	switch {
	case v == nil || strings.Trim(d.text[v.StartOffset+1:v.EndOffset-1], whitespace) != "":
	case pointer != "":
		d.remove(pointer)
	default:
		d.splice(v.StartOffset, v.EndOffset, "{}")
		d.parse()
	}
}

// line returns the text from the start of a line up to offset.
func (d *document) line(offset int) string {
	return d.text[strings.LastIndex(d.text[:offset], "\n")+1 : offset]
}

func (d *document) margin(offset int) string {
	line := d.line(offset)
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *document) render(value any, margin string) string {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	e.SetIndent(margin, d.indent)
	_ = e.Encode(value) // only this package's own plain values
	return strings.ReplaceAll(strings.TrimSpace(b.String()), "\n", d.newline)
}

// editJSON turns an edit of a document into one of a file. A file that the edit empties goes.
func editJSON(edit func(*document)) func([]byte) ([]byte, error) {
	return func(content []byte) ([]byte, error) {
		d := parseDocument(content)
		before := d.text
		edit(d)
		switch {
		case d.err != nil || d.text == before:
			return content, d.err
		case strings.Trim(d.text, whitespace) == "{}":
			return []byte(d.mark + d.text), errEmptied
		}
		return []byte(d.mark + d.text), nil
	}
}
