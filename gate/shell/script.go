package shell

import (
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	maxFile       = 1 << 20     // bytes in a script, a package.json, a Makefile or a justfile
	maxScriptWork = maxWork / 4 // for one script, not counting those that it starts
)

// inScript calls read for a script that the agent's command starts, and adds label to the Via of its commands. Such
// scripts share a work budget of their own. One that exceeds a limit contributes no commands.
func (r *reader) inScript(label string, read func()) {
	running := "script " + r.scope.dir.guess + " " + label
	budget := min(maxScriptWork, maxWork-r.scriptWork)
	if budget <= 0 || count(r.frame.calls, running) > 1 { // a script may call itself once, with other arguments
		return
	}
	sc, at, found, files, work := r.scope, r.frame, len(r.found), r.files, r.work
	defer func() {
		if recover() != nil {
			r.found = r.found[:found]
		}
		r.scriptWork += r.work - (maxWork - budget)
		r.scope, r.frame, r.files, r.work = sc, at, files, work
	}()
	r.work = maxWork - budget
	r.spend(1 + len(files)/4)
	r.scope, r.files = r.copyScope(), maps.Clone(files)
	r.frame.via = append(slices.Clip(at.via), label)
	r.frame.calls = append(slices.Clip(at.calls), running)
	r.frame.indirect = true
	read()
}

func count(list []string, item string) (n int) {
	for _, s := range list {
		if s == item {
			n++
		}
	}
	return n
}

// hasDisk reports whether the files that a command names are files that the reader may open.
func (r *reader) hasDisk() bool { return !r.offline && !r.frame.remote }

// onDisk gives the absolute path of a file on this machine, or "" if that is not certain.
func (r *reader) onDisk(file word) string {
	if !r.hasDisk() || file.known() == "" || !absolute(file.Text) && !r.scope.dir.Literal {
		return ""
	}
	return r.locate(file)
}

// load gives the text of a file: what the call has written to it, or else what is on the disk.
func (r *reader) load(name string) (text string, ok bool) {
	if written, ok := r.files[name]; ok {
		return written.Text, written.Literal
	}
	if name == "" || !r.hasDisk() {
		return "", false
	}
	text, known := r.loaded[name]
	if !known {
		text = readText(name)
		r.loaded[name] = text
	}
	return text, text != ""
}

// readText returns "" for anything but an ordinary text file within the size limit. It never waits for a pipe or a device.
func readText(name string) string {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxFile {
		return ""
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if opened, err := f.Stat(); err != nil || !os.SameFile(info, opened) {
		return ""
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil || slices.Contains(data, 0) {
		return ""
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
}

// nearest finds the first of the named files in the current directory or one above it.
func (r *reader) nearest(names ...string) string {
	dir := r.onDisk(literal("."))
	for above := ""; dir != "" && dir != "." && dir != above; dir, above = path.Dir(dir), dir {
		for _, name := range names {
			if _, ok := r.load(path.Join(dir, name)); ok {
				return path.Join(dir, name)
			}
		}
	}
	return ""
}

// display names a file for a person: from where the call starts, if it is below that.
func (r *reader) display(name string) string {
	return strings.TrimPrefix(name, strings.TrimSuffix(r.env.Dir, "/")+"/")
}
