package kueue

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/selector"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Request is a workload that asks to be admitted, all of it or none.
type Request struct {
	Owner    Ref
	Queue    string // a LocalQueue in the owner's namespace
	Priority int32
	Created  time.Time // zero for one that is new
	Sets     []PodSet
}

// A PodSet is some pods of a request that are alike.
type PodSet struct {
	*Template
	Count    int
	MinCount int // the fewest that it can do with, or 0
}

// A Template is a pod as Kueue reads it.
type Template struct {
	pod      *corev1.Pod
	affinity selector.Terms
	each     amounts // what the pod takes of a node
	quota    amounts // and of the quota
	topology topologyRequest
}

// Template reads a valid pod of a namespace. It returns an obstacle if Kueue takes no such pod.
func (q *Queues) Template(pod *corev1.Pod, policies *admission.Policies) (*Template, *Obstacle) {
	t := &Template{pod: pod}
	if required, _ := podspec.NodeAffinity(pod); len(required) > 0 {
		t.affinity, _ = selector.ParseTerms(&corev1.NodeSelector{NodeSelectorTerms: required}) // the pod is valid
	}
	config := q.settings()
	spec, obstacle := withDefaults(pod, policies.LimitRanges(pod.Namespace))
	if obstacle == nil && config.enables(topologyGate) {
		t.topology, obstacle = readTopologyRequest(pod.Annotations)
	}
	if obstacle != nil {
		return nil, obstacle
	}
	requests, _ := resources.Requests(spec) // the pod is valid
	t.each = amountsOf(requests)
	t.quota, obstacle = q.withDevices(config.counted(requests), pod, policies)
	return t, obstacle
}

// requestOf returns the request of a Workload that waits, or nil if it takes more than quota to decide on it.
func (t *tree) requestOf(w *Workload, q *queue) *Request {
	r := &Request{Owner: w.Ref, Queue: w.Queue, Priority: w.Priority, Created: w.created}
	for i := range w.PodSets {
		s := &w.PodSets[i]
		pod := &corev1.Pod{ObjectMeta: s.Template.ObjectMeta, Spec: s.Template.Spec}
		template, obstacle := t.Template(pod, new(admission.Policies))
		if obstacle != nil || len(template.quota) == 0 || template.needsTopology(q) || s.asksForTopology() {
			return nil
		}
		r.Sets = append(r.Sets, PodSet{template, s.Pods(), int(s.MinCount)})
	}
	if len(r.Sets) == 0 {
		return nil
	}
	return r
}

func (s *WorkloadPodSet) asksForTopology() bool {
	return s.Topology["required"] != nil || s.Topology["preferred"] != nil || s.Topology["unconstrained"] != nil
}

// withDefaults fills in a pod's resources from the LimitRanges. Unlike the API
// server, Kueue takes a default request before the container's own limit.
func withDefaults(pod *corev1.Pod, ranges []*corev1.LimitRange) (*corev1.PodSpec, *Obstacle) {
	if len(ranges) == 0 {
		return &pod.Spec, nil
	}
	var defaults corev1.ResourceRequirements
	for _, r := range ranges {
		for _, item := range r.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				defaults.Limits = orElse(defaults.Limits, item.Default)
				defaults.Requests = orElse(defaults.Requests, item.DefaultRequest)
			}
		}
	}
	filled := &corev1.Pod{Spec: pod.Spec}
	filled.Spec.Containers = slices.Clone(pod.Spec.Containers)
	filled.Spec.InitContainers = slices.Clone(pod.Spec.InitContainers)
	for c := range podspec.Containers(filled) {
		own := &c.Resources
		own.Limits, own.Requests = orElse(own.Limits, defaults.Limits), orElse(own.Requests, defaults.Requests)
		for _, name := range slices.Sorted(maps.Keys(own.Limits)) {
			if limit, request := own.Limits[name], own.Requests[name]; podspec.Milli(request) > podspec.Milli(limit) {
				const format = "Kueue gives the container %s a LimitRange's default request of %s %s, " +
					"which is above its limit of %s"
				return nil, &Obstacle{
					Message: fmt.Sprintf(format, c.Name, &request, name, &limit),
					Field:   c.AmountPath("limits", name), Advice: "write the request for " + string(name) + " too",
				}
			}
		}
	}
	return &filled.Spec, nil
}

func orElse(own, defaults corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	maps.Copy(all, defaults)
	maps.Copy(all, own)
	return all
}

// counted returns what a pod's requests take of the quota.
func (c *config) counted(requests resources.List) amounts {
	requests = slices.DeleteFunc(slices.Clone(requests), func(a resources.Amount) bool {
		isPrefix := func(prefix string) bool { return strings.HasPrefix(string(a.Name), prefix) }
		return slices.ContainsFunc(c.Resources.ExcludePrefixes, isPrefix)
	})
	if len(c.Resources.Transformations) > 0 {
		requests = c.transformed(requests)
	}
	slices.SortFunc(requests, func(a, b resources.Amount) int { return cmp.Compare(a.Name, b.Name) })
	return amountsOf(requests)
}

func (c *config) transformed(requests resources.List) resources.List {
	outputs := map[corev1.ResourceName]*big.Rat{} // in thousandths
	kept := map[corev1.ResourceName]int64{}
	for _, a := range requests {
		kept[a.Name] = a.Milli
	}
	for _, t := range c.Resources.Transformations {
		milli, isRequested := requests.Get(t.Input)
		if !isRequested {
			continue
		}
		input := big.NewRat(milli, 1)
		if factor, ok := requests.Get(t.MultiplyBy); ok {
			input.Mul(input, big.NewRat(factor, 1000))
		}
		for name, factor := range t.Outputs {
			output := new(big.Rat).Mul(input, exactly(factor))
			outputs[name] = output.Add(output, cmp.Or(outputs[name], new(big.Rat)))
		}
		if t.Strategy == "Replace" {
			delete(kept, t.Input)
		}
	}
	for name, output := range outputs {
		kept[name] = min(kept[name], 4*unlimited) + roundedUp(output)
	}
	var all resources.List
	for name, milli := range kept {
		all = append(all, resources.Amount{Name: name, Milli: milli})
	}
	return all
}

func exactly(q resource.Quantity) *big.Rat {
	if r, ok := new(big.Rat).SetString(q.AsDec().String()); ok {
		return r
	}
	return new(big.Rat)
}

// roundedUp keeps the result between 0 and unlimited.
func roundedUp(r *big.Rat) int64 {
	switch {
	case r.Sign() <= 0:
		return 0
	case r.Cmp(big.NewRat(unlimited, 1)) >= 0:
		return unlimited
	}
	whole := new(big.Int).Quo(r.Num(), r.Denom()).Int64()
	if r.IsInt() {
		return whole
	}
	return whole + 1
}
