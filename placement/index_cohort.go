package placement

import (
	"iter"
	"math"
	"slices"
	"unique"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/selector"
)

// A cohort is the pods that no selector can tell apart.
type cohort struct {
	namespace   string
	labels      selector.Labels
	controller  Owner
	terminating bool
	assumed     bool
}

type cohortID = int32

// A cohortIndex finds pods by their labels, and counts them by node.
type cohortIndex struct {
	cohorts        cow.Table[cohort, counts]
	cohortsByLabel cow.Map[string, cow.Map[string, set[cohortID]]] // by key, then value
}

// The namespace is filed as one more label, under a key that no label has.
const namespaceKey = "in namespace"

func (c *cohort) entries() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if yield(namespaceKey, c.namespace) {
			c.labels.All()(yield)
		}
	}
}

func (s *state) addCohort(c cohort) cohortID {
	if id := s.cohorts.ID(c); id != 0 {
		return id
	}
	// Every count of pods compares their namespace, which is quick if they share its bytes.
	c.namespace = unique.Make(c.namespace).Value()
	o := s.owner
	id, _ := s.cohorts.Add(o, c)
	for key, value := range c.entries() {
		s.cohortsByLabel.Edit(o, key).Edit(o, value).Edit(o, id)
	}
	return id
}

// countCohort counts a pod in or out, and drops the cohort with its last pod.
func (s *state) countCohort(p *pod, delta int32) {
	o, id := s.owner, p.cohort
	nodes := s.cohorts.Edit(o, id)
	count(o, nodes, p.node, delta)
	if nodes.Len() > 0 {
		return
	}
	c := s.cohortOf(p)
	for key, value := range c.entries() {
		s.cohortsByLabel.Shrink(o, key, func(values *cow.Map[string, set[cohortID]]) bool {
			deleteNested(o, values, value, id)
			return values.Len() == 0
		})
	}
	s.cohorts.Remove(o, id)
}

type podVisitor func(cohort, countable)

// selectCohorts visits the cohorts that match a selector, with their pods by
// node. If namespaces is not nil, it may leave out those in any others.
func (x *cohortIndex) selectCohorts(namespaces []string, s selector.Selector, visit podVisitor) {
	if slices.ContainsFunc(s, func(r selector.Requirement) bool { return r.Test == selector.Never }) {
		return
	}
	from, values, unmet := x.narrowest(namespaces, s)
	match := func(ids set[cohortID]) {
		for id := range ids.All() {
			if row := x.cohorts.Row(id); unmet.Matches(row.Key.labels) {
				visit(row.Key, countable{nodes: row.Value, id: id})
			}
		}
	}
	for _, value := range values {
		match(from.At(value))
	}
	if len(values) == 0 {
		for _, ids := range from.All() {
			match(ids)
		}
	}
}

// narrowest returns the values of the requirement with the fewest cohorts, where no
// values means all, and what the cohorts under them must yet be tested for.
func (x *cohortIndex) narrowest(
	namespaces []string, s selector.Selector,
) (from cow.Map[string, set[cohortID]], values []string, unmet selector.Selector) {
	from, values, unmet = x.cohortsByLabel.At(namespaceKey), namespaces, s
	least := math.MaxInt
	if namespaces != nil {
		least = sizeOf(from, namespaces, least)
	}
	for i := range s {
		r := &s[i]
		if r.Negate {
			continue
		}
		byValue := x.cohortsByLabel.At(r.Key)
		if size := sizeOf(byValue, r.Values, least); size < least {
			from, values, least = byValue, r.Values, size
			if len(s) == 1 && r.Test == selector.OneOf {
				unmet = nil
			}
		}
	}
	return from, values, unmet
}

// sizeOf counts the cohorts with one of the values, or any value, up to a limit.
func sizeOf(byValue cow.Map[string, set[cohortID]], values []string, limit int) (size int) {
	for _, value := range values {
		size += byValue.At(value).Len()
	}
	if len(values) == 0 {
		for _, ids := range byValue.All() {
			size += ids.Len()
			if size >= limit {
				break
			}
		}
	}
	return size
}
