package placement

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/devices"
)

// A DeviceSelector is a compiled CEL selector, as package dra makes them.
type DeviceSelector = interface {
	// Matches wraps [errors.ErrUnsupported] where the answer is not known.
	Matches(driver string, device *resourcev1.Device) (bool, error)
	// Reads lists the qualified names that the answer can depend on, besides the
	// driver and allowMultipleAllocations. all says that it may depend on any.
	Reads() (attributes, capacities []resourcev1.QualifiedName, all bool)
}

// SetSelectorCompiler gives the cluster and its later forks a compiler for the
// selectors of claims and device classes, such as dra.Compile. Without one, a
// claim that comes to a selector is not evaluated.
func (c *Cluster) SetSelectorCompiler(compile func(expression string) (DeviceSelector, error)) {
	_ = c.write(func(s *state) error {
		s.compiler = &devices.Compiler{Compile: compile}
		return nil
	})
}

// An Allocation is the devices that one claim gets. It has no configuration, and a share's ID is empty.
type Allocation struct {
	// Name is the pod's name for the claim. It is empty for the one that serves extended resources.
	Name string
	resourcev1.AllocationResult
}

// Allocate returns the devices that a pod gets on a node, for each claim that
// has none yet, whatever the other filters say. ok reports whether all its
// claims can be met there. The cluster is unchanged: see [Cluster.Assume].
//
// An error other than for a node that is not there is an [*AllocationError].
func (c *Cluster) Allocate(q *Query, node string) (claims []Allocation, ok bool, err error) {
	s := c.borrow()
	defer c.giveBack(s)
	e := s.begin(q)
	defer e.end()
	n := e.lookup(node)
	if n == 0 {
		return nil, false, errNoNode(node)
	}
	e.findDeviceClaims()
	if e.wants == nil {
		return nil, true, nil
	}
	if slices.ContainsFunc(e.wants.claims, func(c *wantedClaim) bool { return c.blocked != "" }) {
		return nil, false, nil
	}
	reachable := true
	for _, claim := range e.wants.claims {
		if claim.unknown != "" {
			why := fmt.Errorf("%s: %w", claim.unknown, errors.ErrUnsupported)
			return nil, false, &AllocationError{Claim: claim.name, Selector: -1, Node: node, Err: why}
		}
		reachable = reachable && e.allowedBy(valueOf(claim.allocation).Nodes).Has(n)
	}
	p, o := e.outcomeOn(n)
	switch {
	case o != nil && o.Err != nil:
		return nil, false, e.errorOf(p, o, n)
	case o != nil && o.Verdict == devices.NoFit, !reachable:
		return nil, false, nil
	}
	for i, result := range e.resultsOf(o, n) {
		claims = append(claims, Allocation{p.claims[i].name, result})
	}
	return claims, true, nil
}

// An AllocationError is what keeps the devices of a node from being searched.
// The scheduler then gives up on the pod, though another node may suit it.
//
// If it wraps [errors.ErrUnsupported], it says instead that the answer is not known.
type AllocationError struct {
	// Claim is the pod's name for the claim, or the extended resource.
	Claim   string
	Request string
	// Class is set if the selector is the class's, and not the request's.
	Class string
	// Selector is the index of the selector that failed, or -1.
	Selector   int
	Expression string
	// Device is written as driver/pool/name. It is empty if the error is about none.
	Device, Node string
	Err          error
}

func (e *AllocationError) Error() string { return fmt.Sprintf("claim %s: %s", e.Claim, e.detail()) }

func (e *AllocationError) Unwrap() error { return e.Err }

func (e *AllocationError) detail() string {
	var where []string
	if e.Request != "" {
		where = append(where, "request "+e.Request)
	}
	switch {
	case e.Class != "":
		where = append(where, fmt.Sprintf("selector %d of DeviceClass %s", e.Selector, e.Class))
	case e.Selector >= 0:
		where = append(where, fmt.Sprintf("selector %d", e.Selector))
	}
	if e.Device != "" {
		where = append(where, "device "+e.Device)
	}
	return fmt.Sprintf("%s: %v", strings.Join(append(where, "node "+e.Node), ", "), e.Err)
}

// Bind sets a pod as running on a node, and gives its claims the devices that
// they get there, as the scheduler would. It does not check that the pod fits.
func (c *Cluster) Bind(pod *corev1.Pod, node string) error {
	q, err := Compile(pod)
	if err != nil {
		return err
	}
	q.nodeName = ""
	bound := *pod
	bound.Spec.NodeName = node
	return describe(pod, c.write(func(s *state) error {
		if s.lookup(node) == 0 {
			return errNoNode(node)
		}
		if err := s.setPod(&bound); err != nil {
			return err
		}
		if p := s.podsByName.At(q.namespace).At(pod.Name); p != nil && s.mayUseDevices(q) {
			s.detachDevices(p) // it has yet to take the claims that it names
			s.refreshDevices()
			s.allocateFor(q, p)
		}
		return nil
	}))
}

// Evict deletes a pod, and does to its claims what the cluster then would: those
// made for it go, and one that it was the last to share gives up its devices.
// [Cluster.Delete] leaves the claims, since an informer reports their changes too.
func (c *Cluster) Evict(namespace, name string) {
	key := keyOf(&metav1.ObjectMeta{Namespace: namespace, Name: name})
	_ = c.write(func(s *state) error {
		claims := s.devicesOf.At(s.podsByName.At(key.namespace).At(key.name))
		s.deletePod(key)
		s.releaseClaims(key, claims)
		return nil
	})
}

// CopyDevices gives a node, which need not be there yet, free devices like those that only another node has.
func (c *Cluster) CopyDevices(from, to string) {
	if from == "" || to == "" || from == to {
		return
	}
	_ = c.write(func(s *state) error {
		for _, id := range slices.Collect(s.poolsOn.At(from).Keys()) {
			pool := s.pools.At(id)
			if slices.ContainsFunc(pool, func(slice *devices.Slice) bool { return slice.OnlyNode() != from }) {
				continue
			}
			for _, slice := range pool {
				copied := slice.CopyFor(to)
				s.deleteSlice(copied.Name)
				s.addSlice(copied)
			}
		}
		return nil
	})
}
