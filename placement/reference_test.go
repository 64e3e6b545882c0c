package placement_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
)

// reference answers the obvious way, node by node and pod by pod. It has every
// filter but those for volumes, and the scores that depend on the node alone.
type reference struct {
	nodes      []*corev1.Node
	pods       map[string][]*corev1.Pod // by node
	namespaces map[string]labels.Set
}

func newReference(objects []runtime.Object) *reference {
	r := &reference{pods: map[string][]*corev1.Pod{}, namespaces: map[string]labels.Set{}}
	for _, obj := range objects {
		switch obj := obj.(type) {
		case *corev1.Node:
			r.nodes = append(r.nodes, obj)
		case *corev1.Pod:
			if obj.Status.Phase != corev1.PodSucceeded && obj.Status.Phase != corev1.PodFailed {
				r.pods[obj.Spec.NodeName] = append(r.pods[obj.Spec.NodeName], obj)
			}
		case *corev1.Namespace:
			r.namespaces[obj.Name] = labels.Merge(obj.Labels, labels.Set{corev1.LabelMetadataName: obj.Name})
		}
	}
	slices.SortFunc(r.nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// failures returns every kind of rule that keeps the pod off the node, sorted.
func (r *reference) failures(pod *corev1.Pod, node *corev1.Node) []placement.Kind {
	failed := map[placement.Kind]bool{
		placement.NodeSelector: !labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels)),
		placement.NodeAffinity: !requiredAffinityMatches(pod, node),
		placement.Taint:        untolerated(pod, node, "NoExecute") > 0,
		placement.Resource:     r.lacksResources(pod, node),
	}
	clashes := func(other *corev1.Pod) bool { return portsClash(pod, other) }
	failed[placement.HostPort] = slices.ContainsFunc(r.pods[node.Name], clashes)
	if pod.Spec.NodeName != "" {
		failed[placement.NodeName] = pod.Spec.NodeName != node.Name
	} else {
		cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: "NoSchedule"}
		needsFeature := pod.Spec.Containers[0].RestartPolicyRules != nil
		failed[placement.Taint] = failed[placement.Taint] || untolerated(pod, node, "NoSchedule") > 0
		failed[placement.Cordon] = node.Spec.Unschedulable && !tolerates(pod, cordon)
		failed[placement.NodeFeature] = needsFeature && node.Status.DeclaredFeatures == nil
		failed[placement.PodAffinity] = r.breaksAffinity(pod, node)
		failed[placement.PodAntiAffinity], failed[placement.RunningAntiAffinity] = r.breaksAntiAffinity(pod, node)
		failed[placement.Spread] = r.breaksSpread(pod, node)
	}
	maps.DeleteFunc(failed, func(_ placement.Kind, fails bool) bool { return !fails })
	return slices.Sorted(maps.Keys(failed))
}

// breaksAntiAffinity reports whether the pod's own terms keep it off the node, and whether those of running pods do.
func (r *reference) breaksAntiAffinity(pod *corev1.Pod, node *corev1.Node) (own, running bool) {
	for _, other := range r.nodes {
		for _, p := range r.pods[other.Name] {
			for _, t := range pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
				own = own || sameDomain(t.TopologyKey, node, other) && r.termMatches(t, pod, p, true)
			}
			for _, t := range p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
				running = running || sameDomain(t.TopologyKey, node, other) && r.termMatches(t, p, pod, false)
			}
		}
	}
	return own, running
}

func nodeTermMatches(term corev1.NodeSelectorTerm, node *corev1.Node) bool {
	passes := func(e corev1.NodeSelectorRequirement, have map[string]string) bool {
		value, ok := have[e.Key]
		switch e.Operator {
		case "In", "NotIn":
			return (ok && slices.Contains(e.Values, value)) == (e.Operator == "In")
		case "Exists", "DoesNotExist":
			return ok == (e.Operator == "Exists")
		}
		n, errLabel := strconv.Atoi(value)
		bound, errBound := strconv.Atoi(e.Values[0])
		holds := e.Operator == "Gt" && n > bound || e.Operator == "Lt" && n < bound
		return errLabel == nil && errBound == nil && holds
	}
	matches := len(term.MatchExpressions)+len(term.MatchFields) > 0
	for _, e := range term.MatchExpressions {
		matches = matches && passes(e, node.Labels)
	}
	for _, e := range term.MatchFields {
		matches = matches && passes(e, map[string]string{"metadata.name": node.Name})
	}
	return matches
}

func requiredAffinityMatches(pod *corev1.Pod, node *corev1.Node) bool {
	required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	matches := func(t corev1.NodeSelectorTerm) bool { return nodeTermMatches(t, node) }
	return required == nil || slices.ContainsFunc(required.NodeSelectorTerms, matches)
}

func selects(pod *corev1.Pod, node *corev1.Node) bool {
	labelled := labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels))
	return labelled && requiredAffinityMatches(pod, node)
}

func tolerates(pod *corev1.Pod, taint corev1.Taint) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return cmp.Or(t.Key, taint.Key) == taint.Key && cmp.Or(t.Effect, taint.Effect) == taint.Effect &&
			(t.Operator == "Exists" || t.Value == taint.Value)
	})
}

