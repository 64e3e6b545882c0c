package kueue

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

const (
	cpu    = corev1.ResourceCPU
	memory = corev1.ResourceMemory
	gpu    = corev1.ResourceName("nvidia.com/gpu")
	rdma   = corev1.ResourceName("example.com/rdma") // no queue covers it

	block, rack, host = "example.com/block", "example.com/rack", corev1.LabelHostname
	pool, market      = "example.com/pool", "example.com/market"
)

// A drawer draws one world, and then workloads for it. Small numbers make ties and limits common.
type drawer struct {
	*rand.Rand
	*world
	hasTopology bool
	groups      [][]corev1.ResourceName // each has its own flavors, named after its index
}

func (d *drawer) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d *drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

// amount returns n of a resource's usual steps.
func amount(name corev1.ResourceName, n int) resource.Quantity {
	switch name {
	case cpu:
		return *resource.NewMilliQuantity(int64(n)*500, resource.DecimalSI)
	case memory:
		return *resource.NewQuantity(int64(n)<<30, resource.BinarySI)
	}
	return *resource.NewQuantity(int64(n), resource.DecimalSI)
}

func drawWorld(seed uint64) *drawer {
	d := &drawer{Rand: rand.New(rand.NewPCG(seed, 0)), world: new(world)} //nolint:gosec // it must repeat
	d.hasTopology, d.isV1beta1 = d.oneIn(3), d.oneIn(4)
	d.groups = pick(d, [][][]corev1.ResourceName{
		{{cpu, memory, gpu}}, {{gpu, cpu, memory}}, {{cpu, memory, gpu, corev1.ResourcePods}}, {{cpu, memory}, {gpu}},
	}...)
	d.drawSettings()
	d.drawFlavors()
	d.drawNodes()
	for i := range d.IntN(5) {
		d.cohorts = append(d.cohorts, d.drawCohort(i))
	}
	for i := range 1 + d.IntN(5) {
		d.queues = append(d.queues, d.drawQueue(i))
	}
	return d
}

func (d *drawer) drawSettings() {
	d.namespace = &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	d.namespace.Name, d.namespace.Labels = namespace, map[string]string{"team": "a"}
	d.config.Integrations = &configapi.Integrations{Frameworks: []string{"batch/job", "jobset.x-k8s.io/jobset"}}
	counting := &configapi.Resources{QuotaCheckStrategy: new(configapi.QuotaCheckBlockUndeclared)}
	d.config.Resources = counting
	switch d.IntN(12) {
	case 0:
		counting.QuotaCheckStrategy = new(configapi.QuotaCheckIgnoreUndeclared)
	case 1:
		counting.ExcludeResourcePrefixes = []string{pick(d, "example.com/", "mem")}
	case 2:
		counting.Transformations = []configapi.ResourceTransformation{{
			Input: pick(d, rdma, gpu), MultiplyBy: pick(d, "", cpu),
			Strategy: new(pick(d, configapi.Replace, configapi.Retain)),
			Outputs:  corev1.ResourceList{pick(d, cpu, gpu): resource.MustParse(pick(d, "2", "0.5", "0.333"))},
		}}
	case 3:
		defaults := corev1.LimitRangeItem{
			Type:    corev1.LimitTypeContainer,
			Default: corev1.ResourceList{cpu: amount(cpu, 4)}, DefaultRequest: corev1.ResourceList{cpu: amount(cpu, 1)},
		}
		d.limits = &corev1.LimitRange{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "LimitRange"}}
		d.limits.ObjectMeta, d.limits.Spec.Limits = inNamespace("defaults"), []corev1.LimitRangeItem{defaults}
	}
	if d.oneIn(3) {
		final, initial := configapi.LessThanOrEqualToFinalShare, configapi.LessThanInitialShare
		strategies := pick(d, [][]configapi.PreemptionStrategy{{final, initial}, {final}, {initial}}...)
		d.config.FairSharing = &configapi.FairSharing{PreemptionStrategies: strategies}
	}
}

const flavorsInGroup = 4

func flavorName(group, i int) string { return fmt.Sprint("flavor-", group, "-", i) }

