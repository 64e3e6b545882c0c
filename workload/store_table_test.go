package workload

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/kinds"
)

func TestReferenceKindsAreThoseOfTheTable(t *testing.T) {
	want, got := map[schema.GroupKind]bool{}, map[schema.GroupKind]bool{}
	for _, row := range kinds.All {
		if row.Role == kinds.Runtime {
			want[row.GroupKind()] = !row.ClusterScoped
		}
	}
	for name, kind := range referenceKinds {
		got[name] = kind.namespaced
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("whether each kind is namespaced (-table +reader):\n%s", diff)
	}
}
