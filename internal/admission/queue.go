package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// KindFlavor is the kind of the source of what a queue adds to a pod.
const KindFlavor = "ResourceFlavor"

// LimitRanges returns those of a namespace by name, as the API server stores them. They must not be changed.
func (p *Policies) LimitRanges(namespace string) []*corev1.LimitRange {
	return p.namespace(namespace).limitRanges
}

// A Flavor is what a queue adds to the pods that it admits.
type Flavor struct {
	Name         string
	NodeSelector map[string]string
	Tolerations  []corev1.Toleration
}

// WithFlavors returns a pod as a queue hands it on, and what that changed. The two pods share memory.
func WithFlavors(pod *corev1.Pod, flavors []Flavor) Result {
	assigned := *pod
	assigned.Spec.Tolerations = slices.Clip(pod.Spec.Tolerations)
	a := &admitter{spec: &assigned.Spec}
	for _, f := range flavors {
		source := Source{Kind: KindFlavor, Name: f.Name}
		a.selectNodes(source, f.NodeSelector)
		a.tolerate(source, f.Tolerations...)
	}
	for i := range a.Refusals {
		a.Refusals[i].Fix = "cover the resources in one resource group, as Kueue takes either value at random"
	}
	a.Pod = &assigned
	return a.Result
}

// OnlyDevices returns the classes, claims and templates alone, by which a queue counts a pod's devices.
func (p *Policies) OnlyDevices() *Policies {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return &Policies{devices: p.devices.above()}
}
