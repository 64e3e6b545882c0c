package verdict

import (
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// omissions are what the cluster's files leave out, and could place the pods of a set that fails.
func omissions(*simulate.Trial, *prepare.Set) []NotEvaluated { return nil }
