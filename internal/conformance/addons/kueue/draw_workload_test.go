package kueue

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

const priorities = 4

// drawWorkload returns one that is created in some turn, or now and then one that has waited since the start.
func (d *drawer) drawWorkload(turn int) *api.Workload {
	wl := &api.Workload{TypeMeta: typeOf("Workload"), ObjectMeta: inNamespace(fmt.Sprintf("w%02d", turn))}
	wl.UID, wl.CreationTimestamp = types.UID(wl.Name), at(pick(d, turn, turn, turn, turn, turn, 0))
	wl.Spec.QueueName = api.LocalQueueName(pick(d, d.queues...).Name)
	wl.Spec.Priority = new(d.Int32N(priorities))
	for i := range pick(d, 1, 1, 1, 2, 2, 3) {
		wl.Spec.PodSets = append(wl.Spec.PodSets, d.drawPodSet(i))
	}
	owner := metav1.OwnerReference{APIVersion: "jobset.x-k8s.io/v1alpha2", Kind: "JobSet", Name: wl.Name}
	switch sets := wl.Spec.PodSets; {
	case len(sets) == 1:
		owner.APIVersion, owner.Kind = "batch/v1", "Job"
		if sets[0].Count > 1 && d.oneIn(3) {
			sets[0].MinCount = new(1 + d.Int32N(sets[0].Count-1))
		}
	case d.hasTopology && d.oneIn(2):
		d.drawGroup(&sets[0], &sets[1])
	}
	owner.Controller = new(true)
	wl.OwnerReferences = []metav1.OwnerReference{owner}
	return wl
}

func (d *drawer) drawPodSet(i int) api.PodSet {
	set := api.PodSet{Name: api.PodSetReference(fmt.Sprint("set-", i)), Count: pick[int32](d, 1, 1, 2, 2, 3, 4, 6, 8)}
	spec := &set.Template.Spec
	spec.RestartPolicy = corev1.RestartPolicyNever
	spec.Containers = []corev1.Container{d.drawContainer("main")}
	if d.oneIn(10) {
		spec.InitContainers = []corev1.Container{d.drawContainer("init")}
		spec.InitContainers[0].RestartPolicy = pick(d, nil, new(corev1.ContainerRestartPolicyAlways))
	}
	if d.oneIn(3) {
		spec.Tolerations = []corev1.Toleration{d.drawToleration()}
	}
	if d.oneIn(8) {
		spec.NodeSelector = map[string]string{pick(d, pool, market): pick(d, "a", "b")}
	}
	if d.oneIn(8) {
		spec.Affinity = d.drawAffinity()
	}
	if d.hasTopology && !d.oneIn(5) || d.oneIn(100) {
		d.drawTopologyRequest(&set)
	}
	return set
}

func (d *drawer) drawContainer(name string) corev1.Container {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{cpu, memory} {
		if !d.oneIn(4) {
			pick(d, requests, requests, limits)[name] = amount(name, pick(d, 0, 1, 1, 1, 2, 2, 3))
		}
	}
	if !d.oneIn(4) {
		limits[gpu] = amount(gpu, pick(d, 0, 1, 1, 1, 2, 2, 4))
	}
	if d.oneIn(25) {
		limits[rdma] = amount(rdma, d.IntN(3))
	}
	resources := corev1.ResourceRequirements{Requests: requests, Limits: limits}
	return corev1.Container{Name: name, Image: "example.com/train:1", Resources: resources}
}

func (d *drawer) drawAffinity() *corev1.Affinity {
	required := new(corev1.NodeSelector)
	for range 1 + d.IntN(2) {
		var term corev1.NodeSelectorTerm
		for range 1 + d.IntN(2) {
			r := corev1.NodeSelectorRequirement{Key: pick(d, pool, pool, market, rack)}
			r.Operator = pick[corev1.NodeSelectorOperator](d, "In", "In", "NotIn", "Exists", "DoesNotExist")
			if r.Operator == "In" || r.Operator == "NotIn" {
				r.Values = []string{pick(d, "a", "b", "r1")}
			}
			term.MatchExpressions = append(term.MatchExpressions, r)
		}
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, term)
	}
	nodes := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
	return &corev1.Affinity{NodeAffinity: nodes}
}

// drawTopologyRequest writes it twice: as annotations for hwfit, and as the Workload's field for Kueue.
func (d *drawer) drawTopologyRequest(set *api.PodSet) {
	request, annotations := new(api.PodSetTopologyRequest), map[string]string{}
	set.TopologyRequest, set.Template.Annotations = request, annotations
	level, hasSlices := pick(d, block, rack, rack, host), d.oneIn(4)
	switch d.IntN(6) {
	case 0, 1:
		request.Required, annotations[api.PodSetRequiredTopologyAnnotation] = &level, level
	case 2, 3:
		request.Preferred, annotations[api.PodSetPreferredTopologyAnnotation] = &level, level
	case 4:
		request.Unconstrained, annotations[api.PodSetUnconstrainedTopologyAnnotation] = new(true), "true"
	default:
		hasSlices = true
	}
	switch size := min(1+d.Int32N(4), set.Count); {
	case hasSlices && d.oneIn(4):
		layers := []api.PodsetSliceRequiredTopologyConstraint{
			{Topology: pick(d, block, rack), Size: size}, {Topology: host, Size: pick(d, 1, 2-size%2)},
		}
		text, _ := json.Marshal(layers)
		request.PodsetSliceRequiredTopologyConstraints = layers
		annotations[api.PodSetSliceRequiredTopologyConstraintsAnnotation] = string(text)
	case hasSlices:
		request.PodSetSliceRequiredTopology, request.PodSetSliceSize = new(pick(d, rack, host)), &size
		annotations[api.PodSetSliceRequiredTopologyAnnotation] = *request.PodSetSliceRequiredTopology
		annotations[api.PodSetSliceSizeAnnotation] = fmt.Sprint(size)
	}
}

// drawGroup makes one of two pod sets the leader of the other.
func (d *drawer) drawGroup(first, second *api.PodSet) {
	level := pick(d, block, rack, rack, host)
	request, key := api.PodSetTopologyRequest{Required: &level}, api.PodSetRequiredTopologyAnnotation
	if d.oneIn(2) {
		request, key = api.PodSetTopologyRequest{Preferred: &level}, api.PodSetPreferredTopologyAnnotation
	}
	request.PodSetGroupName = new("group")
	for _, set := range []*api.PodSet{first, second} {
		set.TopologyRequest = &request
		set.Template.Annotations = map[string]string{key: level, api.PodSetGroupName: "group"}
	}
	pick(d, first, first, second).Count = 1
}
