package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/devices"
	"github.com/hwfit/hwfit/internal/resources"
)

// deviceWants is what a pod asks of dynamic resource allocation, in one state.
type deviceWants struct {
	claims   []*wantedClaim
	served   []servedResource
	problems []deviceProblem // between them they have every node

	// What filterDevices found.
	scores    weightedSets
	undecided []Unknown
	hasFit    bool // some node has the devices
	// isPlain says that a pod changes nothing but the devices of its own node, and can meet no error.
	isPlain bool

	columns []*servedColumn // that are scored
}

// A wantedClaim is a claim of a pod, looked up in the cluster.
type wantedClaim struct {
	podDeviceClaim
	resource corev1.ResourceName // the first that it is made for, if it is not one of the pod's own

	object     string // the claim in the cluster, or "" if each pod gets a new one
	spec       devices.Spec
	allocation *allocation
	isMissing  bool // there is no such claim or template, and so no spec

	// At most one of these clauses is set.
	blocked     string // why the pod can go nowhere
	unknown     string // why it is not evaluated
	notSupplied string // the kind that would settle that
}

func (c *wantedClaim) key() string { return cmp.Or(c.name, string(c.resource)) }

func (c *wantedClaim) isOpen() bool { return c.allocation == nil && c.blocked == "" && c.unknown == "" }

// A deviceProblem is the claims to allocate together on some nodes.
type deviceProblem struct {
	nodes  nodeBits
	claims []*wantedClaim
	solver *devices.Solver // nil without claims
}

// mayUseDevices is false for most pods, and quick.
func (s *state) mayUseDevices(q *Query) bool {
	if q == nil {
		return false
	}
	if len(q.deviceClaims) > 0 {
		return true
	}
	isServed := func(need amount) bool { return s.isServed(q, need.name) }
	return s.deviceClasses.Len() > 0 && slices.ContainsFunc(q.demand.others, isServed)
}

// isServed reports whether a pod can get an extended resource from a class whose devices are known.
func (s *state) isServed(q *Query, name corev1.ResourceName) bool {
	return s.deviceClasses.Len() > 0 && q.nodeName == "" && s.classServing(name) != nil && s.hasAll(sliceKind)
}

// mayBeServed reports whether an extended resource could come from devices that were not evaluated.
func (s *state) mayBeServed(q *Query, name corev1.ResourceName) bool {
	if s.classServing(name) != nil {
		return !s.isServed(q, name)
	}
	namesClass := strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix)
	return (namesClass || s.resourceSlices.Len() > 0 && resources.IsExtended(name)) && !s.hasAll(deviceClassKind)
}

// findDeviceClaims sets wants, unless the pod has no use for devices.
func (e *evaluation) findDeviceClaims() {
	if !e.mayUseDevices(e.q) {
		return
	}
	w := new(deviceWants)
	e.wants = w
	var open []*wantedClaim
	for _, written := range e.q.deviceClaims {
		c := e.lookUpClaim(written)
		w.claims = append(w.claims, c)
		if c.isOpen() {
			open = append(open, c)
		}
	}
	for _, need := range e.q.demand.others {
		if e.isServed(e.q, need.name) {
			w.served = append(w.served, servedResource{need.name, e.classServing(need.name).Name})
		}
	}
	w.problems = e.problemsOf(e.copyOf(e.all), open, nil, w.served)
}

// problemsOf divides nodes by which of the remaining resources they leave to a class.
func (e *evaluation) problemsOf(nodes nodeBits, claims []*wantedClaim, served, rest []servedResource) []deviceProblem {
	if nodes.First() == 0 {
		return nil
	}
	if len(rest) > 0 {
		byClass := e.leftToClass(rest[0].name, nodes)
		nodes.AndNot(byClass)
		return append(e.problemsOf(nodes, claims, served, rest[1:]),
			e.problemsOf(byClass, claims, append(slices.Clip(served), rest[0]), rest[1:])...)
	}
	if len(served) > 0 {
		claims = append(slices.Clip(claims), e.claimFor(served))
	}
	return []deviceProblem{{nodes, claims, e.solverOf(claims...)}}
}

func (e *evaluation) claimFor(served []servedResource) *wantedClaim {
	return &wantedClaim{resource: served[0].name, spec: e.q.extendedClaim(served)}
}

func (s *state) solverOf(claims ...*wantedClaim) *devices.Solver {
	if len(claims) == 0 {
		return nil
	}
	specs := make([]devices.Spec, 0, 4)
	for _, c := range claims {
		specs = append(specs, c.spec)
	}
	return s.compiler.Solver(specs, s.deviceClasses.At)
}

// classSolver returns the solver of a request for any devices of a class, tainted or not.
func (s *state) classSolver(class string, count int64) *devices.Solver {
	request := resourcev1.DeviceRequest{Exactly: &resourcev1.ExactDeviceRequest{
		DeviceClassName: class, Count: count,
		Tolerations: []resourcev1.DeviceToleration{{Operator: resourcev1.DeviceTolerationOpExists}},
	}}
	spec := devices.SpecOf(&resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{request}})
	return s.solverOf(&wantedClaim{spec: spec})
}

