package cli

import (
	"fmt"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate/report"
)

// Models lists the catalog, or the models that a name may mean.
func (r *Run) Models(name string) error {
	models := accel.Default().Models()
	if name != "" {
		models = accel.Default().Lookup(name)
		if len(models) == 0 {
			return fmt.Errorf("the catalog has no model %q; hwfit models lists them all", name)
		}
	}
	return r.write(report.NewModels(models))
}
