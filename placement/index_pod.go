package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/selector"
)

// A podIndex holds the pods that take up room. Questions are answered from
// their cohorts and templates, which many pods share.
type podIndex struct {
	podsByName cow.Map[string, cow.Map[string, *pod]] // by namespace, then name
	podsOn     cow.Vec[set[*pod]]                     // by node
	priorities counts                                 // pods by priority
	podCount   int

	cohortIndex
	templateIndex

	nominated cow.Map[objectKey, nomination]

	claimUsers cow.Map[objectKey, counts] // by claim, the nodes of its pods
	bindings   cow.Map[objectKey, heldBinding]
	taken      cow.Map[string, int32] // by free volume, the assumed pods that have bound it

	deviceUse
}

// A pod is immutable.
type pod struct {
	name     string
	node     nodeID
	cohort   cohortID
	template templateID
	priority int32
	demand   demand
	claims   *[]podClaim // or nil: few pods have any, and there are many pods
}

// A nomination is a pending pod's claim on a node where it preempted others.
type nomination struct {
	node     string
	priority int32
}

// counts is a multiset, such as of the nodes of some pods.
type counts = cow.Map[int32, int32]

func count[K comparable](o *cow.Owner, c *cow.Map[K, int32], key K, delta int32) {
	n := c.Edit(o, key)
	*n += delta
	if *n == 0 {
		c.Delete(o, key)
	}
}

// controllerOf does without metav1.GetControllerOf, whose interface would move the pod to the heap.
func controllerOf(obj *corev1.Pod) Owner {
	for i := range obj.OwnerReferences {
		if ref := &obj.OwnerReferences[i]; valueOf(ref.Controller) {
			return Owner{ref.Kind, ref.Name}
		}
	}
	return Owner{}
}

func priorityOf(obj *corev1.Pod) int32 { return *cmp.Or(obj.Spec.Priority, new(int32)) }

func (s *state) setPod(obj *corev1.Pod) error {
	key, finished := keyOf(obj), resources.IsFinished(obj)
	if finished || obj.Spec.NodeName == "" {
		s.deletePod(key)
		if node := obj.Status.NominatedNodeName; node != "" && !finished {
			*s.nominated.Edit(s.owner, key) = nomination{node, priorityOf(obj)}
		}
		return nil
	}
	p, err := s.bind(key, obj)
	if err != nil {
		return err
	}
	// The old version leaves last, so that what the two share stays in place.
	s.deletePod(key)
	*s.podsByName.Edit(s.owner, key.namespace).Edit(s.owner, key.name) = p
	return nil
}

// bind gives a running pod its room on its node.
func (s *state) bind(key objectKey, obj *corev1.Pod) (_ *pod, err error) {
	p := &pod{name: key.name, priority: priorityOf(obj)}
	if claims := namedClaims(&obj.Spec); claims != nil {
		p.claims = new(claims)
	}
	p.demand, err = demandOf(&obj.Spec, &obj.Status)
	if err != nil {
		return nil, err
	}
	if err := s.checkTotals([]nodeID{s.nodes.ID(obj.Spec.NodeName)}, &p.demand); err != nil {
		return nil, err
	}
	p.template, err = s.templateOf(key.namespace, obj)
	if err != nil {
		return nil, err
	}
	p.node = s.number(obj.Spec.NodeName)
	p.cohort = s.addCohort(cohort{
		namespace: key.namespace, labels: selector.LabelsOf(obj.Labels), controller: controllerOf(obj),
		terminating: obj.DeletionTimestamp != nil,
	})
	s.account(p, 1)
	s.weigh(p.node)
	s.attachDevices(p, runningDevices(key.namespace, obj))
	return p, nil
}

// deletePod removes the running or nominated pod of a name, if there is one.
func (s *state) deletePod(key objectKey) {
	s.nominated.Delete(s.owner, key)
	if p := s.podsByName.At(key.namespace).At(key.name); p != nil {
		s.evict(p)
	}
}

// evict removes a pod, whether it was set or assumed.
func (s *state) evict(p *pod) {
	if c := s.cohortOf(p); !c.assumed {
		deleteNested(s.owner, &s.podsByName, c.namespace, p.name)
	}
	s.detachDevices(p)
	s.account(p, -1)
	s.weigh(p.node)
	s.releaseNode(p.node)
}

// account counts a pod in or, with a delta of -1, out. Its node must then be weighed.
func (s *state) account(p *pod, delta int32) {
	if on := s.podsOn.Edit(s.owner, p.node); delta > 0 {
		on.Edit(s.owner, p)
	} else {
		on.Delete(s.owner, p)
	}
	s.podCount += int(delta)
	count(s.owner, &s.priorities, p.priority, delta)
	s.hold(p.node, &p.demand, int(delta))
	if s.cohortOf(p).controller.isPerNode() {
		s.reserve(p.node, &p.demand, int(delta))
	}
	if p.claims != nil {
		s.countClaims(p, delta)
	}
	s.countCohort(p, delta)
	s.countTemplate(p, delta)
}

func (o Owner) isPerNode() bool { return o.Kind == daemonSetKind || o.Kind == staticPodKind }

// cohort returns that of the query's pods, once they are assumed.
func (q *Query) cohort() cohort {
	return cohort{namespace: q.namespace, labels: q.labels, controller: q.controller, assumed: true}
}

// assume adds pods of a query to the nodes. They have no entry by name.
func (s *state) assume(q *Query, nodes []nodeID) {
	if len(nodes) == 0 {
		return
	}
	p := pod{name: q.name, priority: q.priority, demand: q.demand}
	p.cohort = s.addCohort(q.cohort())
	p.template = s.addTemplate(templateKey{compiled: &q.rules}, &q.rules)
	binds, usesDevices := len(q.claims) > 0, s.mayUseDevices(q)
	if usesDevices {
		s.refreshDevices()
	}
	if !binds && !usesDevices { // the order makes no difference, and this one is the quickest
		nodes = slices.Sorted(slices.Values(nodes))
	}
	for i, n := range nodes {
		p.node = n
		if binds {
			p.claims = s.claimsOn(q, p.node)
			binds = slices.ContainsFunc(*p.claims, podClaim.hasOwnVolume) // else the rest have the same claims
		}
		added := new(p)
		s.account(added, 1)
		if isLastHere := i+1 == len(nodes) || nodes[i+1] != n; isLastHere {
			s.weigh(n)
		}
		if usesDevices {
			s.allocateFor(q, added)
		}
	}
}
