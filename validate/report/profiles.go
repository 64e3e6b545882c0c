package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
)

// Profiles reports hardware profiles, and how many pods of each fit a cluster.
type Profiles struct {
	Describe bool // text has a paragraph on each profile, in place of a table

	rows    []profileRow
	cluster validate.Coverage
}

type profileRow struct {
	profile *profile.Profile

	Name      string       `json:"name"`
	Namespace string       `json:"namespace"`
	Enabled   bool         `json:"enabled"`
	Spec      profile.Spec `json:"spec"`
	Fit       *profileFit  `json:"fit,omitempty"`
}

// A profileFit is about pods with the profile's default resources.
type profileFit struct {
	Verdict validate.Verdict `json:"verdict"`
	Pods    int              `json:"pods"`
	Reason  string           `json:"reason,omitempty"` // why none fits, or what was not evaluated
}

// NewProfiles describes profiles, in the order given. If checker is not nil and
// has nodes or pools, it also says how many pods with each one's defaults fit now. The
// error names a profile that is nil or whose pod is malformed.
func NewProfiles(profiles []*profile.Profile, checker *validate.Checker) (*Profiles, error) {
	out := new(Profiles)
	if checker != nil {
		out.cluster = checker.CheckAll().Coverage
	}
	for i, p := range profiles {
		if p == nil {
			return nil, fmt.Errorf("profile %d is nil", i)
		}
		row := profileRow{profile: p, Name: p.Name(), Namespace: p.Namespace(), Enabled: p.Enabled(), Spec: p.Spec()}
		if out.hasCluster() {
			capacity, err := checker.ProfileCapacity(p, "")
			if err != nil {
				return nil, err
			}
			row.Fit = &profileFit{capacity.Verdict, capacity.Pods, capacity.Reason}
			if p.Queue() != "" && capacity.Verdict == validate.Unknown {
				row.Fit.Pods = 0 // the queue would add node rules
			}
		}
		out.rows = append(out.rows, row)
	}
	return out, nil
}

func (p *Profiles) hasCluster() bool { return p.cluster.Nodes+p.cluster.Pools > 0 }

// Unsatisfiable returns the number of enabled profiles that no node can satisfy,
// even when empty.
func (p *Profiles) Unsatisfiable() int {
	n := 0
	for i := range p.rows {
		if p.rows[i].unsatisfiable() {
			n++
		}
	}
	return n
}

func (r *profileRow) unsatisfiable() bool {
	return r.Enabled && r.Fit != nil && r.Fit.Verdict == validate.Never
}

// WriteJSON writes an object whose field profiles has, for each, its name,
// namespace, enabled and spec, and with a cluster its fit: a verdict, the number of
// pods, and the reason if that is 0.
func (p *Profiles) WriteJSON(w io.Writer) error {
	return writeJSON(w, struct {
		Profiles []profileRow `json:"profiles"`
	}{orEmpty(p.rows)})
}

// WriteText lists or describes the profiles, and explains each that no node can
// satisfy.
func (p *Profiles) WriteText(w io.Writer, s Style) error {
	b := new(strings.Builder)
	if p.Describe {
		p.writeParagraphs(b, s)
	} else if len(p.rows) > 0 {
		p.writeTable(b, s)
	}
	b.WriteString(text.Count(len(p.rows), "profile"))
	if p.hasCluster() {
		b.WriteString(", " + against(p.cluster) + ".\n")
	} else {
		b.WriteString("; no cluster, so their fit was not checked.\n")
	}
	return flush(w, b)
}

func (p *Profiles) writeTable(b *strings.Builder, s Style) {
	t := newTable("PROFILE", "DISPLAY NAME", "STATUS", "DEFAULTS", "ACCELERATOR")
	if p.hasCluster() {
		t[0] = append(t[0], cell{text: "FIT NOW", color: bold})
	}
	for i := range p.rows {
		r := &p.rows[i]
		status, need := word("enabled"), ""
		if !r.Enabled {
			status = cell{text: "disabled", color: faint}
		}
		if r.Spec.Accelerator != nil {
			need = r.Spec.Accelerator.String()
		} else if r.Spec.DRA != nil {
			need = "claim template " + r.Spec.DRA.ResourceClaimTemplateName
		}
		defaults := strings.Join(text.Each(r.Spec.Identifiers, func(id profile.Identifier) string {
			return string(id.Identifier) + "=" + id.DefaultCount.String()
		}), ",")
		row := []cell{word(r.profile.String()), word(r.Spec.DisplayName), status, word(defaults), word(need)}
		if r.Fit != nil {
			row = append(row, r.Fit.cell())
		}
		t = append(t, row)
	}
	t.write(b, s)
	b.WriteByte('\n')
	for i := range p.rows {
		if r := &p.rows[i]; r.unsatisfiable() {
			fmt.Fprintln(b, s.paint(red, "error:"), Escape(r.profile.String())+": no node can satisfy this profile")
			writeIndented(b, s, r.Fit.Reason)
			b.WriteByte('\n')
		}
	}
}

func (p *Profiles) writeParagraphs(b *strings.Builder, s Style) {
	for i := range p.rows {
		r := &p.rows[i]
		fmt.Fprintln(b, EscapeLines(strings.TrimRight(r.profile.Describe(), "\n")))
		if r.Fit != nil {
			c := r.Fit.cell()
			fmt.Fprintln(b, "Fit now:", s.paint(c.color, c.text))
			writeIndented(b, s, r.Fit.Reason)
		}
		b.WriteByte('\n')
	}
}

func (f *profileFit) cell() cell {
	if f.Verdict == validate.Fits {
		return cell{text: text.Count(f.Pods, "pod"), color: green}
	}
	if f.Verdict == validate.ScaleUp {
		return cell{text: string(f.Verdict), color: green}
	}
	if f.Verdict == validate.Never {
		return cell{text: string(f.Verdict), color: red}
	}
	return cell{text: string(f.Verdict), color: yellow}
}
