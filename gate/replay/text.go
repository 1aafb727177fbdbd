package replay

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"assent/internal/visible"
)

// WriteText prints the report for a person.
func (r *Summary) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "AGENT\tTRANSCRIPTS\tCALLS\tFOLDER")
	for _, s := range r.Sources {
		fmt.Fprintf(w, "%s\t%d\t%d\t%s\n", s.Agent, s.Transcripts, s.Calls, oneLine(s.Folder))
	}
	if r.Calls == 0 {
		fmt.Fprintln(w, "\nThere are no tool calls to judge.")
	} else {
		r.writeTotals(w)
		r.writeRules(w)
	}
	if s := r.Skipped; s.Lines+s.Files+s.Calls > 0 {
		fmt.Fprintf(w, "\nSkipped: damaged lines %d, unreadable files %d, calls that could not be judged %d.\n", s.Lines, s.Files, s.Calls)
		for _, cause := range s.Causes {
			fmt.Fprintln(w, " ", oneLine(cause))
		}
	}
	return w.Flush()
}

func (r *Summary) writeTotals(w io.Writer) {
	fmt.Fprintf(w, "\nFrom %s to %s. Days with calls: %d.\n\nVERDICT\tCALLS\tSHARE\tA DAY\n", r.FirstDay, r.LastDay, r.Days)
	fmt.Fprintf(w, "Asked\t%s\n", r.Asked.columns())
	fmt.Fprintf(w, "Forbidden\t%s\n", r.Forbidden.columns())
	fmt.Fprintf(w, "Asked, by today's disk\t%s\n", r.AskedByDisk.columns())
	fmt.Fprintf(w, "Passed, by today's disk\t%s\n", r.PassedByDisk.columns())
	fmt.Fprintf(w, "Asked, folder gone\t%s\n", r.AskedFolderGone.columns())
	fmt.Fprintf(w, "Passed, folder gone\t%s\n", r.PassedFolderGone.columns())
	fmt.Fprintln(w, "\nFiles, git and scripts are judged as they are today, not as they were, so the last four rows\nmay have gone the other way at the time. All other calls pass.")
}

func (r *Summary) writeRules(w io.Writer) {
	if len(r.Rules) == 0 {
		return
	}
	fmt.Fprintln(w, "\nRULE\tCALLS\tSHARE\tA DAY\tBY TODAY'S DISK\tFOLDER GONE")
	for _, rule := range r.Rules {
		name := oneLine(rule.ID)
		if rule.Forbids {
			name += " (forbids)"
		}
		fmt.Fprintf(w, "%s\t%s\t%d\t%d\n", name, rule.Certain.columns(), rule.ByDisk.Calls, rule.FolderGone.Calls)
	}
	fmt.Fprintln(w, "\nEXAMPLES")
	for _, rule := range r.Rules {
		fmt.Fprintln(w, oneLine(rule.ID))
		for _, example := range rule.Examples {
			fmt.Fprintln(w, " ", oneLine(example))
		}
	}
}

func (f Figure) columns() string {
	return fmt.Sprintf("%d\t%.1f%%\t%.1f", f.Calls, f.Percent, f.PerDay)
}

// oneLine keeps a transcript's text from controlling the terminal or breaking the table.
func oneLine(text string) string { return visible.String(strings.Join(strings.Fields(text), " ")) }
