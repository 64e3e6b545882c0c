package karpenter

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
)

const (
	in           = corev1.NodeSelectorOpIn
	notIn        = corev1.NodeSelectorOpNotIn
	exists       = corev1.NodeSelectorOpExists
	doesNotExist = corev1.NodeSelectorOpDoesNotExist
)

var (
	customKeys  = []string{"team", "example.com/tier", "nvidia.com/gpu.product"}
	numericKeys = []string{
		instance + "cpu", instance + "generation", instance + "gpu-count", instance + "gpu-memory",
		instance + "local-nvme", "example.com/tier",
	}
	wellKnownKeys = []string{
		instance + "category", instance + "family", instance + "size", instance + "gpu-name", instance + "gpu-name",
		instance + "gpu-manufacturer", instance + "gpu-count", instance + "generation",
		corev1.LabelInstanceTypeStable, corev1.LabelArchStable, "beta.kubernetes.io/arch",
		corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, v1.CapacityTypeLabelKey,
	}
	// Pods may use these, and pools may not.
	podKeys = []string{
		v1.NodePoolLabelKey, v1.NodePoolLabelKey, v1.NodePoolLabelKey, corev1.LabelOSStable, corev1.LabelOSStable,
		corev1.LabelHostname, v1.NodeInitializedLabelKey, aws + "/ec2nodeclass", "eks.amazonaws.com/instance-family",
	}
	taints = []corev1.Taint{
		{Key: string(nvidiaGPU), Effect: corev1.TaintEffectNoSchedule},
		{Key: "team", Value: "a", Effect: corev1.TaintEffectNoExecute},
		{Key: "costly", Effect: corev1.TaintEffectPreferNoSchedule},
	}
)

// A cluster has pools, and nodes that have no room and count against their limits.
type cluster struct {
	Pools   []v1.NodePool      `json:"pools"`
	Daemons []appsv1.DaemonSet `json:"daemons,omitempty"`
	Nodes   []corev1.Node      `json:"nodes,omitempty"`
}

// A drawer draws one cluster and its workloads. Their values come from a few instance types, so that they often meet.
type drawer struct {
	*rand.Rand
	types []*cloudprovider.InstanceType
}

func newDrawer(seed uint64) drawer {
	d := drawer{Rand: rand.New(rand.NewPCG(seed, 0))}
	withGPUs := typesWhere(func(t *cloudprovider.InstanceType) bool { return labelOf(t, instance+"gpu-name") != "" })
	d.types = append(d.types, pick(d, allTypes()...), pick(d, withGPUs...), pick(d, withGPUs...), pick(d, withGPUs...))
	return d
}

func pick[T any](d drawer, all ...T) T { return all[d.IntN(len(all))] }

func (d drawer) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d drawer) value(key string) string {
	switch key {
	case corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone:
		return pick(d, zones[0], zones[0], zones[1], zones[2], "zone-x")
	case v1.CapacityTypeLabelKey:
		return pick(d, "spot", "spot", "on-demand", "on-demand", "on-demand", "reserved")
	case corev1.LabelOSStable:
		return pick(d, "linux", "linux", "windows")
	case corev1.LabelArchStable, "beta.kubernetes.io/arch":
		return pick(d, "amd64", "amd64", "amd64", "arm64")
	case v1.NodePoolLabelKey:
		return fmt.Sprint("pool-", d.IntN(4))
	}
	if value := labelOf(pick(d, d.types...), key); value != "" {
		return value
	}
	return pick(d, "1", "2", "3")
}

