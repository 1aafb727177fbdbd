package settings_test

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"assent/gate/settings"
)

// FuzzEdit checks that an edit of any file that parses stores its values, changes no other value or
// comment, changes nothing when repeated, and leaves the original's meaning when it is undone.
func FuzzEdit(f *testing.F) {
	for _, text := range []string{
		"", "{}", `{"a":1}`, "\uFEFF{\r\n\t\"a\": [1,],\r\n}\r\n", "{ // why\n}", `{"a": 1 /* b */ , "c": {} } // end`,
		"{\"gate\": {\"list\": [1 // one\n]}}", `{"gate": {"other": true,},}`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, original []byte) {
		before := settings.Parse(original)
		if before.Has("/gate/entry") || before.Err != nil {
			return
		}
		last := fmt.Sprint("/gate/list/", len(before.Items("/gate/list")))
		set := func(d *settings.Document) { d.Set("/gate/entry", map[string]string{"command": "a // b"}) }
		edited, err := apply(original, func(d *settings.Document) { set(d); d.Add("/gate/list", "added") })
		if err != nil {
			if before.Keys("/gate"); before.Err == nil || !bytes.Equal(edited, original) {
				t.Fatalf("%v, leaving %q", err, edited)
			}
			return
		}
		after := settings.Parse(edited)
		if settings.Get[string](after, "/gate/entry/command") != "a // b" || settings.Get[string](after, last) != "added" {
			t.Fatalf("the values are not in %q: %v", edited, after.Err)
		}
		if before.IsStandard() && !after.IsStandard() || before.HasMark() != after.HasMark() {
			t.Fatalf("the syntax changed: %q", edited)
		}
		if again, err := apply(edited, set); err != nil || !bytes.Equal(again, edited) {
			t.Fatalf("a repeat gave %q, %v", again, err)
		}
		undone, err := apply(edited, func(d *settings.Document) { d.Remove("/gate/entry"); d.Remove(last) })
		if err != nil || !reflect.DeepEqual(meaning(undone), meaning(original)) {
			t.Fatalf("undoing %q gave %q, %v", edited, undone, err)
		}
		if bytes.Count(undone, []byte("/")) != bytes.Count(original, []byte("/")) {
			t.Fatalf("a comment was lost in %q", undone)
		}
	})
}

func apply(content []byte, edit func(*settings.Document)) ([]byte, error) {
	content, err := settings.EditJSON("", edit).Apply(content)
	if errors.Is(err, settings.ErrEmptied) {
		err = nil
	}
	return content, err
}

// meaning returns a file's values, less the empty containers that Remove takes away with their last entry.
func meaning(content []byte) map[string]any {
	top := settings.Get[map[string]any](settings.Parse(content), "")
	own, _ := top["gate"].(map[string]any)
	if list, _ := own["list"].([]any); len(list) == 0 {
		delete(own, "list")
	}
	if len(own) == 0 {
		delete(top, "gate")
	}
	return top
}
