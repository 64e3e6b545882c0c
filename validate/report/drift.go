package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/profile"
)

// Drift reports how workloads stand to their profiles.
type Drift []WorkloadDrift

// WorkloadDrift is the drift of one workload.
type WorkloadDrift struct {
	File   string
	Line   int
	Object string // Kind/namespace/name
	profile.Drift
}

// WriteJSON writes an object whose field workloads has, for each, its file, line,
// object, state, profile, summary, changes, and as errors the reasons to refuse a redeploy.
func (d Drift) WriteJSON(w io.Writer) error {
	type row struct {
		File    string           `json:"file"`
		Line    int              `json:"line"`
		Object  string           `json:"object"`
		State   profile.State    `json:"state"`
		Profile string           `json:"profile"`
		Summary []string         `json:"summary,omitempty"`
		Changes []profile.Change `json:"changes"`
		Errors  []string         `json:"errors"`
	}
	rows := make([]row, len(d))
	for i, wl := range d {
		refusals := text.Each(wl.Errors, (*field.Error).Error)
		rows[i] = row{wl.File, wl.Line, wl.Object, wl.State, wl.Profile, wl.Summary, orEmpty(wl.Changes), refusals}
	}
	return writeJSON(w, struct {
		Workloads []row `json:"workloads"`
	}{rows})
}

// WriteText lists the workloads whose profile is outdated, disabled or deleted, with
// what a redeploy would do. The last line counts them all.
func (d Drift) WriteText(w io.Writer, s Style) error {
	b := new(strings.Builder)
	states := map[profile.State]int{}
	for _, wl := range d {
		states[wl.State]++
		if wl.State == profile.Current || wl.State == profile.Unmanaged {
			continue
		}
		writePosition(b, s, wl.File, wl.Line, 0)
		fmt.Fprintln(b, s.paint(yellow, string(wl.State)+":"), s.paint(plain, about(wl.Object, "profile "+wl.Profile)))
		for _, line := range wl.Summary {
			writeIndented(b, s, line)
		}
		for _, c := range wl.Changes {
			writeIndented(b, s, fmt.Sprintf("%s: %s -> %s", c.Path, cmp.Or(c.From, "(none)"), cmp.Or(c.To, "(none)")))
		}
		for _, err := range wl.Errors {
			writeIndented(b, s, "a redeploy would be refused: "+err.Error())
		}
		b.WriteByte('\n')
	}

	var counts []string
	order := []profile.State{profile.Outdated, profile.Deleted, profile.Disabled, profile.Current, profile.Unmanaged}
	for _, state := range order {
		if states[state] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", states[state], state))
		}
	}
	summary := "Checked " + text.Count(len(d), "object") + ": " + strings.Join(counts, ", ")
	fmt.Fprintln(b, strings.TrimSuffix(summary, ": ")+".")
	return flush(w, b)
}
