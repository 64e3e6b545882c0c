package placement

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A Reason is a cause as it applies to one node.
type Reason struct {
	Cause
	// Value is the node's value of the label that Key names, such as its zone.
	// It is empty if the node has none.
	Value string
	// Unmet has, for a node affinity of several terms, the first requirement of
	// each that the node fails. For RunningAntiAffinity, it has the terms.
	Unmet []string
	// For Resource: what the node has in all, what is free, and how much more
	// the pod needs.
	Allocatable, Free, Missing resource.Quantity
	// Pods are those in the way: that hold the resource or the devices (most first) or the
	// port, or that an anti-affinity keeps apart from this one.
	Pods []Pod
}

// Reasons returns all that keeps the pod off one node, with names and numbers.
func (x Explanation) Reasons(node string) (reasons []Reason) {
	for _, cause := range x.Causes {
		if cause.Rejected.Has(node) {
			reasons = append(reasons, x.reason(cause, x.state.lookup(node)))
		}
	}
	return reasons
}

func (x Explanation) reason(cause Cause, n nodeID) Reason {
	s, q := x.state, x.query
	r := Reason{Cause: cause}
	switch cause.Kind {
	case NodeSelector, NodeAffinity, PodAffinity, PodAntiAffinity, RunningAntiAffinity, Spread:
		r.Value, _ = s.label(n, cause.Key)
	}
	switch cause.Kind {
	case NodeAffinity:
		if len(q.required) > 1 {
			label := func(key string) (string, bool) { return s.label(n, key) }
			for _, term := range q.required {
				r.Unmet = append(r.Unmet, term.FirstUnmet(s.name(n), label).String())
			}
		}
	case Resource:
		name := corev1.ResourceName(cause.Key)
		col := s.column(name)
		free := col.free.At(n)
		r.Allocatable = quantityOf(name, col.allocatable.At(n))
		r.Free = quantityOf(name, max(free, 0))
		r.Missing = quantityOf(name, q.demand.of(name)-free)
		holders := s.podsWhere(n, func(p *pod) bool { return p.demand.of(name) > 0 })
		slices.SortStableFunc(holders, func(a, b *pod) int { return cmp.Compare(b.demand.of(name), a.demand.of(name)) })
		r.Pods = s.describePods(holders)
	case Devices:
		r.Pods = s.podsHolding(q, cause.Key, n)
	case HostPort:
		holders := s.podsWhere(n, func(p *pod) bool { return s.rulesOf(p).clashesWith(q.ports[cause.index]) })
		r.Pods = s.describePods(holders)
	case PodAntiAffinity, RunningAntiAffinity:
		x.findRepelled(&r)
	}
	return r
}

// findRepelled names the pods that an anti-affinity keeps apart from the query's.
func (x Explanation) findRepelled(r *Reason) {
	e := x.state.begin(x.query)
	defer e.end()
	domain, found := e.labels.nodesOf(pair{r.Key, r.Value}), map[*pod]bool{}
	collect := func(pods countable, is func(*pod) bool) (some bool) {
		for n := range pods.nodes.All() {
			if !domain.Has(n) {
				continue
			}
			for p := range e.podsOn.At(n).All() {
				if is(p) {
					found[p], some = true, true
				}
			}
		}
		return some
	}
	if r.Kind == PodAntiAffinity {
		e.selectFor(&e.q.podTerms[r.index], &e.podIndex, func(_ cohort, pods countable) {
			collect(pods, func(p *pod) bool { return p.cohort == pods.id })
		})
	} else {
		e.runningTerms(&e.repelling, func(t *podTerm, pods countable) {
			if t.topologyKey == r.Key && collect(pods, func(p *pod) bool { return p.template == pods.id }) {
				rule, _ := t.describe()
				r.Unmet = append(r.Unmet, rule)
			}
		})
		r.Unmet = slices.Compact(slices.Sorted(slices.Values(r.Unmet)))
	}
	pods := slices.Collect(maps.Keys(found))
	e.sortPods(pods)
	r.Pods = e.describePods(pods)
}

// A Domain is one value of a topology key, with the pods counted in it.
type Domain struct {
	Name string
	Pods int
}

// Domains returns, for a cause of kind [Spread], every domain that the
// constraint counts, by name. The emptiest of them sets the limit for the rest.
func (x Explanation) Domains(cause Cause) (domains []Domain) {
	if x.state == nil || cause.Kind != Spread {
		return nil
	}
	e := x.state.begin(x.query)
	defer e.end()
	e.filterByNode()
	e.countSpread()
	for _, r := range e.countRules {
		if r.index != cause.index {
			continue
		}
		seen := map[int32]bool{}
		for n := range r.on.All() {
			if d := r.domain(n); !seen[d] {
				seen[d] = true
				name, _ := e.label(n, r.key)
				domains = append(domains, Domain{name, int(r.counts[d])})
			}
		}
	}
	slices.SortFunc(domains, func(a, b Domain) int { return strings.Compare(a.Name, b.Name) })
	return domains
}
