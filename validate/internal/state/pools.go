package state

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
)

func (h *holders) changePools(op operation, row *kinds.Kind, obj runtime.Object) (err error) {
	if op == set {
		h.Autoscalers, err = h.Autoscalers.With(row, obj)
	} else {
		h.Autoscalers, err = h.Autoscalers.Without(row, obj)
	}
	return err
}

// notePoolDialects tells the profiles in which dialects new nodes will be labelled. It needs the lock held.
func (s *Store) notePoolDialects() {
	const noNode = "/pools"
	var dialects []string
	for _, labels := range s.Autoscalers.Labels() {
		dialects = append(dialects, s.catalog.DialectsOf(labels)...)
	}
	if s.dialects.replace(noNode, text.Distinct(dialects)) {
		s.Profiles.SetDialects(slices.Sorted(maps.Keys(s.dialects.nodes))...)
	}
}

// Pools returns those in which autoscalers may start nodes.
func (v *View) Pools() autoscale.Pools { return v.Autoscalers.Pools(v.Fleet, v.Catalog.Catalog) }