func (e *evaluation) lookUpClaim(written podDeviceClaim) *wantedClaim {
	c := &wantedClaim{podDeviceClaim: written}
	e.findSpec(c)
	switch {
	case c.isMissing || c.blocked != "":
	case c.allocation != nil:
		e.checkAllocated(c)
	case e.q.nodeName != "":
		c.blocked = "which only the scheduler allocates, and a pod with a nodeName goes past that"
	default:
		e.checkClasses(c)
	}
	return c
}

// findSpec settles which claim or template a pod's claim is.
func (e *evaluation) findSpec(c *wantedClaim) {
	key := objectKey{e.q.namespace, cmp.Or(c.claim, c.generated)}
	existing := e.resourceClaims.At(key)
	template := e.claimTemplates.Find(objectKey{e.q.namespace, c.template})
	// Once the pod itself has the claim that was made for it, the query stands for one more like it.
	isSpent := c.claim == "" && e.podsOfClaim.Find(key) != nil
	switch {
	case existing != nil && !isSpent:
		c.object, c.spec, c.allocation = key.name, existing.spec, e.allocations.At(key)
		if existing.terminating {
			c.blocked = fmt.Sprintf("whose ResourceClaim %s is being deleted", key.name)
		}
	case template != nil:
		c.spec = *template
	case existing != nil:
		c.spec = existing.spec
	case c.claim != "":
		c.isMissing = true
		e.lacks(c, resourceClaimKind, c.claim)
	case c.template != "":
		c.isMissing = true
		e.lacks(c, claimTemplateKind, c.template)
	default:
		c.isMissing, c.unknown = true, "which names neither a ResourceClaim nor a template"
	}
}

// lacks records that a claim needs an object which the cluster does not have.
func (s *state) lacks(c *wantedClaim, kind, name string) {
	if s.hasAll(kind) {
		c.blocked = fmt.Sprintf("whose %s %s does not exist", kind, name)
	} else {
		c.unknown, c.notSupplied = fmt.Sprintf("whose %s %s was not supplied", kind, name), kind
	}
}

func (e *evaluation) checkAllocated(c *wantedClaim) {
	const most = resourcev1.ResourceClaimReservedForMaxSize
	switch a := c.allocation; {
	case a.binding == devices.BindingFailed:
		c.blocked = fmt.Sprintf("whose ResourceClaim %s has a device that failed to bind", c.object)
	case e.reservations(a) >= most && !slices.Contains(a.reservedFor, e.q.name):
		c.blocked = fmt.Sprintf("whose ResourceClaim %s has the %d pods that can share one", c.object, most)
	case a.binding == devices.Waiting:
		c.unknown = fmt.Sprintf("whose ResourceClaim %s waits for the binding conditions of a device", c.object)
	}
}

func (e *evaluation) checkClasses(c *wantedClaim) {
	if option, isMissing := e.solverOf(c).MissingClass(); isMissing {
		e.lacks(c, deviceClassKind, option.Class)
	} else if !e.hasAll(sliceKind) {
		c.unknown, c.notSupplied = "for which no ResourceSlice was supplied", sliceKind
	}
}

// leavesToClass reports whether a node's allocatable has no say in one of the pod's resources.
func (e *evaluation) leavesToClass(name corev1.ResourceName, n nodeID) bool {
	return e.wants.serves(name) && e.column(name).allocatable.At(n) == 0
}

// leftToClass returns those of some nodes that have none of a resource allocatable.
func (e *evaluation) leftToClass(name corev1.ResourceName, nodes nodeBits) nodeBits {
	left := e.copyOf(nodes)
	e.column(name).allocatable.keepAtLeast(left, 1)
	left.Invert(nodes)
	return left
}

func (w *deviceWants) serves(name corev1.ResourceName) bool {
	return slices.ContainsFunc(w.served, func(r servedResource) bool { return r.name == name })
}

func (w *deviceWants) problemOn(n nodeID) *deviceProblem {
	return &w.problems[slices.IndexFunc(w.problems, func(p deviceProblem) bool { return p.nodes.Has(n) })]
}

// outcomeOn returns nil for the outcome if there is nothing to allocate on a node.
func (e *evaluation) outcomeOn(n nodeID) (*deviceProblem, *devices.Outcome) {
	p := e.wants.problemOn(n)
	if p.solver == nil {
		return p, nil
	}
	return p, p.solver.On(n, e.deviceNodes())
}

// resultsOf returns the allocations of an outcome on a node, if it has any.
func (s *state) resultsOf(o *devices.Outcome, n nodeID) []resourcev1.AllocationResult {
	if o == nil || o.Verdict != devices.Fits {
		return nil
	}
	return o.Results(s.name(n), s.views.At(n))
}

// errorOf describes the error of an outcome on a node.
func (s *state) errorOf(p *deviceProblem, o *devices.Outcome, n nodeID) *AllocationError {
	err := o.Err
	return &AllocationError{
		Claim: p.claims[err.Claim].key(), Request: err.Request, Class: err.Class,
		Selector: err.Selector, Expression: err.Expression,
		Device: err.Device(s.views.At(n)), Node: s.name(n), Err: err.Err,
	}
}
