package devices

import (
	"errors"
	"fmt"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Spec is the requests and constraints of a claim. It is interned, since the
// claims of all the replicas of a workload have the same.
type Spec struct{ encoded unique.Handle[string] }

// SpecOf returns the spec of a claim.
func SpecOf(claim *resourcev1.DeviceClaim) Spec {
	kept := resourcev1.DeviceClaim{Requests: claim.Requests, Constraints: claim.Constraints}
	encoded, _ := kept.Marshal() // none of its fields can fail
	return Spec{unique.Make(string(encoded))}
}

// Decode returns the spec as it was written.
func (s Spec) Decode() (claim resourcev1.DeviceClaim) {
	_ = claim.Unmarshal([]byte(s.encoded.Value())) // SpecOf wrote it
	return claim
}

// A Class is a parsed DeviceClass. It is immutable.
type Class struct {
	Name     string
	Resource corev1.ResourceName // the extended resource that it serves, if any
	Created  metav1.Time

	selectors []resourcev1.DeviceSelector
}

// ParseClass reads a DeviceClass, and keeps no pointer into it.
func ParseClass(obj *resourcev1.DeviceClass) *Class {
	c := &Class{
		Name: obj.Name, Resource: corev1.ResourceName(valueOf(obj.Spec.ExtendedResourceName)),
		Created: obj.CreationTimestamp,
	}
	for _, s := range obj.Spec.Selectors {
		c.selectors = append(c.selectors, *s.DeepCopy())
	}
	return c
}

// A request is met by the first of its options that leads to a solution.
type request struct {
	claim   int
	options []*option
}

// An Option is an exact request, or one alternative of a request.
type Option struct {
	Claim int
	Name  string // as in an allocation: "gpu", or "gpu/large" for an alternative
	Path  string // within the claim's spec
	Class string
	Count int // 0 for all
}

type option struct {
	Option
	index       int // among all the options of the solver
	score       int // for being chosen, if it is an alternative
	admin       bool
	class       *Class // nil if there is none of the name
	ofClass     []*expression
	selectors   []*expression
	tolerations []resourcev1.DeviceToleration
	capacity    Amounts
	constraints []int // of the solver's, those that bind it
}

func (o *option) wantsAll() bool { return o.Count == 0 }

// most is how many devices one claim can have.
const most = resourcev1.AllocationResultsMaxSize

// scoreOf returns what the scheduler gives a node for the alternative at an index.
func scoreOf(alternative int) int { return resourcev1.FirstAvailableDeviceRequestMaxSize - alternative }

// A problem is some claims, parsed.
type problem struct {
	claims      int
	requests    []request
	options     []*option
	constraints []constraint
	malformed   *Error // the first thing that the API server would have refused
}

func (p *problem) refuse(claim int, request string, err error) {
	if p.malformed == nil {
		p.malformed = &Error{Claim: claim, Request: request, Selector: -1, Err: err, device: -1}
	}
}

// add parses one more claim.
func (p *problem) add(claim resourcev1.DeviceClaim, c *Compiler, classNamed func(string) *Class) {
	firstConstraint := len(p.constraints)
	for i, written := range claim.Constraints {
		name := written.MatchAttribute
		if name == nil {
			name = written.DistinctAttribute
		}
		if name == nil {
			p.refuse(p.claims, "", fmt.Errorf("constraint %d has neither matchAttribute nor distinctAttribute", i))
		}
		parsed := constraint{unique.Make(string(valueOf(name))), written.MatchAttribute == nil}
		p.constraints = append(p.constraints, parsed)
	}
	for i, written := range claim.Requests {
		r := request{claim: p.claims, options: p.optionsOf(i, written, c)}
		for _, o := range r.options {
			o.class = classNamed(o.Class)
			o.ofClass = c.expressions(valueOf(o.class).selectors)
			for j, constraint := range claim.Constraints {
				names := constraint.Requests
				if len(names) == 0 || slices.Contains(names, written.Name) || slices.Contains(names, o.Name) {
					o.constraints = append(o.constraints, firstConstraint+j)
				}
			}
		}
		p.requests = append(p.requests, r)
	}
	p.claims++
}

func (p *problem) optionsOf(index int, r resourcev1.DeviceRequest, c *Compiler) (options []*option) {
	path := fmt.Sprintf("devices.requests[%d]", index)
	for i, alternative := range r.FirstAvailable {
		o := p.addOption(r.Name+"/"+alternative.Name, alternative, c)
		o.Path, o.score = fmt.Sprintf("%s.firstAvailable[%d]", path, i), scoreOf(i)
		options = append(options, o)
	}
	if options != nil {
		return options
	}
	exact := r.Exactly
	if exact == nil {
		p.refuse(p.claims, r.Name, errors.New("it has neither exactly nor firstAvailable"))
		return nil
	}
	o := p.addOption(r.Name, resourcev1.DeviceSubRequest{
		DeviceClassName: exact.DeviceClassName, Selectors: exact.Selectors, AllocationMode: exact.AllocationMode,
		Count: exact.Count, Tolerations: exact.Tolerations, Capacity: exact.Capacity,
	}, c)
	o.Path, o.admin = path+".exactly", valueOf(exact.AdminAccess)
	return []*option{o}
}

func (p *problem) addOption(name string, r resourcev1.DeviceSubRequest, c *Compiler) *option {
	o := &option{
		Option: Option{Claim: p.claims, Name: name, Class: r.DeviceClassName, Count: int(max(r.Count, 1))},
		index:  len(p.options), selectors: c.expressions(r.Selectors),
		tolerations: r.Tolerations, capacity: valueOf(r.Capacity).Requests,
	}
	mode := r.AllocationMode
	if mode == resourcev1.DeviceAllocationModeAll {
		o.Count = 0
	}
	switch {
	case o.Count > 0 && mode != "" && mode != resourcev1.DeviceAllocationModeExactCount:
		p.refuse(p.claims, name, fmt.Errorf("allocationMode is %q, and must be ExactCount or All", mode))
	case r.DeviceClassName == "":
		p.refuse(p.claims, name, errors.New("it has no deviceClassName"))
	case r.Count < 0:
		p.refuse(p.claims, name, fmt.Errorf("count is %d, and must be above 0", r.Count))
	}
	if slices.ContainsFunc(r.Selectors, func(s resourcev1.DeviceSelector) bool { return s.CEL == nil }) {
		p.refuse(p.claims, name, errors.New("a selector has no CEL expression"))
	}
	p.options = append(p.options, o)
	return o
}