func untolerated(pod *corev1.Pod, node *corev1.Node, effect corev1.TaintEffect) (n int64) {
	for _, taint := range node.Spec.Taints {
		if taint.Effect == effect && !tolerates(pod, taint) {
			n++
		}
	}
	return n
}

// usage returns how much of a resource a node has and how much is used, and a pod's request.
func (r *reference) usage(pod *corev1.Pod, node *corev1.Node, name corev1.ResourceName) (has, used, request int64) {
	offered := map[corev1.ResourceName]corev1.ResourceName{resources.RankedCPU: "cpu", resources.RankedMemory: "memory"}
	q := node.Status.Capacity[cmp.Or(offered[name], name)]
	unit := int64(1000)
	if name == "cpu" || name == resources.RankedCPU {
		unit = 1
	}
	of := func(p *corev1.Pod) int64 {
		milli, _ := must(resources.Scheduled(nil, &p.Spec, &p.Status)).Get(name)
		return (milli + unit - 1) / unit
	}
	for _, p := range r.pods[node.Name] {
		used += of(p)
	}
	return q.MilliValue() / unit, used, of(pod)
}

func (r *reference) lacksResources(pod *corev1.Pod, node *corev1.Node) bool {
	for _, a := range must(resources.Requests(&pod.Spec)) {
		if _, listed := node.Status.Capacity[a.Name]; a.Name == gpu && !listed && pod.Spec.NodeName != "" {
			continue
		}
		if allocatable, used, request := r.usage(pod, node, a.Name); request > 0 && used+request > allocatable {
			return true
		}
	}
	return int64(len(r.pods[node.Name])) >= node.Status.Capacity.Pods().Value()
}

func hostPorts(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	endsEarly := func(c corev1.Container) bool { return c.RestartPolicy == nil }
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), endsEarly)
	for _, c := range slices.Concat(sidecars, pod.Spec.Containers) {
		for _, p := range c.Ports {
			if p.HostPort > 0 || pod.Spec.HostNetwork {
				ports = append(ports, corev1.ContainerPort{
					HostPort: p.ContainerPort, Protocol: cmp.Or(p.Protocol, "TCP"),
					HostIP: strings.TrimPrefix(p.HostIP, "0.0.0.0"),
				})
			}
		}
	}
	return ports
}

func portsClash(a, b *corev1.Pod) bool {
	for _, p := range hostPorts(a) {
		for _, q := range hostPorts(b) {
			sameAddress := p.HostIP == q.HostIP || p.HostIP == "" || q.HostIP == ""
			if p.HostPort == q.HostPort && p.Protocol == q.Protocol && sameAddress {
				return true
			}
		}
	}
	return false
}

func sameDomain(key string, a, b *corev1.Node) bool {
	return labels.Set(a.Labels).Has(key) && labels.Set(b.Labels).Has(key) && a.Labels[key] == b.Labels[key]
}

func selectorMatches(s *metav1.LabelSelector, set labels.Set) bool {
	return must(metav1.LabelSelectorAsSelector(s)).Matches(set)
}

// agreesOn reports whether other has owner's values of the keys, or has none of them.
func agreesOn(keys []string, owner, other *corev1.Pod, want bool) bool {
	return !slices.ContainsFunc(keys, func(key string) bool {
		value, ok := owner.Labels[key]
		return ok && (other.Labels[key] == value) != want
	})
}

func (r *reference) termMatches(t corev1.PodAffinityTerm, owner, other *corev1.Pod, incoming bool) bool {
	nsLabels, exists := r.namespaces[other.Namespace]
	covered := slices.Contains(t.Namespaces, other.Namespace) ||
		t.Namespaces == nil && t.NamespaceSelector == nil && owner.Namespace == other.Namespace ||
		selectorMatches(t.NamespaceSelector, nsLabels) && (exists || !incoming || t.NamespaceSelector.Size() == 0)
	keysAgree := agreesOn(t.MatchLabelKeys, owner, other, true) && agreesOn(t.MismatchLabelKeys, owner, other, false)
	return covered && selectorMatches(t.LabelSelector, other.Labels) && (!incoming || keysAgree)
}

func (r *reference) breaksAffinity(pod *corev1.Pod, node *corev1.Node) bool {
	terms := pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	matchesAll := func(p *corev1.Pod) bool {
		fails := func(t corev1.PodAffinityTerm) bool { return !r.termMatches(t, pod, p, true) }
		return !slices.ContainsFunc(terms, fails)
	}
	anywhere, lonely := false, false
	for _, t := range terms {
		if !labels.Set(node.Labels).Has(t.TopologyKey) {
			return true
		}
		near := false
		for _, other := range r.nodes {
			if labels.Set(other.Labels).Has(t.TopologyKey) && slices.ContainsFunc(r.pods[other.Name], matchesAll) {
				anywhere, near = true, near || sameDomain(t.TopologyKey, node, other)
			}
		}
		lonely = lonely || !near
	}
	return lonely && (anywhere || !matchesAll(pod))
}

type constraint = corev1.TopologySpreadConstraint

