package install

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"assent/gate/settings"
)

// A Module is the [Installer] of an agent that has no hooks in its settings, and loads JavaScript instead.
// HooksFile and ManagedFile are the two places of that source. The layout's fields about events are unused.
type Module struct {
	Layout
	// Source is the module. One line of it starts with programLine, and names the gate.
	Source string
	// ManagedConfig is the JSON file in which the list at ManagedList must name ManagedFile.
	// The agent finds the user's module by itself.
	ManagedConfig, ManagedList string
}

const programLine = "const assentProgram = "

var errNotOurs = errors.New("it is not Assent's: rename it")

// Install implements [Installer].
func (m Module) Install(binary string) (Changes, error) { return m.install(m, binary) }

// Uninstall implements [Installer].
func (m Module) Uninstall() (Changes, error) { return m.uninstall(m) }

// source returns the module that runs binary.
func (m Module) source(binary string) string {
	before, rest, _ := strings.Cut(m.Source, programLine)
	_, after, _ := strings.Cut(rest, "\n")
	literal, _ := json.Marshal(binary) // a string always encodes
	return before + programLine + string(literal) + ";\n" + after
}

// moduleProgram returns the gate that a module runs, or "" if the module is somebody else's.
func moduleProgram(source []byte) (binary string) {
	_, rest, _ := strings.Cut(string(source), programLine)
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&binary)
	return binary
}

func (m Module) managedProgram() string {
	source, _ := settings.ReadFile(m.ManagedFile)
	if !m.isListed(settings.Load(m.ManagedConfig)) {
		return ""
	}
	return moduleProgram(source)
}

// listEntry is relative, so that it is also right in an image that is built under Root.
func (m Module) listEntry() string { return "./" + filepath.Base(m.ManagedFile) }

// listed returns a pointer to each entry of the administrator's list that names the module.
func (m Module) listed(d *settings.Document) []string {
	return slices.DeleteFunc(d.Items(m.ManagedList), func(item string) bool { return settings.Get[string](d, item) != m.listEntry() })
}

func (m Module) isListed(d *settings.Document) bool { return len(m.listed(d)) > 0 }

func (m Module) addHooks(path, binary string) []settings.Edit {
	edits := []settings.Edit{{Path: path, Apply: func(old []byte) ([]byte, error) {
		if len(old) > 0 && moduleProgram(old) == "" {
			return nil, errNotOurs
		}
		return []byte(m.source(binary)), nil
	}}}
	if path != m.ManagedFile {
		return edits
	}
	return append(edits, settings.EditJSON(m.ManagedConfig, func(d *settings.Document) {
		if !m.isListed(d) {
			d.Add(m.ManagedList, m.listEntry())
		}
	}))
}

func (m Module) removeHooks(path string) (edits []settings.Edit) {
	if path == m.ManagedFile {
		edits = append(edits, settings.EditJSON(m.ManagedConfig, func(d *settings.Document) {
			for _, item := range slices.Backward(m.listed(d)) {
				d.Remove(item)
			}
		}))
	}
	return append(edits, settings.Edit{Path: path, Apply: func(old []byte) ([]byte, error) {
		if moduleProgram(old) == "" {
			return old, nil
		}
		return nil, settings.ErrEmptied
	}})
}

// Check implements [Installer]. It compares the whole source, since an agent goes on without a module that fails to load.
func (m Module) Check(projectDir string) []Diagnosis {
	c := &Checker{Layout: m.Layout, ProjectDir: projectDir}
	for _, path := range []string{m.HooksFile, m.ManagedFile} {
		file := SettingsFile{&settings.Document{Path: path}, path == m.ManagedFile}
		source, err := settings.ReadFile(path)
		if err != nil {
			c.Fail("correct the file", "%s cannot be read: %v", path, err)
		}
		binary := moduleProgram(source)
		if binary == "" || file.Managed && m.managedProgram() == "" {
			continue
		}
		if c.Gated = append(c.Gated, file); plainText(string(source)) != plainText(m.source(binary)) {
			c.Fail(c.Rewrite(file), "%s was edited, or written by another version of Assent; %s runs every call if it cannot load that file", path, m.Title)
		} else if !c.CanRun(binary) {
			c.Fail(c.Rewrite(file), "%s names %s, which cannot be run", path, binary)
		}
	}
	c.checkPlaces()
	return c.finish()
}

func plainText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, settings.ByteOrderMark), "\r\n", "\n")
}
