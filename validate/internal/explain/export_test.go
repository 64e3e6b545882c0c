package explain

import (
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// Fixes returns those that an explanation offers.
func (e *Explainer) Fixes(f *simulate.Failure) []*fix.Fix {
	return e.search(e.diagnoseOn(f, e.Prover.Trial.Before.Cluster, e.Prover.Trial.Plan))
}
