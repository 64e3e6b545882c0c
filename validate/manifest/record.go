package manifest

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// recordType is that of the first object of a snapshot, which says what it holds.
var recordType = metav1.TypeMeta{APIVersion: "hwfit.io/v1alpha1", Kind: "Snapshot"}

func isRecord(d Document) bool {
	return d.Kind == recordType.Kind && d.GroupVersionKind().Group == recordType.GroupVersionKind().Group
}

func contentsOf(record Document) (kinds.Contents, error) {
	object, err := decode.Object(record.JSON)
	if err != nil {
		return kinds.Contents{}, err
	}
	return kinds.ContentsOf(object)
}

// suppliedBy returns the kinds of which a document shows that they were supplied.
func suppliedBy(d Document) []string {
	name := d.GroupVersionKind().GroupKind()
	kind := kinds.Named(name)
	pod, _ := d.Object.(*corev1.Pod)
	switch {
	case d.Skipped == anEmptyList:
		kind = kinds.OfItems(name)
	case d.Skipped != "", kind == kinds.Pod && (pod == nil || kinds.BelongsToNode(pod)):
		return nil
	case isRecord(d):
		contents, _ := contentsOf(d) // reading has refused a bad one
		return contents.Supplied
	}
	if kind == nil {
		return nil
	}
	return []string{kind.Kind}
}

// record returns the record of a snapshot whose inputs had some kinds.
func (o SnapshotOptions) record(supplied map[string]bool) ([]byte, error) {
	for _, kind := range kinds.All {
		if o.Stable && (kind.Volatile || kind == kinds.Pod) {
			delete(supplied, kind.Kind)
		}
	}
	return o.encode(struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            kinds.Contents    `json:"spec"`
	}{
		recordType, metav1.ObjectMeta{Name: "contents"},
		kinds.Contents{Format: kinds.SnapshotFormat, Stable: o.Stable, Supplied: slices.Sorted(maps.Keys(supplied))},
	})
}
