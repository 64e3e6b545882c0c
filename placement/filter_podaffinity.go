package placement

import (
	"math"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/selector"
)

// selectPods visits the pods that match a selector: the cohorts of an index and,
// if it is the cluster's own, the upcoming queries. It may leave out pods in
// other namespaces than those given, if any.
func (e *evaluation) selectPods(from *podIndex, namespaces []string, s selector.Selector, visit podVisitor) {
	from.selectCohorts(namespaces, s, visit)
	for i, q := range e.upcoming {
		if from == &e.podIndex && s.Matches(q.labels) {
			visit(cohort{namespace: q.namespace, labels: q.labels}, countable{upcoming: i + 1})
		}
	}
}

// selectFor visits the pods that one of the query's terms matches.
func (e *evaluation) selectFor(t *podTerm, from *podIndex, visit podVisitor) {
	namespaces := t.namespaces
	if t.namespaceSelector != nil {
		namespaces = nil
	}
	e.selectPods(from, namespaces, t.selector, func(c cohort, pods countable) {
		if e.covers(t, incoming, c.namespace) {
			visit(c, pods)
		}
	})
}

// runningTerms visits the terms of other pods that match the query's pod, with
// the pods that have each. Upcoming pods will be running by the time they count.
func (e *evaluation) runningTerms(index *selectorIndex[termRef], visit func(*podTerm, countable)) {
	q := e.q
	var buf [4]termRef
	for _, ref := range index.candidates(buf[:0], q.namespace, q.labels) {
		if e.termMatches(ref.term, running, q.namespace, q.labels) {
			visit(ref.term, countable{nodes: e.templates.Row(ref.template).Value.nodes, id: ref.template})
		}
	}
	for i, other := range e.upcoming {
		for j := range other.podTerms {
			if t := &other.podTerms[j]; e.termIndex(t) == index && e.termMatches(t, running, q.namespace, q.labels) {
				visit(t, countable{upcoming: i + 1})
			}
		}
	}
}

// attractedTo reports whether a pod matches all of the query's required affinity.
func (e *evaluation) attractedTo(namespace string, labels selector.Labels) bool {
	for i := range e.q.podTerms {
		if t := &e.q.podTerms[i]; t.attracts() && !e.termMatches(t, incoming, namespace, labels) {
			return false
		}
	}
	return true
}

// countAffinity adds a rule for each term of required affinity.
func (e *evaluation) countAffinity() {
	start := len(e.countRules)
	for i := range e.q.podTerms {
		if t := &e.q.podTerms[i]; t.attracts() {
			e.countRules = append(e.countRules, countRule{
				tally: e.newWholeTally(t.topologyKey), kind: PodAffinity, index: i,
				least: 1, most: math.MaxInt64, needsKey: true,
			})
		}
	}
	rules := e.countRules[start:]
	if len(rules) == 0 {
		return
	}
	countIn := func(from *podIndex) {
		e.selectFor(&e.q.podTerms[rules[0].index], from, func(c cohort, pods countable) {
			if e.attractedTo(c.namespace, c.labels) {
				for _, r := range rules {
					r.addAll(pods, 1)
				}
			}
		})
	}
	countIn(&e.podIndex)
	if !e.attractedTo(e.q.namespace, e.q.labels) {
		if e.departed != nil {
			countIn(e.departed)
		}
		return
	}
	// The first of some pods that need only each other may go anywhere.
	if !slices.ContainsFunc(rules, func(r countRule) bool { return len(r.touched) > 0 }) {
		for i := range rules {
			rules[i].least = 0
		}
	}
}

// countAntiAffinity adds a rule for each term of required anti-affinity.
func (e *evaluation) countAntiAffinity() {
	for i := range e.q.podTerms {
		t := &e.q.podTerms[i]
		if !t.repels() {
			continue
		}
		near := e.newTally(t.topologyKey)
		e.selectFor(t, &e.podIndex, func(_ cohort, pods countable) { near.addAll(pods, 1) })
		e.countRules = append(e.countRules, countRule{tally: near, kind: PodAntiAffinity, index: i})
	}
}

// countRunningAntiAffinity adds a rule for each topology in which running pods
// keep this one away.
func (e *evaluation) countRunningAntiAffinity() {
	var byKey []*tally
	e.runningTerms(&e.repelling, func(t *podTerm, pods countable) {
		e.tallyFor(&byKey, t.topologyKey).addAll(pods, 1)
	})
	slices.SortFunc(byKey, func(a, b *tally) int { return strings.Compare(a.key, b.key) })
	for _, near := range byKey {
		e.countRules = append(e.countRules, countRule{tally: near, kind: RunningAntiAffinity})
	}
}

// weighAffinity adds up, by topology, how much each domain draws the pod: by
// its own preferences, and by those of running pods.
func (e *evaluation) weighAffinity() (byKey []*tally) {
	for i := range e.q.podTerms {
		if t := &e.q.podTerms[i]; !t.required {
			pull := e.tallyFor(&byKey, t.topologyKey)
			e.selectFor(t, &e.podIndex, func(_ cohort, pods countable) { pull.addAll(pods, t.weight) })
		}
	}
	e.runningTerms(&e.scoring, func(t *podTerm, pods countable) {
		e.tallyFor(&byKey, t.topologyKey).addAll(pods, t.weight)
	})
	return byKey
}
