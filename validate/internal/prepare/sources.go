package prepare

import (
	"slices"

	"github.com/hwfit/hwfit/validate/internal/state"
)

// shareSources lets Argo's workloads take their pods from the other inputs.
func shareSources(view *state.View, inputs []Input) {
	if !slices.ContainsFunc(inputs, func(in Input) bool { return in.ID.Kind.Group == "argoproj.io" }) {
		return
	}
	for i := range inputs {
		if in := &inputs[i]; in.Err == nil {
			view.AddSource(in.Document)
		}
	}
}
