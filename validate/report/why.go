package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate"
)

// A Why reports what [validate.Checker.Why] found.
type Why struct {
	Result validate.Result
	// Scope says which pods were asked about, such as "in namespace ml". Empty means all.
	Scope string
}

// WriteJSON writes what [Check.WriteJSON] does.
func (y Why) WriteJSON(w io.Writer) error { return Check{Result: y.Result}.WriteJSON(w) }

// WriteText writes each finding, and where the pods go that need none. The last line says what was covered.
func (y Why) WriteText(w io.Writer, s Style) error {
	b := new(strings.Builder)
	hasFinding := map[string]bool{}
	for i := range y.Result.Findings {
		writeFinding(b, s, &y.Result.Findings[i])
		hasFinding[y.Result.Findings[i].Object] = true
	}
	others := slices.DeleteFunc(slices.Clone(y.Result.Placements), func(p validate.Placement) bool {
		return hasFinding[p.Object]
	})
	for i := range others {
		writePlacement(b, s, &others[i])
	}
	if len(others) > 0 {
		b.WriteByte('\n')
	}
	fmt.Fprintln(b, s.paint(Check{Result: y.Result}.tally()), s.paint(plain, y.coverage()))
	return flush(w, b)
}

func (y Why) coverage() string {
	cov := y.Result.Coverage
	line := "Found no pod that waits"
	if cov.Workloads > 0 {
		line = "Explained the waiting pods of " + text.Count(cov.Workloads, "workload")
	}
	if y.Scope != "" {
		line += " " + y.Scope
	}
	among := text.Count(cov.Nodes, "node")
	if cov.Pools > 0 {
		among += ", " + text.Count(cov.Pools, "autoscaled pool")
	}
	return fmt.Sprintf("%s, among %s and %s%s.", line, among, text.Count(cov.Pods, "running pod"), ignoredText(cov))
}
