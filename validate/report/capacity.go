package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate"
)

// A Capacity reports what [validate.Checker.CapacityEach] found.
type Capacity struct {
	Sets   []validate.Capacity
	Result validate.Result
}

// WriteJSON writes an object with the fields capacity, findings and coverage. No list in it is null.
func (c Capacity) WriteJSON(w io.Writer) error {
	return writeJSON(w, struct {
		Capacity []validate.Capacity `json:"capacity"`
		Findings []validate.Finding  `json:"findings"`
		Coverage validate.Coverage   `json:"coverage"`
	}{orEmpty(c.Sets), orEmpty(c.Result.Findings), c.Result.Coverage})
}

// WriteText writes the findings, a row for each pod set, and the reasons. The last line says what was covered.
func (c Capacity) WriteText(w io.Writer, s Style) error {
	b := new(strings.Builder)
	for i := range c.Result.Findings {
		writeFinding(b, s, &c.Result.Findings[i])
	}
	rows := newTable("WORKLOAD", "POD SET", "PODS", "LIMITED BY", "AS WRITTEN")
	for _, set := range c.Sets {
		verdict := cell{text: string(set.Verdict), color: colorOf(set.Verdict)}
		rows = append(rows, []cell{word(set.Object), word(set.PodSet), number(set.Pods), word(set.LimitedBy), verdict})
	}
	if len(c.Sets) > 0 {
		rows.write(b, s)
		b.WriteByte('\n')
	}
	for _, set := range c.Sets {
		if set.Reason != "" {
			fmt.Fprintln(b, s.paint(bold, set.Object+" "+set.PodSet+":"))
			writeIndented(b, s, set.Reason)
			b.WriteByte('\n')
		}
	}
	cov := c.Result.Coverage
	counted := fmt.Sprintf("Counted the pods of %s%s %s.",
		text.Count(cov.Workloads, "workload"), text.Pick(cov.Workloads, "", ", each alone,"), against(cov))
	fmt.Fprintln(b, s.paint(plain, counted))
	return flush(w, b)
}
