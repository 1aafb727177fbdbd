package shell

import (
	"slices"
	"strings"
)

// windowsVariable gives the value of $name or %name%, which is unknown for all but a few folders.
func (r *reader) windowsVariable(name string) word {
	w := unknown(name)
	switch name = strings.ToLower(name); {
	case among(name, "$home $env:userprofile $env:home %userprofile%"):
		return r.value("HOME")
	case among(name, "$env:temp $env:tmp %temp% %tmp%"):
		w.guess = "/tmp"
	case name == "$profile":
		w.guess = r.value("HOME").guess + "/Documents/PowerShell/Microsoft.PowerShell_profile.ps1"
	}
	return w
}

// cmdletFiles picks the files out of a cmdlet's arguments: those that are named as paths, the other
// operands, and the destination if that is named.
func cmdletFiles(args []word) (named, rest, destination []word) {
	const valued = `value encoding erroraction ea errorvariable warningaction include exclude filter itemtype type
		inputobject newname width stream credential`
	list := &rest
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case abbreviates(arg, "path literalpath filepath lp") && !abbreviates(arg, "force"):
			list = &named
		case abbreviates(arg, "destination"):
			list = &destination
		case isOption(arg):
			if list = &rest; len(arg.Text) > 2 && abbreviates(arg, valued) && !strings.Contains(arg.Text, ":") {
				i++
			}
		case !isSwitch(arg):
			arg.guess = strings.ReplaceAll(arg.guess, `\`, "/")
			arg.Literal = arg.Literal && !strings.ContainsAny(arg.guess, "*?") // the cmdlet expands wildcards, however quoted
			*list = append(*list, arg)
		}
	}
	return named, rest, destination
}

// isSwitch matches cmd's /q, /s/q and /a:h.
func isSwitch(w word) bool {
	return strings.HasPrefix(w.Text, "/") && len(w.Text) > 1 && (len(w.Text) == 2 || w.Text[2] == ':' || len(w.Text) == 4 && w.Text[2] == '/')
}

func whatIf(args []word) bool {
	return slices.ContainsFunc(args, func(w word) bool { return among(strings.ToLower(w.Text), "-whatif -whatif:$true -wi /?") })
}

func (r *reader) removeItem(c *Command, args []word) {
	if whatIf(args) {
		return
	}
	named, rest, _ := cmdletFiles(args)
	files := slices.Concat(named, rest)
	if len(files) == 0 { // they come through the pipeline
		files = []word{unknown("…")}
	}
	if !slices.ContainsFunc(args, recurses) {
		r.effect(c, Delete, files...)
		return
	}
	for _, file := range files {
		// With a wildcard, recursion looks for that name in every folder below.
		if i := strings.LastIndexByte(file.guess, '/') + 1; strings.Contains(file.guess[i:], "*.") {
			file.guess = file.guess[:i] + "**/" + file.guess[i:]
		}
		r.effect(c, DeleteTree, file)
	}
}

func (r *reader) writeItem(c *Command, name string, args []word) {
	named, rest, destination := cmdletFiles(args)
	files := slices.Concat(named, rest, destination)
	if whatIf(args) || len(files) == 0 {
		return
	}
	has := func(parameter string) bool {
		return slices.ContainsFunc(args, func(w word) bool { return abbreviates(w, parameter) })
	}
	switch n := len(files) - 1; {
	case among(name, "add-content ac") || has("append"):
		r.effect(c, Append, files[0])
	case among(name, "clear-content clc"):
		r.effect(c, Truncate, files...)
	case among(name, "new-item ni") && !has("force"):
		r.effect(c, Make, files[0])
	case among(name, "set-content sc out-file tee-object new-item ni"):
		r.effect(c, Overwrite, files[0])
	case among(name, "copy-item cpi copy") && n > 0:
		r.transfer(c, FileChange{Action: Copy, Into: n > 1}, files[n], files[:n])
	case n > 0:
		r.transfer(c, FileChange{Action: Move, Into: n > 1, Keeps: name != "move" && !has("force")}, files[n], files[:n])
	}
}