// countsNode reports whether a node's pods count for c, one of a pod's hard constraints.
func countsNode(c constraint, hard []constraint, pod *corev1.Pod, n *corev1.Node) bool {
	lacksKey := slices.ContainsFunc(hard, func(c constraint) bool { return !labels.Set(n.Labels).Has(c.TopologyKey) })
	honorsAffinity := c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == "Honor"
	honorsTaints := c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == "Honor"
	tainted := untolerated(pod, n, "NoSchedule")+untolerated(pod, n, "NoExecute") > 0
	return !lacksKey && (!honorsAffinity || selects(pod, n)) && (!honorsTaints || !tainted)
}

// replicas counts the pods of a node that a pod's constraint spreads.
func (r *reference) replicas(c constraint, pod *corev1.Pod, node *corev1.Node) (n int32) {
	narrowed := c.LabelSelector.Size() > 0 || c.MatchLabelKeys != nil && pod.Labels["rev"] != ""
	for _, p := range r.pods[node.Name] {
		if narrowed && p.Namespace == pod.Namespace && p.DeletionTimestamp == nil &&
			selectorMatches(c.LabelSelector, p.Labels) && agreesOn(c.MatchLabelKeys, pod, p, true) {
			n++
		}
	}
	return n
}

func (r *reference) breaksSpread(pod *corev1.Pod, node *corev1.Node) bool {
	hard := slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(c constraint) bool {
		return c.WhenUnsatisfiable != corev1.DoNotSchedule
	})
	return slices.ContainsFunc(hard, func(c constraint) bool {
		counts := map[string]int32{}
		for _, n := range r.nodes {
			if countsNode(c, hard, pod, n) {
				counts[n.Labels[c.TopologyKey]] += r.replicas(c, pod, n)
			}
		}
		value, ok := node.Labels[c.TopologyKey]
		skew := counts[value]
		if selectorMatches(c.LabelSelector, pod.Labels) {
			skew++
		}
		if len(counts) >= int(*cmp.Or(c.MinDomains, new(int32(1)))) {
			skew -= slices.Min(slices.Collect(maps.Values(counts)))
		}
		return !ok || skew > c.MaxSkew
	})
}

// best scores nodes for a pod that nothing spreads or attracts.
func (r *reference) best(pod *corev1.Pod, nodes []*corev1.Node) (name string) {
	preferred := func(node *corev1.Node) (sum int64) {
		for _, t := range pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			if nodeTermMatches(t.Preference, node) {
				sum += int64(t.Weight)
			}
		}
		return sum
	}
	mostTaints, mostPreferred := int64(1), int64(1)
	for _, node := range nodes {
		mostTaints = max(mostTaints, untolerated(pod, node, "PreferNoSchedule"))
		mostPreferred = max(mostPreferred, preferred(node))
	}
	top := int64(-1)
	for _, node := range nodes {
		taints := untolerated(pod, node, "PreferNoSchedule")
		score := 3*(100-100*taints/mostTaints) + 2*(100*preferred(node)/mostPreferred) +
			r.leastAllocated(pod, node) + r.balanced(pod, node) + r.imageLocality(pod, node)
		if score > top {
			name, top = node.Name, score
		}
	}
	return name
}

func (r *reference) leastAllocated(pod *corev1.Pod, node *corev1.Node) int64 {
	containersOnly := *pod
	containersOnly.Spec.Resources = nil
	var sum, counted int64
	for _, name := range []corev1.ResourceName{resources.RankedCPU, resources.RankedMemory} {
		if allocatable, used, request := r.usage(&containersOnly, node, name); allocatable > 0 {
			sum += max(allocatable-used-request, 0) * 100 / allocatable
			counted++
		}
	}
	return sum / max(counted, 1)
}

func (r *reference) balanced(pod *corev1.Pod, node *corev1.Node) int64 {
	cpus, cpu, moreCPU := r.usage(pod, node, "cpu")
	bytes, memory, moreMemory := r.usage(pod, node, "memory")
	balance := func(cpu, memory int64) int64 {
		if cpus == 0 || bytes == 0 {
			return 100
		}
		return int64((1 - math.Abs(min(float64(cpu)/float64(cpus), 1)-min(float64(memory)/float64(bytes), 1))/2) * 100)
	}
	return 50 + (50+balance(cpu+moreCPU, memory+moreMemory)-balance(cpu, memory))/2
}

func (r *reference) imageLocality(pod *corev1.Pod, node *corev1.Node) int64 {
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	var sum int64
	for _, c := range containers {
		size := func(n *corev1.Node) int64 {
			for _, image := range n.Status.Images {
				if slices.Contains(image.Names, c.Image) || slices.Contains(image.Names, c.Image+":latest") {
					return image.SizeBytes
				}
			}
			return 0
		}
		holders := slices.DeleteFunc(slices.Clone(r.nodes), func(n *corev1.Node) bool { return size(n) == 0 })
		sum += int64(float64(size(node)) * (float64(len(holders)) / float64(len(r.nodes))))
	}
	least, most := int64(23<<20), int64(len(containers))*1000<<20
	return 100 * (min(max(sum, least), most) - least) / (most - least)
}
