package placement

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxTerms is the most pod affinity terms and spread constraints that a query
// can have in all. Each needs a count for every domain.
const MaxTerms = 256

// A Query is a pod, parsed for placing. It is immutable, safe for concurrent
// use, and tied to no cluster. A nil query fits nowhere.
type Query struct {
	namespace, name string
	labels          labelSet
	controller      Owner
	priority        int32
	priorityClass   string // if admission has yet to turn it into a priority
	mayPreempt      bool
	needsRestartAll bool
	nodeName        string
	nominatedNode   string

	rules
	demand demand
	// NodeResourcesFit scores a new pod without its pod-level resources, though
	// it filters with them and counts them once the pod runs. Nil if it has none.
	scoredAs *demand
	images   []string
	claims   []string

	replicas selector // from WithController
	packing  []amount // from WithPacking: the weights
}

// rules are the constraints of a pod's spec. Running pods have them too.
type rules struct {
	nodeRules
	tolerations []toleration
	ports       []hostPort
	podTerms    []podTerm
	spread      []spreadConstraint
	unknowns    []Unknown
}

// An Option adjusts what [Compile] assumes.
type Option struct {
	apply func(*Query) error
}

// WithController says that the pod is a replica of a ReplicaSet or StatefulSet
// with this selector, so that the scheduler spreads it from the others by
// default. A pod whose owner is in the cluster does not need it.
func WithController(selector *metav1.LabelSelector) Option {
	return Option{func(q *Query) error {
		if selector == nil {
			return nil
		}
		var err *field.Error
		if q.replicas, err = parseLabelSelector(selector); err != nil {
			return within(err, "selector")
		}
		return nil
	}}
}

// WithPacking prefers the fullest nodes, as the scheduler's MostAllocated
// strategy does. A weight is from 1 to 100. No weights means 1 each for CPU and
// memory.
func WithPacking(weights map[corev1.ResourceName]int) Option {
	return Option{func(q *Query) error {
		q.packing = nil
		for name, weight := range weights {
			if weight < 1 || weight > maxWeight {
				return fmt.Errorf("the packing weight of %s is %d, and must be from 1 to %d", name, weight, maxWeight)
			}
			q.packing = append(q.packing, amount{name, int64(weight)})
		}
		if q.packing == nil {
			q.packing = evenWeights()
		}
		return nil
	}}
}

// Compile parses a pod, or a pod made from a template. It applies the API
// server's defaults, but not its admission plugins. The query keeps no pointer
// into the pod.
//
// The error for a malformed field is a [*field.Error].
func Compile(pod *corev1.Pod, options ...Option) (*Query, error) {
	if pod == nil {
		return nil, errors.New("pod is nil")
	}
	spec := &pod.Spec
	q := &Query{
		namespace:       cmp.Or(pod.Namespace, metav1.NamespaceDefault),
		name:            cmp.Or(pod.Name, pod.GenerateName),
		labels:          labelSetOf(pod.Labels),
		controller:      controllerOf(pod),
		priority:        priorityOf(pod),
		mayPreempt:      spec.PreemptionPolicy == nil || *spec.PreemptionPolicy != corev1.PreemptNever,
		needsRestartAll: restartsAllContainers(spec),
		nodeName:        spec.NodeName,
		nominatedNode:   pod.Status.NominatedNodeName,
		images:          imagesOf(spec),
		claims:          claimsOf(spec),
	}
	q.unknowns = unknownsOf(spec)
	if spec.Priority == nil {
		q.priorityClass = spec.PriorityClassName
	}
	var err error
	if q.demand, err = demandOf(spec, nil); err != nil {
		return nil, err
	}
	if spec.Resources != nil {
		containers := corev1.PodSpec{InitContainers: spec.InitContainers, Containers: spec.Containers, Overhead: spec.Overhead}
		q.scoredAs = new(demand)
		if *q.scoredAs, err = demandOf(&containers, nil); err != nil {
			return nil, err
		}
	}
	if err := q.parseForOthers(q.namespace, spec, q.labels); err != nil {
		return nil, err
	}
	if err := q.parseForItself(spec, q.labels); err != nil {
		return nil, err
	}
	if n := len(q.podTerms) + len(q.spread); n > MaxTerms {
		return nil, field.TooMany(field.NewPath("spec", "affinity"), n, MaxTerms)
	}
	for _, option := range options {
		if option.apply == nil {
			continue
		}
		if err := option.apply(q); err != nil {
			return nil, err
		}
	}
	return q, nil
}

// orNothing stands in for a nil query.
func (q *Query) orNothing() *Query {
	if q == nil {
		return &Query{rules: rules{nodeRules: nodeRules{required: []selector{selectNothing()}}}}
	}
	return q
}

// parseForOthers reads the rules that bear on other pods too.
func (r *rules) parseForOthers(namespace string, spec *corev1.PodSpec, labels labelSet) (err *field.Error) {
	r.ports = hostPortsOf(spec)
	r.podTerms, err = parsePodTerms(namespace, spec.Affinity, labels)
	return err
}

// parseForItself reads the rest.
func (r *rules) parseForItself(spec *corev1.PodSpec, labels labelSet) (err *field.Error) {
	if r.tolerations, err = parseTolerations(spec.Tolerations); err != nil {
		return err
	}
	if r.nodeRules, err = parseNodeRules(spec); err != nil {
		return err
	}
	r.spread, err = parseSpread(spec.TopologySpreadConstraints, labels)
	return err
}

// parseRunning reads the [rulesSpec] of a running pod. Its labels are not given,
// because the API server has merged them into its selectors already.
func parseRunning(namespace string, spec *corev1.PodSpec) (*rules, error) {
	r := &rules{unknowns: unknownsOf(spec)}
	if err := r.parseForOthers(namespace, spec, ""); err != nil {
		return nil, err
	}
	// Older API servers let in values that no node can have. Such a pod holds
	// its room all the same; only a replacement for it would fit nowhere.
	if r.parseForItself(spec, "") != nil {
		r.required = []selector{selectNothing()}
	}
	return r, nil
}