func (d *drawer) drawFlavors() {
	for i, levels := range [][]string{{block, rack, host}, pick(d, []string{block, rack}, []string{rack, host})} {
		topology := &api.Topology{TypeMeta: typeOf("Topology"), ObjectMeta: named(fmt.Sprint("topology-", i))}
		for _, level := range levels {
			topology.Spec.Levels = append(topology.Spec.Levels, api.TopologyLevel{NodeLabel: level})
		}
		d.topologies = append(d.topologies, topology)
	}
	for group := range d.groups {
		for i := range flavorsInGroup {
			flavor := &api.ResourceFlavor{TypeMeta: typeOf("ResourceFlavor"), ObjectMeta: named(flavorName(group, i))}
			flavor.Spec = d.drawFlavorSpec(group)
			d.flavors = append(d.flavors, flavor)
		}
	}
	controllers := map[string]string{"provision": api.ProvisioningRequestControllerName, "off": "example.com/check"}
	for name, controller := range controllers {
		check := &api.AdmissionCheck{TypeMeta: typeOf("AdmissionCheck"), ObjectMeta: named(name)}
		check.Spec.ControllerName = controller
		check.Status.Conditions = []metav1.Condition{{Type: api.AdmissionCheckActive, Status: metav1.ConditionTrue}}
		if name == "off" {
			check.Status.Conditions[0].Status = metav1.ConditionFalse
		}
		d.checks = append(d.checks, check)
	}
}

func (d *drawer) drawFlavorSpec(group int) (spec api.ResourceFlavorSpec) {
	if d.hasTopology && !d.oneIn(5) && (group == len(d.groups)-1 || d.oneIn(8)) {
		spec.TopologyName = new(api.TopologyReference(pick(d, d.topologies...).Name))
	}
	if spec.TopologyName != nil || !d.oneIn(4) {
		spec.NodeLabels = map[string]string{[]string{pool, market}[group]: pick(d, "a", "a", "b")}
	}
	if d.oneIn(5) {
		spec.NodeTaints = []corev1.Taint{d.drawTaint()}
	}
	if d.oneIn(5) {
		spec.Tolerations = []corev1.Toleration{d.drawToleration()}
	}
	return spec
}

func (d *drawer) drawTaint() corev1.Taint {
	effect := pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
	return corev1.Taint{Key: "reserved", Value: pick(d, "a", "b"), Effect: effect}
}

func (d *drawer) drawToleration() corev1.Toleration {
	if d.oneIn(2) {
		return corev1.Toleration{Key: "reserved", Operator: corev1.TolerationOpExists}
	}
	taint := d.drawTaint()
	return corev1.Toleration{Key: taint.Key, Operator: "Equal", Value: taint.Value, Effect: taint.Effect}
}

func (d *drawer) drawNodes() {
	if !d.hasTopology {
		return
	}
	for i := range 3 + d.IntN(10) {
		node := d.drawNode(fmt.Sprint("node-", i))
		d.nodes = append(d.nodes, node)
		if d.oneIn(4) {
			requests := corev1.ResourceRequirements{Requests: corev1.ResourceList{cpu: amount(cpu, 1+d.IntN(6))}}
			spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Resources: requests}}}
			d.pods = append(d.pods, boundPod(fmt.Sprint("other-", i), node.Name, spec))
		}
	}
}

func (d *drawer) drawNode(name string) *corev1.Node {
	node := &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: named(name)}
	node.Labels = map[string]string{
		host: name, block: pick(d, "b1", "b2"), rack: pick(d, "r1", "r2", "r3"),
		pool: pick(d, "a", "a", "b"), market: pick(d, "a", "a", "b"),
	}
	node.Status.Allocatable = corev1.ResourceList{"pods": amount("pods", pick(d, 3, 110, 110))}
	for _, name := range []corev1.ResourceName{cpu, memory, gpu, rdma} {
		node.Status.Allocatable[name] = amount(name, pick(d, 4, 6, 8, 8))
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	switch d.IntN(24) {
	case 0:
		delete(node.Labels, rack)
	case 1:
		node.Spec.Unschedulable = true
	case 2:
		node.Status.Conditions[0].Status = corev1.ConditionFalse
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
	case 3, 4:
		node.Spec.Taints = []corev1.Taint{d.drawTaint()}
	}
	return node
}

// drawParent may name a cohort that has no object.
func (d *drawer) drawParent() api.CohortReference {
	switch {
	case d.oneIn(8):
		return ""
	case len(d.cohorts) == 0:
		return "implied"
	}
	return api.CohortReference(pick(d, d.cohorts...).Name)
}

func (d *drawer) drawWeight() *api.FairSharing {
	return &api.FairSharing{Weight: new(resource.MustParse(pick(d, "1", "1", "1", "2", "0.5", "0")))}
}

func (d *drawer) drawCohort(i int) *api.Cohort {
	cohort := &api.Cohort{TypeMeta: typeOf("Cohort"), ObjectMeta: named(fmt.Sprint("cohort-", i))}
	cohort.Spec = api.CohortSpec{ParentName: d.drawParent(), FairSharing: d.drawWeight()}
	if d.oneIn(2) {
		cohort.Spec.ResourceGroups = d.drawGroups(cohort.Spec.ParentName != "")
	}
	return cohort
}

