package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate"
)

// A Check reports one run of the validator.
type Check struct {
	Result  validate.Result
	Skipped []Skipped

	Verbose bool            // text says where the pods of each pod set go, and gives every reason for skipping
	Rules   []validate.Rule // described in SARIF
	Version string          // of the tool, for SARIF
}

// Skipped is input that was read but not checked.
type Skipped struct {
	File string `json:"file"`
	Line int    `json:"line"` // where the document starts; 0 for a whole file

	// Reason completes "skipped FILE:". Text only counts those whose reason is
	// "not a Kubernetes object", and lists the others.
	Reason string `json:"reason"`
}

const notKubernetes = "not a Kubernetes object"

// WriteJSON writes an object with the fields findings, placements, skipped and
// coverage. No list or map in it is null.
func (c Check) WriteJSON(w io.Writer) error {
	placements := slices.Clone(c.Result.Placements)
	for i := range placements {
		p := &placements[i]
		p.NotEvaluated = orEmpty(p.NotEvaluated)
		if p.Nodes == nil {
			p.Nodes = map[string]int{}
		}
	}
	return writeJSON(w, struct {
		Findings   []validate.Finding   `json:"findings"`
		Placements []validate.Placement `json:"placements"`
		Skipped    []Skipped            `json:"skipped"`
		Coverage   validate.Coverage    `json:"coverage"`
	}{orEmpty(c.Result.Findings), orEmpty(placements), orEmpty(c.Skipped), c.Result.Coverage})
}

// WriteText writes each finding with its evidence and fix. The last line always
// says what was covered.
func (c Check) WriteText(w io.Writer, s Style) error {
	b := new(strings.Builder)
	for i := range c.Result.Findings {
		writeFinding(b, s, &c.Result.Findings[i])
	}
	shown := slices.DeleteFunc(slices.Clone(c.Result.Placements), func(p validate.Placement) bool {
		return !c.Verbose && p.Verdict != validate.ScaleUp
	})
	for i := range shown {
		writePlacement(b, s, &shown[i])
	}
	if len(shown) > 0 {
		b.WriteByte('\n')
	}
	c.writeSkipped(b, s)
	fmt.Fprintln(b, s.paint(c.tally()), s.paint(plain, c.coverage()))
	return flush(w, b)
}

func writeFinding(b *strings.Builder, s Style, f *validate.Finding) {
	writePosition(b, s, f.File, f.Line, f.Column)
	severity := yellow
	if f.Severity == validate.Error {
		severity = red
	}
	headline, evidence, _ := strings.Cut(f.Message, "\n")
	headline = s.paint(plain, about(f.Object, headline))
	fmt.Fprintln(b, s.paint(severity, string(f.Severity)+":"), headline, s.paint(faint, "("+f.Rule+")"))
	writeIndented(b, s, evidence)
	if f.Source != "" {
		fmt.Fprintln(b, " ", s.paint(faint, "source:"), s.paint(plain, f.Source))
	}
	if f.Fix != "" {
		title := "fix:"
		for fix := range strings.SplitSeq(f.Fix, "\nor ") {
			advice, snippet, _ := strings.Cut(fix, "\n")
			fmt.Fprintln(b, " ", s.paint(green, title), s.paint(plain, advice))
			writeIndented(b, s, snippet)
			title = " or:"
		}
	}
	b.WriteByte('\n')
}

func writePlacement(b *strings.Builder, s Style, p *validate.Placement) {
	line := fmt.Sprintf("%s: %d of %s", strings.TrimSpace(p.Object+" "+p.PodSet), p.Placed, text.Count(p.Wanted, "pod"))
	if len(p.NewNodes) > 0 {
		line += ", with " + strings.Join(text.Each(p.NewNodes, validate.NewNodes.String), " and ")
	} else if len(p.Nodes) > 0 {
		line += " on " + spread(p.Nodes)
	}
	if len(p.Zones) > 0 && len(p.NewNodes) == 0 {
		line += " in " + spread(p.Zones)
	}
	if len(p.NotEvaluated) > 0 {
		line += "; not evaluated: " + strings.Join(p.NotEvaluated, ", ")
	}
	fmt.Fprintln(b, s.paint(colorOf(p.Verdict), string(p.Verdict)+":"), s.paint(plain, line))
}

func colorOf(v validate.Verdict) color {
	switch v {
	case validate.Fits, validate.ScaleUp:
		return green
	case validate.Queued, validate.Unknown:
		return yellow
	}
	return red
}

func spread(pods map[string]int) string {
	names := slices.Sorted(maps.Keys(pods))
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, pods[name])
	}
	return some(names)
}

// writeSkipped gives one line to each reason that the user can act on.
func (c Check) writeSkipped(b *strings.Builder, s Style) {
	var reasons grouping
	for _, skip := range c.Skipped {
		if skip.Reason != notKubernetes {
			reasons.add(skip.Reason, position(skip.File, skip.Line, 0))
		}
	}
	reasons.write(b, s, "skipped", c.Verbose)
}

// tally returns the sentence that counts the findings.
func (c Check) tally() (color, string) {
	errors, warnings := c.Result.Count(validate.Error), c.Result.Count(validate.Warning)
	switch {
	case errors > 0 && warnings > 0:
		return red, text.Count(errors, "error") + ", " + text.Count(warnings, "warning") + "."
	case errors > 0:
		return red, text.Count(errors, "error") + "."
	case warnings > 0:
		return yellow, "No errors, " + text.Count(warnings, "warning") + "."
	}
	return green, "No errors."
}

// coverage returns the sentence that says what was checked, and against what, so
// that a run with no nodes or no pods does not read like a full one.
func (c Check) coverage() string {
	cov := c.Result.Coverage
	line := "Checked " + text.Count(cov.Objects, "object")
	if cov.Nodes+cov.Pools == 0 {
		line += " with no cluster, so placement was not checked"
	} else {
		line += " " + against(cov)
	}

	var foreign, others []Skipped
	for _, skip := range c.Skipped {
		if skip.Reason == notKubernetes {
			foreign = append(foreign, skip)
		} else {
			others = append(others, skip)
		}
	}
	var skipped []string
	switch {
	case len(foreign) == 1:
		skipped = append(skipped, countSkipped(foreign)+" that is "+notKubernetes)
	case len(foreign) > 1:
		skipped = append(skipped, countSkipped(foreign)+" that are not Kubernetes objects")
	}
	if len(others) > 0 {
		skipped = append(skipped, countSkipped(others)+" that cannot be checked as written")
	}
	if len(skipped) > 0 {
		line += "; skipped " + strings.Join(skipped, " and ")
	}
	return line + ignoredText(cov) + "."
}

func ignoredText(cov validate.Coverage) string {
	if cov.Ignored == 0 {
		return ""
	}
	return "; ignored " + text.Count(cov.Ignored, "finding")
}

func against(cov validate.Coverage) string {
	line := "against " + text.Count(cov.Nodes, "node")
	if cov.Pools > 0 {
		line += ", " + text.Count(cov.Pools, "autoscaled pool")
	}
	if cov.Pods == 0 {
		return line + " and no running pods, so the nodes were taken as empty"
	}
	return line + " and " + text.Count(cov.Pods, "running pod")
}

func countSkipped(skipped []Skipped) string {
	if slices.ContainsFunc(skipped, func(skip Skipped) bool { return skip.Line > 0 }) {
		return text.Count(len(skipped), "document")
	}
	return text.Count(len(skipped), "file")
}
