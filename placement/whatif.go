package placement

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/selector"
)

// Vacated returns a fork whose nodes are empty, in constant time. A pod that
// fits there and not here is kept out by other pods. Those that a required pod
// affinity asks for still count for it.
func (c *Cluster) Vacated() *Cluster { return c.read().vacated().cluster() }

func (s *state) vacated() *state {
	f := s.fork()
	f.editColumns(func(col *column) { col.free, col.imputed = col.allocatable, cow.Vec[int64]{} })
	f.podIndex, f.departed = podIndex{}, cmp.Or(s.departed, &s.podIndex)
	return f
}

// Bare is [Cluster.Vacated], but the pods of DaemonSets and static ones, which
// never leave, still hold their resources and devices. They are not listed.
func (c *Cluster) Bare() *Cluster {
	s := c.read()
	f := s.vacated()
	f.editColumns(func(col *column) { col.free = col.bare })
	if s.departed != nil {
		f.keepResidents(&s.departed.deviceUse)
	}
	f.keepResidents(&s.deviceUse)
	return f.cluster()
}

// Forget removes the pods that [Cluster.Assume] added for a query.
func (c *Cluster) Forget(q *Query) {
	q = q.orNothing()
	_ = c.write(func(s *state) error {
		cohort, template := s.cohorts.ID(q.cohort()), s.templates.ID(templateKey{compiled: &q.rules})
		if cohort == 0 {
			return nil
		}
		var pods []*pod
		for n := range s.cohorts.Row(cohort).Value.All() {
			pods = append(pods, s.podsWhere(n, func(p *pod) bool { return p.template == template })...)
		}
		for _, p := range pods {
			s.evict(p)
		}
		return nil
	})
}

// DeletePods removes and returns the pods that [Cluster.Pods] lists, such as
// those of a workload that is about to be replaced. Their claims fare as in [Cluster.Evict].
func (c *Cluster) DeletePods(namespace string, selector *metav1.LabelSelector) (deleted []Pod, err error) {
	err = c.write(func(s *state) error {
		pods, err := s.selectPods(inNamespace(namespace), selector)
		deleted = s.describePods(pods)
		for _, p := range pods {
			s.dismiss(p)
		}
		return err
	})
	return deleted, err
}

// A Move is a pod that leaves its node.
type Move struct {
	Pod Pod
	// To is the node of its replacement. It is empty if that fits nowhere, or if
	// the pod is terminating or has no controller. An assumed pod is always replaced.
	To string
	// NotEvaluated lists what could make To differ.
	NotEvaluated []Unknown
}

// Drain cordons a node and evicts its pods, other than those of DaemonSets and
// static ones. It assumes a replacement for each on its best node, highest
// priority first, without regard to images or disruption budgets.
func (c *Cluster) Drain(node string) (moves []Move, err error) {
	err = c.write(func(s *state) error {
		n := s.lookup(node)
		if n == 0 {
			return errNoNode(node)
		}
		s.cordoned.Add(s.owner, n)
		pods := s.podsWhere(n, func(p *pod) bool { return !s.cohortOf(p).controller.isPerNode() })
		s.sortByPriority(pods)
		var replacements []*Query
		for _, p := range pods {
			moves = append(moves, Move{Pod: s.describePod(p)})
			replacements = append(replacements, s.replacement(p))
			s.dismiss(p)
		}
		s.refreshDevices()
		for i, q := range replacements {
			moves[i].NotEvaluated = s.unknowns(q)
			if to := s.place(q, 1, nil); len(to) > 0 {
				moves[i].To = s.name(to[0])
				s.assume(q, to)
			}
		}
		return nil
	})
	return moves, err
}

// replacement returns the pod that p's controller would make for it, or nil.
func (s *state) replacement(p *pod) *Query {
	c := s.cohortOf(p)
	if c.terminating || c.controller == (Owner{}) && !c.assumed {
		return nil
	}
	return &Query{
		namespace: c.namespace, name: p.name, labels: c.labels, controller: c.controller,
		priority: p.priority, rules: *s.rulesOf(p), demand: p.demand, claims: valueOf(p.claims),
	}
}

// An Eviction is a pod that a NoExecute taint removes.
type Eviction struct {
	Pod Pod
	// After is how long the pod's tolerationSeconds let it stay.
	After time.Duration
}

// Taint adds a taint to a node, in place of any with the same key and effect. If
// the effect is NoExecute, it removes and returns the pods that the node's taints
// then evict, soonest first.
func (c *Cluster) Taint(node string, taint corev1.Taint) (evictions []Eviction, err error) {
	if err := checkTaint(taint); err != nil {
		return nil, selector.Within(err, "taint")
	}
	err = c.write(func(s *state) error {
		n := s.lookup(node)
		if n == 0 {
			return errNoNode(node)
		}
		taints := s.retaint(n, taintOf(taint))
		for _, p := range s.podsWhere(n, func(*pod) bool { return taint.Effect == corev1.TaintEffectNoExecute }) {
			// The kubelet keeps a static pod running, whatever becomes of its mirror.
			static := s.cohortOf(p).controller.Kind == staticPodKind
			if after, evicted := s.rulesOf(p).evictedBy(taints); evicted && !static {
				evictions = append(evictions, Eviction{s.describePod(p), after})
				s.dismiss(p)
			}
		}
		return nil
	})
	slices.SortStableFunc(evictions, func(a, b Eviction) int { return cmp.Compare(a.After, b.After) })
	return evictions, err
}

func checkTaint(t corev1.Taint) *field.Error {
	if err := selector.CheckKey(t.Key); err != nil {
		return selector.Within(err, "key")
	}
	if err := selector.CheckValue(t.Value); err != nil {
		return selector.Within(err, "value")
	}
	if t.Effect == "" {
		return field.Required(field.NewPath("effect"), "")
	}
	return checkEffect(t.Effect)
}

// retaint adds a taint to a node, and returns all that it then has.
func (s *state) retaint(n nodeID, added corev1.Taint) []corev1.Taint {
	old := s.nodes.Row(n).Value
	row := *old
	row.taints = nil
	for _, t := range old.taints {
		if t.Key == added.Key && t.Effect == added.Effect {
			s.taints.Shrink(s.owner, t, func(p *posting) bool { return p.Remove(s.owner, n) })
		} else {
			row.taints = append(row.taints, t)
		}
	}
	s.addTaint(&row, n, added)
	s.setRow(n, &row)
	return row.taints
}

// evictedBy returns when taints evict a pod. For each one, its first matching
// toleration decides.
func (r *rules) evictedBy(taints []corev1.Taint) (after time.Duration, evicted bool) {
	seconds := int64(math.MaxInt64 / time.Second)
	for _, t := range taints {
		if t.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		switch toleration := r.tolerationFor(t); {
		case toleration == nil:
			return 0, true
		case toleration.seconds != forever:
			seconds = min(seconds, toleration.seconds)
			evicted = true
		}
	}
	return time.Duration(seconds) * time.Second, evicted
}
