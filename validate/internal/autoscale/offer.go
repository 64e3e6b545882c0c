package autoscale

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/text"
)

// An Offer is a node that a pool could start for some of a pod.
type Offer struct {
	Pool *Pool
	Pods int // that it has room for, of those that were asked for

	pod         *Pod
	labels      narrowing
	candidates  []candidate
	machine     *machine
	allocatable corev1.ResourceList // the machine's, which the nodes share
}

// For returns the offer in another size. As Karpenter does, it packs as many of
// so many pods as any machine holds, and takes the cheapest that holds them.
func (o *Offer) For(pods int) *Offer {
	var most int64
	for _, c := range o.candidates {
		if n := min(c.pods, int64(pods)); n > most && o.Pool.tooFewValues(o.candidates, n) == nil {
			most = n
		}
	}
	sized := *o
	sized.Pods = int(most)
	holdsThem := func(c candidate) bool { return c.pods >= most }
	sized.machine = o.candidates[slices.IndexFunc(o.candidates, holdsThem)].machine
	sized.allocatable = sized.machine.allocatable.resourceList()
	return &sized
}

// InstanceType returns the likeliest, or "" if the pool does not name its type.
func (o *Offer) InstanceType() string { return o.machine.name }

// InstanceTypes returns all that the pool could choose from.
func (o *Offer) InstanceTypes() (names []string) {
	for _, c := range o.candidates {
		if c.pods >= int64(o.Pods) && c.name != "" {
			names = append(names, c.name)
		}
	}
	return text.Distinct(names)
}

// Labels returns those that the node is likeliest to have.
func (o *Offer) Labels() map[string]string {
	labels := make(map[string]string, len(o.machine.labels)+len(o.Pool.labels)+1)
	maps.Copy(labels, o.machine.labels)
	for key := range o.Pool.labels {
		if choices := o.choices(key); len(choices) > 0 {
			labels[key] = choices[0]
		}
	}
	// Karpenter does not count on the values that it makes up for NotIn, so only a pod that needs one gets it.
	isServed := slices.ContainsFunc(o.pod.terms, func(t term) bool { return t.matches(labels) })
	for _, r := range o.labels.term {
		if choices := o.choices(r.key); len(choices) > 0 && !isServed {
			labels[r.key] = choices[0]
		}
		if value, ok := labels[r.key]; ok {
			labels[r.written.Key] = value
		}
	}
	return labels
}

func (o *Offer) choices(key string) []string {
	if o.Pool.isMachineKey(key) {
		return nil
	}
	v, _ := o.labels.get(key)
	return v.choices(o.Pool.usual[key])
}

// Variants returns the labels of the node in each zone that it could be in, and in each
// domain by which the pod counts others.
func (o *Offer) Variants() []map[string]string {
	const most = 64
	variants := []map[string]string{o.Labels()}
	for _, key := range text.Distinct(append(o.pod.topologyKeys(), corev1.LabelTopologyZone)) {
		choices := o.choices(key)
		for _, base := range variants {
			for i := 1; i < len(choices) && len(variants) < most; i++ {
				variant := maps.Clone(base)
				variant[key] = choices[i]
				variants = append(variants, variant)
			}
		}
	}
	for _, labels := range variants {
		for alias, key := range aliases {
			if value, ok := labels[key]; ok {
				labels[alias] = value
			}
		}
	}
	return variants
}

// IsOpen reports whether the node could have other values of a label than its variants show.
func (o *Offer) IsOpen(key string) bool {
	key = canonical(key)
	v, isDeclared := o.labels.get(key)
	if !isDeclared {
		return o.Pool.mayHave(key) && key != corev1.LabelHostname
	}
	return v.except || o.Pool.isMachineKey(key) && len(o.Pool.Values(key)) > 1
}

// lastResort has the scheduler prefer the nodes that exist, as it has filled those before a new one comes.
var lastResort = corev1.Taint{Key: "hwfit.io/new", Effect: corev1.TaintEffectPreferNoSchedule}

// node takes over the labels.
func (o *Offer) node(name string, labels map[string]string) *Node {
	labels[corev1.LabelHostname] = name
	return &Node{Offer: o, Node: &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: append(slices.Clip(o.Pool.taints), lastResort)},
		Status:     corev1.NodeStatus{Allocatable: o.allocatable},
	}}
}
