package profile_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/profile"
)

func TestKindsAreThoseOfTheTable(t *testing.T) {
	want, got := map[schema.GroupKind]bool{}, map[schema.GroupKind]bool{}
	for _, row := range kinds.All {
		if row.Role == kinds.Profile {
			want[row.GroupKind()] = !row.ClusterScoped
		}
	}
	for _, name := range profile.Kinds() {
		got[name] = true // a Set keeps every format by namespace
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("whether each kind is namespaced (-table +profile):\n%s", diff)
	}
}
