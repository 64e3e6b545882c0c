package workload

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// readWrapped reads an object that is written inside the builder's own.
func (b *builder) readWrapped(object map[string]any) (*Workload, error) {
	inner := &builder{reader: b.reader, namespace: b.namespace, wrapped: true}
	return inner.read(&unstructured.Unstructured{Object: object})
}

// adopt adds the pods of an object that is written at the location, and returns
// its stages. The sets are named after prefix. Outer turns the object's paths into ours.
func (b *builder) adopt(inner *Workload, at Location, prefix string, outer func(*field.Path) *field.Path) [][]int {
	first := len(b.sets)
	for i := range inner.PodSets {
		s := &inner.PodSets[i]
		s.moveTo(at)
		s.object = b.object
		if s.CountPath != nil {
			s.CountPath = outer(s.CountPath)
		}
		if prefix != "" {
			s.Name = strings.TrimSuffix(prefix+"-"+s.Name, "-"+mainSet)
		}
		s.Rollout = nil // a wrapped object is not updated in place
		b.sets = append(b.sets, s)
	}
	b.Groups = append(b.Groups, shifted(inner.Groups, first)...)
	for _, ref := range inner.Missing {
		ref.Path = outer(ref.Path)
		b.Missing = append(b.Missing, ref)
	}
	for _, c := range inner.Caveats {
		c.Path = outer(c.Path)
		b.Caveats = append(b.Caveats, c)
	}
	for _, stage := range inner.Stages {
		for i := range stage {
			stage[i] += first
		}
	}
	return inner.Stages
}

// moveTo makes the set's locations those of an object that is written at the location.
func (s *PodSet) moveTo(at Location) {
	s.Spec = s.Spec.under(at)
	if !s.Resources.IsZero() {
		s.Resources = s.Resources.under(at)
	}
	if !s.metadata.IsZero() {
		s.metadata = s.metadata.under(at)
	}
	for i := range s.origins {
		s.origins[i].at = s.origins[i].at.under(at)
	}
}

// shifted returns some groups for sets that have moved up by some indexes.
func shifted(groups []Group, by int) []Group {
	groups = slices.Clone(groups)
	for i := range groups {
		g := &groups[i]
		g.Members, g.Subgroups, g.Rollout = slices.Clone(g.Members), shifted(g.Subgroups, by), nil
		for j := range g.Members {
			g.Members[j].Set += by
		}
	}
	return groups
}
