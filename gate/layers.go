package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/internal/smallfile"
)

const personalRules = "rules.yaml"

// A layer is one file's rules, or the host's. It cannot allow what another layer asks about or denies.
type layer struct {
	source string
	rules  []client.Rule
}

// localLayers reads the rules of every project around the folders, and then the person's.
func (g *Gate) localLayers(dirs ...string) ([]layer, error) {
	var paths []string
	for _, start := range dirs {
		for dir := range upFrom(start) {
			for _, name := range []string{".assent.yaml", ".assent.yml"} {
				if path := filepath.Join(dir, name); !slices.Contains(paths, path) {
					paths = append(paths, path)
				}
			}
		}
	}
	var layers []layer
	for _, path := range append(paths, filepath.Join(g.cfg.ConfigDir, personalRules)) {
		rules, err := readRules(path)
		if err != nil {
			return nil, fmt.Errorf("the rules in %s cannot be read, and a person has to fix them:\n%w", path, err)
		}
		if len(rules) > 0 {
			layers = append(layers, layer{path, rules})
		}
	}
	return layers, nil
}

func readRules(path string) ([]client.Rule, error) {
	switch _, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	}
	text, err := smallfile.ReadRegular(path, policy.MaxRulesBytes) // a hook that hangs is killed, and its call runs
	if err != nil {
		return nil, err
	}
	return policy.ParseRules(text)
}

// CheckRules returns an error if the rules that apply in dir cannot be read, or ask for an action
// that the host would refuse.
func (g *Gate) CheckRules(dir string) error {
	layers, err := g.localLayers(dir)
	if err != nil {
		return err
	}
	host, _ := g.offlineRules(context.Background())
	var faults error
	for _, l := range append(layers, layer{hostSource, host.Rules}) {
		for _, rule := range l.rules {
			if _, ok := slotsOf(host, rule.Ask); rule.Ask != "" && !ok {
				faults = errors.Join(faults, fmt.Errorf("rule %s in %s asks for %s, which this client may not: what it matches is always refused", rule.ID, l.source, rule.Ask))
			}
		}
	}
	return faults
}

// Notice returns what is valid in the rules that apply in dir but probably a mistake, or "": a path that
// begins with /, as in .gitignore, and names something that the project has.
func (g *Gate) Notice(dir string) string {
	layers, _ := g.localLayers(dir) // CheckRules reports that
	host, _ := g.offlineRules(context.Background())
	for _, l := range append(layers, layer{hostSource, host.Rules}) {
		project := dir
		if strings.HasPrefix(filepath.Base(l.source), ".assent.") {
			project = filepath.Dir(l.source)
		}
		for _, rule := range l.rules {
			if strings.HasPrefix(rule.Path, "/") && hasStartOf(project, rule.Path) {
				return fmt.Sprintf("rule %s in %s has the path %s, which starts at the root of the disk, not of the project", rule.ID, l.source, rule.Path)
			}
		}
	}
	return ""
}

// hasStartOf reports whether dir contains the part of a path pattern that comes before any wildcard.
func hasStartOf(dir, pattern string) bool {
	fixed, _ := doublestar.SplitPattern(pattern + "/*")
	_, err := os.Lstat(filepath.Join(dir, fixed))
	return err == nil && fixed != "/"
}
