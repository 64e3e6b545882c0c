package kinds

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// SnapshotFormat is the format that is written, and the latest that is read.
const SnapshotFormat = 2

// Contents are the spec of a snapshot's record. Format 1 has no record.
type Contents struct {
	Format int `json:"format"`
	// Stable says that the workloads' pods, and all that comes and goes with them, were left out.
	Stable bool `json:"stable,omitempty"`
	// Supplied are the kinds of which the snapshot has all that the cluster had, be that none.
	Supplied []string `json:"supplied,omitempty"`
}

// ContentsOf reads a record, and refuses one of a later format.
func ContentsOf(record map[string]any) (Contents, error) {
	var c Contents
	spec := field.NewPath("spec")
	errs := decode.Value(record["spec"], &c, spec)
	if c.Format > SnapshotFormat { // its other fields may have changed
		const detail = "the snapshot is of format %d, and this hwfit reads up to format %d; " +
			"upgrade hwfit, or take the snapshot again with this one"
		return c, field.Forbidden(spec.Child("format"), fmt.Sprintf(detail, c.Format, SnapshotFormat))
	}
	return c, errs.ToAggregate()
}

// OfItems returns the row of the items in a typed list such as a NodeList, or nil.
func OfItems(list schema.GroupKind) *Kind {
	kind, isList := strings.CutSuffix(list.Kind, "List")
	if !isList {
		return nil
	}
	return Named(schema.GroupKind{Group: list.Group, Kind: kind})
}

// BelongsToNode reports whether a pod is a DaemonSet's or a static one. Stable snapshots
// have only such pods, so they do not show that the workloads' pods were supplied.
func BelongsToNode(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
}