func (d *drawer) drawGroups(hasParent bool) (groups []api.ResourceGroup) {
	for i, covered := range d.groups {
		group := api.ResourceGroup{CoveredResources: covered}
		for _, flavor := range d.Perm(pick(d, 2, 3, flavorsInGroup))[d.IntN(2):] {
			quotas := api.FlavorQuotas{Name: api.ResourceFlavorReference(flavorName(i, flavor))}
			size := pick(d, 0, 4, 8, 12)
			for _, name := range covered {
				quotas.Resources = append(quotas.Resources, d.drawQuota(name, size+d.IntN(1+size/2), hasParent))
			}
			group.Flavors = append(group.Flavors, quotas)
		}
		groups = append(groups, group)
	}
	return groups
}

func (d *drawer) drawQuota(name corev1.ResourceName, nominal int, hasParent bool) api.ResourceQuota {
	quota := api.ResourceQuota{Name: name, NominalQuota: amount(name, nominal)}
	if hasParent && d.oneIn(6) {
		quota.BorrowingLimit = new(amount(name, d.IntN(10)))
	}
	if hasParent && d.oneIn(6) {
		quota.LendingLimit = new(amount(name, d.IntN(nominal+1)))
	}
	return quota
}

func (d *drawer) drawQueue(i int) *api.ClusterQueue {
	queue := &api.ClusterQueue{TypeMeta: typeOf("ClusterQueue"), ObjectMeta: named(fmt.Sprint("queue-", i))}
	spec := &queue.Spec
	spec.CohortName, spec.FairSharing = d.drawParent(), d.drawWeight()
	spec.ResourceGroups = d.drawGroups(spec.CohortName != "")
	spec.NamespaceSelector = new(metav1.LabelSelector)
	spec.QueueingStrategy = api.BestEffortFIFO
	spec.Preemption, spec.FlavorFungibility = d.drawPreemption(), d.drawFungibility()
	switch d.IntN(60) {
	case 0:
		spec.NamespaceSelector = nil
	case 1, 2:
		spec.NamespaceSelector.MatchLabels = map[string]string{"team": pick(d, "a", "b")}
	case 3:
		spec.ResourceGroups[0].Flavors[0].Name = "missing"
	case 4, 5, 6:
		check := pick[api.AdmissionCheckReference](d, "provision", "provision", "provision", "off", "missing")
		spec.AdmissionChecksStrategy = &api.AdmissionChecksStrategy{
			AdmissionChecks: []api.AdmissionCheckStrategyRule{{Name: check}},
		}
	case 7, 8:
		spec.QueueingStrategy = api.StrictFIFO
	}
	return queue
}

func (d *drawer) drawPreemption() *api.ClusterQueuePreemption {
	never, lower := api.PreemptionPolicyNever, api.PreemptionPolicyLowerPriority
	policy := &api.ClusterQueuePreemption{
		WithinClusterQueue:  pick(d, never, lower, api.PreemptionPolicyLowerOrNewerEqualPriority),
		ReclaimWithinCohort: pick(d, never, lower, api.PreemptionPolicyAny, api.PreemptionPolicyAny),
	}
	if policy.ReclaimWithinCohort != never && d.oneIn(3) {
		policy.BorrowWithinCohort = &api.BorrowWithinCohort{
			Policy: api.BorrowWithinCohortPolicyLowerPriority, MaxPriorityThreshold: pick(d, nil, new(int32(1))),
		}
	}
	return policy
}

func (d *drawer) drawFungibility() *api.FlavorFungibility {
	if d.oneIn(3) {
		return nil
	}
	policy := &api.FlavorFungibility{
		WhenCanBorrow:  pick(d, api.MayStopSearch, api.TryNextFlavor),
		WhenCanPreempt: pick(d, api.MayStopSearch, api.TryNextFlavor),
	}
	if policy.WhenCanBorrow == api.TryNextFlavor && policy.WhenCanPreempt == api.TryNextFlavor {
		policy.Preference = pick(d, nil, new(api.BorrowingOverPreemption), new(api.PreemptionOverBorrowing))
	}
	return policy
}

// drawChange returns a queue as an administrator may change it while it is in use: stopped, or with other quotas.
func (d *drawer) drawChange(queue *api.ClusterQueue) *api.ClusterQueue {
	queue = queue.DeepCopy()
	if d.oneIn(3) {
		queue.Spec.StopPolicy = new(api.Hold)
	} else {
		queue.Spec.ResourceGroups = d.drawGroups(queue.Spec.CohortName != "")
	}
	return queue
}
