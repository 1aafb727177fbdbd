package replay

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"assent/gate/agent"
	"assent/gate/shell"
	"assent/internal/visible"
)

const (
	// maxExamples is how many examples a rule gets, and how many causes of skipping are kept.
	maxExamples = 3
	// maxExample is the length of an example, in characters.
	maxExample = 120
)

// A Summary says what the gate would have asked. Secrets in it are masked.
type Summary struct {
	Sources []Source `json:"sources"`
	Calls   int      `json:"calls"`
	// Days counts the local days with a call, from FirstDay to LastDay.
	Days     int    `json:"days"`
	FirstDay string `json:"first_day,omitempty"`
	LastDay  string `json:"last_day,omitempty"`
	// Each call is in at most one of the next six. The calls in none pass.
	Asked            Figure       `json:"asked"`
	Forbidden        Figure       `json:"forbidden"`
	AskedByDisk      Figure       `json:"asked_by_disk"`
	PassedByDisk     Figure       `json:"passed_by_disk"`
	AskedFolderGone  Figure       `json:"asked_folder_gone"`
	PassedFolderGone Figure       `json:"passed_folder_gone"`
	Rules            []*RuleCount `json:"rules"`
	Skipped          Skipped      `json:"skipped"`

	days map[string]bool
}

// A Source is one agent's transcripts.
type Source struct {
	Agent       string `json:"agent"`
	Folder      string `json:"folder"`
	Transcripts int    `json:"transcripts"`
	Calls       int    `json:"calls"`
}

// A Figure is a number of calls, also as a share of all calls and for each day with a call.
type Figure struct {
	Calls   int     `json:"calls"`
	Percent float64 `json:"percent"`
	PerDay  float64 `json:"per_day"`
}

// A RuleCount counts the calls that one rule asks about or forbids. A call can match several rules.
type RuleCount struct {
	ID      string `json:"id"`
	Forbids bool   `json:"forbids"`
	// Certain leaves out the calls counted in ByDisk and FolderGone.
	Certain    Figure   `json:"certain"`
	ByDisk     Figure   `json:"by_disk"`
	FolderGone Figure   `json:"folder_gone"`
	Examples   []string `json:"examples"`
}

// Skipped counts what is in no other figure.
type Skipped struct {
	// Lines were damaged or too long, Files could not be read to their end, and Calls could not be judged.
	Lines int `json:"lines"`
	Files int `json:"files"`
	Calls int `json:"calls"`
	// Causes has the first few for files and calls.
	Causes []string `json:"causes,omitempty"`
}

func (s *Skipped) add(count *int, cause error) {
	*count++
	s.Causes = withExample(s.Causes, shell.MaskText(cause.Error()))
}

func withExample(examples []string, text string) []string {
	if len(examples) == maxExamples || slices.Contains(examples, text) {
		return examples
	}
	return append(examples, text)
}

func newReport() *Summary { return &Summary{Rules: []*RuleCount{}, days: map[string]bool{}} }

func (r *Summary) figures() map[group]*Figure {
	return map[group]*Figure{
		asked: &r.Asked, forbidden: &r.Forbidden, askedByDisk: &r.AskedByDisk, passedByDisk: &r.PassedByDisk,
		askedFolderGone: &r.AskedFolderGone, passedFolderGone: &r.PassedFolderGone,
	}
}

func (r *Summary) add(past agent.PastCall, o outcome) {
	r.Calls++
	r.days[past.At.Local().Format(time.DateOnly)] = true
	if o.group != passed {
		r.figures()[o.group].Calls++
	}
	var counted []string
	for _, reason := range o.reasons {
		if slices.Contains(counted, reason.Rule) {
			continue
		}
		counted = append(counted, reason.Rule)
		rule := r.rule(reason.Rule)
		switch rule.Forbids = reason.Ask == ""; {
		case o.group == askedFolderGone:
			rule.FolderGone.Calls++
		case dependsOnDisk(reason):
			rule.ByDisk.Calls++
		default:
			rule.Certain.Calls++
		}
		rule.Examples = withExample(rule.Examples, fmt.Sprintf("%.*s", maxExample, cmp.Or(reason.Part, past.Tool)))
	}
}

func (r *Summary) rule(id string) *RuleCount {
	if i := slices.IndexFunc(r.Rules, func(rule *RuleCount) bool { return rule.ID == id }); i >= 0 {
		return r.Rules[i]
	}
	r.Rules = append(r.Rules, &RuleCount{ID: id})
	return r.Rules[len(r.Rules)-1]
}

// finish works out the shares, and puts the busiest rule first.
func (r *Summary) finish() {
	if r.Calls == 0 {
		return
	}
	days := slices.Sorted(maps.Keys(r.days))
	r.Days, r.FirstDay, r.LastDay = len(days), days[0], days[len(days)-1]
	figures := slices.Collect(maps.Values(r.figures()))
	for _, rule := range r.Rules {
		figures = append(figures, &rule.Certain, &rule.ByDisk, &rule.FolderGone)
	}
	for _, f := range figures {
		f.Percent, f.PerDay = 100*float64(f.Calls)/float64(r.Calls), float64(f.Calls)/float64(r.Days)
	}
	slices.SortFunc(r.Rules, func(a, b *RuleCount) int {
		return cmp.Or(b.Certain.Calls-a.Certain.Calls, b.ByDisk.Calls-a.ByDisk.Calls, b.FolderGone.Calls-a.FolderGone.Calls, cmp.Compare(a.ID, b.ID))
	})
}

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