func (d drawer) values(key string) (values []string) {
	for range 1 + d.IntN(3) {
		values = append(values, d.value(key))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// requirement draws one on one of some keys, or at times a comparison.
func (d drawer) requirement(keys ...[]string) corev1.NodeSelectorRequirement {
	if d.oneIn(6) {
		key := pick(d, numericKeys...)
		n, _ := strconv.Atoi(d.value(key))
		if d.oneIn(2) {
			return corev1.NodeSelectorRequirement{Key: key, Operator: "Lt", Values: []string{strconv.Itoa(n + 1)}}
		}
		return corev1.NodeSelectorRequirement{Key: key, Operator: "Gt", Values: []string{strconv.Itoa(max(n-1, 0))}}
	}
	r := corev1.NodeSelectorRequirement{
		Key:      pick(d, pick(d, keys...)...),
		Operator: pick(d, in, in, in, in, in, notIn, notIn, exists, exists, doesNotExist),
	}
	if r.Operator == in || r.Operator == notIn {
		r.Values = d.values(r.Key)
	}
	return r
}

func (d drawer) cluster() *cluster {
	c := new(cluster)
	for i := range 1 + d.IntN(4) {
		pool := d.pool(fmt.Sprint("pool-", i))
		c.Pools = append(c.Pools, pool)
		for len(pool.Spec.Limits) > 0 && d.oneIn(2) {
			c.Nodes = append(c.Nodes, fullNode(fmt.Sprint("node-", len(c.Nodes)), pool.Name, pick(d, d.types...)))
		}
	}
	for i := range d.IntN(4) {
		c.Daemons = append(c.Daemons, d.daemon(fmt.Sprint("daemon-", i)))
	}
	return c
}

// newPool returns one that is ready.
func newPool(name string, requirements ...v1.NodeSelectorRequirementWithMinValues) v1.NodePool {
	pool := v1.NodePool{
		TypeMeta:   metav1.TypeMeta{APIVersion: "karpenter.sh/v1", Kind: "NodePool"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}
	pool.Spec.Template.Spec.NodeClassRef = &v1.NodeClassReference{Group: aws, Kind: "EC2NodeClass", Name: "default"}
	pool.Spec.Template.Spec.Requirements = requirements
	pool.StatusConditions().SetTrue(v1.ConditionTypeValidationSucceeded)
	pool.StatusConditions().SetTrue(v1.ConditionTypeNodeClassReady)
	return pool
}

func (d drawer) pool(name string) v1.NodePool {
	pool := newPool(name, d.poolRequirements()...)
	template := &pool.Spec.Template
	if key := pick(d, customKeys...); d.oneIn(2) {
		template.Labels = map[string]string{key: d.value(key)}
	}
	for _, taint := range taints {
		if d.oneIn(4) {
			template.Spec.Taints = append(template.Spec.Taints, taint)
		}
	}
	if d.oneIn(4) {
		template.Spec.StartupTaints = []corev1.Taint{{Key: "starting", Effect: corev1.TaintEffectNoSchedule}}
	}
	if d.oneIn(2) {
		pool.Spec.Weight = new(pick[int32](d, 10, 50))
	}
	if d.oneIn(4) {
		pool.Spec.Limits = d.limits()
	}
	switch d.IntN(40) {
	case 0:
		pool.Spec.Replicas = new(int64(1))
	case 1:
		pool.StatusConditions().SetFalse(v1.ConditionTypeNodeClassReady, "NodeClassNotFound", "")
	case 2:
		pool.DeletionTimestamp = new(metav1.Unix(1, 0))
	}
	return pool
}

func (d drawer) poolRequirements() (all []v1.NodeSelectorRequirementWithMinValues) {
	if key := pick(d, instance+"family", instance+"family", instance+"category"); !d.oneIn(12) {
		all = append(all, v1.NodeSelectorRequirementWithMinValues{Key: key, Operator: in, Values: d.values(key)})
	}
	for range d.IntN(4) {
		r := d.requirement(wellKnownKeys, wellKnownKeys, customKeys)
		if (r.Operator == "Gt" || r.Operator == "Lt") && d.oneIn(2) {
			r.Operator += "e"
		}
		all = append(all, v1.NodeSelectorRequirementWithMinValues{Key: r.Key, Operator: r.Operator, Values: r.Values})
	}
	if d.oneIn(6) {
		key := pick(d, instance+"family", corev1.LabelInstanceTypeStable, instance+"cpu", corev1.LabelTopologyZone)
		least := 1 + d.IntN(4)
		all = append(all, v1.NodeSelectorRequirementWithMinValues{Key: key, Operator: exists, MinValues: &least})
	}
	return all
}

// limits are often met exactly by one or two nodes.
func (d drawer) limits() v1.Limits {
	name := pick(d, corev1.ResourceCPU, corev1.ResourceMemory, nvidiaGPU, "nodes")
	if name == "nodes" {
		return v1.Limits{name: count(d.IntN(3))}
	}
	var most resource.Quantity
	for range 1 + d.IntN(3) {
		most.Add(pick(d, d.types...).Capacity[name])
	}
	return v1.Limits{name: most}
}

func fullNode(name, pool string, t *cloudprovider.InstanceType) corev1.Node {
	node := corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			v1.NodePoolLabelKey: pool, v1.NodeRegisteredLabelKey: "true", v1.NodeInitializedLabelKey: "true",
			corev1.LabelInstanceTypeStable: t.Name,
		}},
		Spec:   corev1.NodeSpec{ProviderID: "aws:///" + name},
		Status: corev1.NodeStatus{Capacity: t.Capacity.DeepCopy(), Allocatable: t.Allocatable().DeepCopy()},
	}
	node.Status.Allocatable[corev1.ResourcePods] = count(0)
	return node
}

