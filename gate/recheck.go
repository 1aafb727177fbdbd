package gate

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
	"assent/internal/smallfile"
)

// errMoreAtStake means that a call would now destroy something that its approvers were not shown.
var errMoreAtStake = errors.New("more would be lost now than when the approval was asked for")

// atStake identifies everything that a judgement asks about.
func (j *judgement) atStake() (keys []string) {
	for _, h := range j.hits {
		if h.source != packSource && h.loss.Rule == "" {
			continue
		}
		keys = append(keys, h.Rule.ID+"\x00"+h.subject())
		for _, statement := range h.Statements {
			keys = append(keys, h.Rule.ID+"\x00"+statement)
		}
		for _, slot := range slices.Sorted(maps.Keys(h.Places)) {
			keys = append(keys, slot+"\x00"+h.Places[slot])
		}
		if keys = append(keys, h.loss.Keys...); h.loss.Rule == "" && h.Rule.SQL == "" {
			keys = append(keys, fileHashes(h.activity.command)...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// fileHashes identifies the contents of the text files that a command is given, since a manifest or a
// playbook decides what the command does. Other files, such as a live database, change all the time.
func fileHashes(c shell.Command) (hashes []string) {
	const maxSize, maxFiles = 8 << 20, 1000
	files := namedFiles(c)
	for _, file := range files[:min(len(files), maxFiles)] {
		if data, err := smallfile.ReadRegular(file, maxSize); err == nil && !bytes.Contains(data, []byte{0}) {
			hashes = append(hashes, hash(file, string(data)))
		}
	}
	return hashes
}

// namedFiles returns every path that a command's arguments may name. A folder of manifests stands for the files in it.
func namedFiles(c shell.Command) []string {
	files := []string{c.StdinFile}
	if c.Dir == "" || c.Host != "" || len(c.Args) == 0 {
		return files
	}
	for i, arg := range c.Args[1:] {
		option, name, attached := strings.Cut(arg.Text, "=")
		if !attached {
			option, name = c.Args[i].Text, arg.Text
		}
		if name = strings.TrimPrefix(strings.TrimPrefix(name, "@"), "file://"); !filepath.IsAbs(name) {
			name = filepath.Join(c.Dir, name)
		}
		if files = append(files, name); slices.Contains([]string{"-f", "--filename", "-k", "--kustomize"}, option) {
			entries, _ := os.ReadDir(name) // none, unless it is a folder
			for _, entry := range entries {
				files = append(files, filepath.Join(name, entry.Name()))
			}
		}
	}
	return files
}

// nothingMore returns the check, for after approval, that a call would destroy nothing but what it would now.
// That also covers a script, a manifest or an SQL file that was edited, and a cluster's context that was switched.
func (g *Gate) nothingMore(j *judgement) func(context.Context) error {
	then := j.atStake()
	return func(ctx context.Context) error {
		now, err := g.judge(ctx, j.call, func(context.Context) (client.GateRules, error) { return j.host, nil })
		if err != nil {
			return err
		}
		isNew := func(key string) bool { _, found := slices.BinarySearch(then, key); return !found }
		if now.denial() != nil || slices.ContainsFunc(now.atStake(), isNew) {
			return errMoreAtStake
		}
		return nil
	}
}
