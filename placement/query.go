package placement

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

// MaxTerms is the most pod affinity terms and spread constraints that a query
// can have in all. Each needs a count for every domain.
const MaxTerms = 256

// A Query is a pod, parsed for placing. It is immutable, safe for concurrent
// use, and tied to no cluster. A nil query fits nowhere.
type Query struct {
	namespace, name string
	labels          selector.Labels
	controller      Owner
	priorityClass   string // if admission has yet to turn it into a priority
	priority        int32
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
	claims   []podClaim
	// Which containers want the other resources. Nil if there is one, or that is not known.
	byContainer []containerRequest

	replicas selector.Selector // from WithController
	packing  []amount          // from WithPacking: the weights
}

// rules are the constraints of a pod's spec. Running pods have them too.
type rules struct {
	nodeRules
	tolerations  []toleration
	ports        []corev1.ContainerPort
	podTerms     []podTerm
	spread       []spreadConstraint
	deviceClaims []podDeviceClaim
	unknowns     []Unknown
}

// An Option adjusts what [Compile] assumes.
type Option struct {
	apply func(*Query) error
}

// WithController says that the pod is a replica of a ReplicaSet or StatefulSet
// with this selector, so that the scheduler spreads it from the others by
// default. A pod whose owner is in the cluster does not need it.
func WithController(labelSelector *metav1.LabelSelector) Option {
	if labelSelector == nil {
		return Option{}
	}
	return Option{func(q *Query) error {
		replicas, err := selector.Parse(labelSelector)
		if err != nil {
			return selector.Within(err, "selector")
		}
		q.replicas = replicas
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
	// A pod from an informer's cache is seldom in the processor's. A copy on the
	// stack waits for memory once, where reading field by field would wait for each.
	copied := *pod
	pod, spec := &copied, &copied.Spec
	needs, err := demandOf(spec, nil)
	if err != nil {
		return nil, err
	}
	q := &Query{
		namespace:       cmp.Or(pod.Namespace, metav1.NamespaceDefault),
		name:            cmp.Or(pod.Name, pod.GenerateName),
		labels:          selector.LabelsOf(pod.Labels),
		controller:      controllerOf(pod),
		priority:        priorityOf(pod),
		mayPreempt:      spec.PreemptionPolicy == nil || *spec.PreemptionPolicy != corev1.PreemptNever,
		needsRestartAll: restartsAllContainers(spec),
		nodeName:        spec.NodeName,
		nominatedNode:   pod.Status.NominatedNodeName,
		demand:          needs,
		images:          imagesOf(spec),
	}
	if err := q.parseClaims(spec); err != nil {
		return nil, err
	}
	q.deviceClaims = deviceClaimsOf(spec, pod.Status.ResourceClaimStatuses)
	q.byContainer = containerRequestsOf(spec, needs.others)
	q.unknowns = unknownsOf(spec)
	if spec.Priority == nil {
		q.priorityClass = spec.PriorityClassName
	}
	if spec.Resources != nil {
		containersOnly := *spec
		containersOnly.Resources = nil
		scored, err := demandOf(&containersOnly, nil)
		if err != nil {
			return nil, err
		}
		q.scoredAs = &scored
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
		return &Query{rules: rules{nodeRules: nodeRules{required: selector.Terms{selector.Nothing()}}}}
	}
	return q
}

// parseForOthers reads the rules that bear on other pods too.
func (r *rules) parseForOthers(namespace string, spec *corev1.PodSpec, labels selector.Labels) (err *field.Error) {
	r.ports = hostPortsOf(spec)
	r.podTerms, err = parsePodTerms(namespace, spec.Affinity, labels)
	return err
}

// parseForItself reads the rest.
func (r *rules) parseForItself(spec *corev1.PodSpec, labels selector.Labels) (err *field.Error) {
	r.tolerations, err = parseTolerations(spec.Tolerations)
	if err != nil {
		return err
	}
	r.nodeRules, err = parseNodeRules(spec)
	if err != nil {
		return err
	}
	r.spread, err = parseSpread(spec.TopologySpreadConstraints, labels)
	return err
}

// parseRunning reads the [rulesSpec] of a running pod. Its labels are not given,
// because the API server has merged them into its selectors already.
func parseRunning(namespace string, spec *corev1.PodSpec) (*rules, error) {
	r := &rules{deviceClaims: deviceClaimsOf(spec, nil), unknowns: unknownsOf(spec)}
	if err := r.parseForOthers(namespace, spec, ""); err != nil {
		return nil, err
	}
	// Older API servers let in values that no node can have. Such a pod holds
	// its room all the same; only a replacement for it would fit nowhere.
	if r.parseForItself(spec, "") != nil {
		r.required = selector.Terms{selector.Nothing()}
	}
	return r, nil
}