// daemon draws one with at most one term. Karpenter drops the others for good as it goes
// through the instance types, so its answer would hang on their order.
func (d drawer) daemon(name string) appsv1.DaemonSet {
	set := appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: name}}
	spec := &set.Spec.Template.Spec
	*spec = podSpec(corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(pick(d, "0", "100m", "1")),
		corev1.ResourceMemory: mebibytes(pick(d, 0, 128, 2048)),
	})
	spec.Tolerations = d.tolerations()
	if d.oneIn(2) {
		spec.Affinity = required(corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{d.requirement(wellKnownKeys, customKeys)},
		})
	}
	return set
}

func (d drawer) tolerations() (all []corev1.Toleration) {
	if d.oneIn(5) {
		return []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	for _, t := range taints {
		if !d.oneIn(3) {
			all = append(all, corev1.Toleration{Key: t.Key, Value: t.Value, Effect: pick(d, t.Effect, t.Effect, "")})
		}
	}
	return all
}

func podSpec(requests corev1.ResourceList) corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{
		Name: "main", Image: "example.com/main:1",
		Resources: corev1.ResourceRequirements{Requests: requests, Limits: requests},
	}}}
}

func required(terms ...corev1.NodeSelectorTerm) *corev1.Affinity {
	a := &corev1.Affinity{NodeAffinity: new(corev1.NodeAffinity)}
	if len(terms) > 0 {
		a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
	}
	return a
}

func deployment(replicas int32, spec corev1.PodSpec) *appsv1.Deployment {
	labels := map[string]string{"app": "llm"}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "llm"},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		},
	}
}

// workload draws several replicas only where no pool has limits. Within one round Karpenter charges
// those with the largest type that is left, and makes up for that once the nodes have started.
func (d drawer) workload(c *cluster) *appsv1.Deployment {
	spec := podSpec(d.requests())
	spec.Tolerations = d.tolerations()
	if key := pick(d, pick(d, wellKnownKeys, wellKnownKeys, customKeys, podKeys)...); d.oneIn(3) {
		spec.NodeSelector = map[string]string{key: d.value(key)}
	}
	spec.Affinity = d.affinity()
	hasLimits := slices.ContainsFunc(c.Pools, func(pool v1.NodePool) bool { return len(pool.Spec.Limits) > 0 })
	if hasLimits || !d.oneIn(6) {
		return deployment(1, spec)
	}
	out := deployment(2+d.Int32N(8), spec)
	if d.oneIn(4) {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{LabelSelector: out.Spec.Selector, TopologyKey: corev1.LabelHostname},
			},
		}
	}
	return out
}

func (d drawer) affinity() *corev1.Affinity {
	term := func() (t corev1.NodeSelectorTerm) {
		for range pick(d, 1, 1, 2, 3) {
			t.MatchExpressions = append(t.MatchExpressions,
				d.requirement(wellKnownKeys, wellKnownKeys, wellKnownKeys, customKeys, customKeys, podKeys))
		}
		return t
	}
	var terms []corev1.NodeSelectorTerm
	for range pick(d, 0, 0, 1, 1, 2, 3) {
		terms = append(terms, term())
	}
	a := required(terms...)
	preferred := &a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	for range pick(d, 0, 0, 0, 1, 2) {
		*preferred = append(*preferred, corev1.PreferredSchedulingTerm{Weight: 1 + d.Int32N(3), Preference: term()})
	}
	return a
}

// requests are often at the very edge of what an instance type has.
func (d drawer) requests() corev1.ResourceList {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse(pick(d, "100m", "1", "4", "15")),
		corev1.ResourceMemory: mebibytes(pick(d, 256, 4<<10, 16<<10, 60<<10)),
	}
	if name := pick(d, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage); d.oneIn(3) {
		edge := pick(d, d.types...).Allocatable()[name].DeepCopy()
		edge.Add(count(pick(d, 0, 0, 1)))
		requests[name] = edge
	}
	if !d.oneIn(3) {
		requests[nvidiaGPU] = count(pick(d, 1, 1, 1, 1, 2, 4, 8))
	}
	if d.oneIn(15) {
		name := pick[corev1.ResourceName](d, "amd.com/gpu", "vpc.amazonaws.com/efa", "nvidia.com/mig-1g.10gb")
		requests[name] = count(1)
	}
	return requests
}
