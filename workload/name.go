package workload

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// refuseName refuses the object's name, once.
func (b *builder) refuseName(detail string) {
	path := field.NewPath("metadata", "name")
	if !slices.ContainsFunc(b.Refusals, func(e *field.Error) bool { return e.Field == path.String() }) {
		b.refuse(field.Invalid(path, b.name, detail))
	}
}

// checkServiceName refuses a name that no Service may have, for a controller that names one after the object.
func (b *builder) checkServiceName() {
	if len(validation.IsDNS1035Label(b.name)) > 0 {
		b.refuseName("must be at most 63 lower-case letters, digits and inner dashes, and start with a letter")
	}
}

// checkNameWith refuses a name that leaves no room in a label for what the controller appends.
func (b *builder) checkNameWith(suffix string) {
	if room := validation.LabelValueMaxLength - len(suffix); len(b.name) > room {
		const format = "must be at most %d characters, as the controller appends %q and may use %d in all"
		b.refuseName(fmt.Sprintf(format, max(room, 0), suffix, validation.LabelValueMaxLength))
	}
}

// revisionSuffix stands for what a StatefulSet appends to its name in the label of its pods' revision.
// One hash in four is shorter, so a name just above the limit works for some revisions.
const revisionSuffix = "-xxxxxxxxxx"
