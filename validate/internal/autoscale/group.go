package autoscale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// The prefixes of the annotations that describe a group to the cluster autoscaler.
const (
	capacityPrefix   = "capacity.cluster-autoscaler.kubernetes.io/"
	openShiftPrefix  = "machine.openshift.io/"
	clusterAPIPrefix = "cluster.x-k8s.io/"
	maxSizeName      = "cluster-api-autoscaler-node-group-max-size"
)

const writeThePool = "write each pool that scales from zero as one Node annotated " + nodepool.CountAnnotation

// A machineGroup is a MachineSet, a MachineDeployment or a MachinePool, of Cluster API or of OpenShift.
type machineGroup struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       struct {
		Replicas int32 `json:"replicas"`
		Template struct {
			Metadata metadata `json:"metadata"`
			Spec     struct {
				Metadata          metadata       `json:"metadata"`
				Taints            []corev1.Taint `json:"taints"`
				InfrastructureRef reference      `json:"infrastructureRef"`
				ProviderSpec      struct {
					Value struct {
						InstanceType string `json:"instanceType"`
						VMSize       string `json:"vmSize"`
						MachineType  string `json:"machineType"`
					} `json:"value"`
				} `json:"providerSpec"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

type machineTemplate struct {
	Status struct {
		Capacity corev1.ResourceList `json:"capacity"`
	} `json:"status"`
}

type machineAutoscaler struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		MaxReplicas int32     `json:"maxReplicas"`
		Target      reference `json:"scaleTargetRef"`
	} `json:"spec"`
}

type clusterAutoscaler struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Limits struct {
			MaxNodes *int32   `json:"maxNodesTotal"`
			Cores    *bounds  `json:"cores"`
			Memory   *bounds  `json:"memory"` // in GiB
			GPUs     []bounds `json:"gpus"`
		} `json:"resourceLimits"`
	} `json:"spec"`
}

type bounds struct {
	Type string `json:"type"`
	Max  int32  `json:"max"`
}

func (g *machineGroup) isOpenShift() bool { return strings.HasPrefix(g.APIVersion, openShiftPrefix) }

// groupPools returns the groups that the cluster autoscaler may scale.
func (b *builder) groupPools() (pools []*Pool) {
	for _, g := range b.groups.sorted() {
		isOwned := slices.ContainsFunc(g.Metadata.OwnerReferences, func(r reference) bool {
			return r.Kind == "MachineDeployment"
		})
		if size, ok := b.maxSize(g); ok && !isOwned {
			pools = append(pools, b.groupPool(g, size))
		}
	}
	return pools
}

// maxSize returns the limit on a group's nodes, if it is scaled at all.
func (b *builder) maxSize(g *machineGroup) (limit, bool) {
	own := g.Metadata
	l := limit{limitID: limitID{owner: g.Kind + " " + own.Name, resource: nodeCount}}
	l.used = int64(g.Spec.Replicas) * podspec.Unit
	for _, a := range b.ranges.sorted() {
		if a.Spec.Target.Kind == g.Kind && a.Spec.Target.Name == own.Name && a.Metadata.Namespace == own.Namespace {
			l.owner, l.field = "MachineAutoscaler "+a.Metadata.Name, "spec.maxReplicas"
			l.most = int64(a.Spec.MaxReplicas) * podspec.Unit
			return l, true
		}
	}
	written := cmp.Or(own.Annotations[openShiftPrefix+maxSizeName], own.Annotations[clusterAPIPrefix+maxSizeName])
	most, err := strconv.ParseInt(written, 10, 32)
	l.field, l.most = "the annotation "+maxSizeName, most*podspec.Unit
	return l, err == nil
}

func (b *builder) groupPool(g *machineGroup, size limit) *Pool {
	p := newPool(g.Kind, g.Metadata.Name)
	nodes := b.liveNodes(g.owns)
	if !p.copyNode(nodes) {
		b.describe(p, g)
	}
	if p.closed == "" && len(nodes) == 0 && g.Spec.Replicas > 0 {
		// The autoscaler copies a node that cannot be told from the others.
		p.mayHave = func(name string) bool {
			return b.fleet.HasLabel(name) && !slices.Contains(nodepool.Keys, name) ||
				b.fleet.Offers(corev1.ResourceName(name))
		}
	}
	size.used = max(size.used, int64(len(nodes))*podspec.Unit)
	p.limits = append([]limit{size}, b.clusterLimits(p)...)
	return p
}

// owns goes by the names of a node and its machine, which are the group's and one or two random words.
func (g *machineGroup) owns(n *fleet.Node) bool {
	words := 1
	if g.Kind == "MachineDeployment" {
		words = 2
	}
	isOwn := func(name string) bool {
		suffix, ok := strings.CutPrefix(name[strings.LastIndexByte(name, '/')+1:], g.Metadata.Name+"-")
		return ok && strings.Count(suffix, "-") < words
	}
	return isOwn(n.Name) || slices.ContainsFunc(nodepool.MachineAnnotations, func(key string) bool {
		return isOwn(n.Annotations[key])
	})
}

// copyNode makes the pool's nodes like the first of some that is in service, as the cluster autoscaler does.
func (p *Pool) copyNode(nodes []*fleet.Node) bool {
	i := slices.IndexFunc(nodes, func(n *fleet.Node) bool {
		return !n.Spec.Unschedulable && !slices.ContainsFunc(n.Spec.Taints, podspec.IsTransient)
	})
	if i < 0 {
		return false
	}
	n := nodes[i]
	p.Like = n.Name
	p.setLabels(n.Labels)
	delete(p.labels, corev1.LabelHostname)
	p.taints, p.modelKey = lastingTaints(n.Spec.Taints), n.Device.Key
	p.machines = []*machine{{
		name: n.Labels[corev1.LabelInstanceTypeStable], model: n.Device.Model,
		capacity: capacityOf(n), allocatable: n.Offers,
	}}
	return true
}

// describe makes the pool's nodes as the annotations and the template of a group at zero say.
func (b *builder) describe(p *Pool, g *machineGroup) {
	spec := &g.Spec.Template.Spec
	ref := spec.InfrastructureRef
	template := b.machineTemplates[key(ref.Kind, g.Metadata.Namespace, ref.Name)]
	capacity := g.capacity(cmp.Or(template, &machineTemplate{}))
	if capacity[corev1.ResourceCPU] == 0 || capacity[corev1.ResourceMemory] == 0 {
		if g.Spec.Replicas > 0 || template == nil && !g.isOpenShift() {
			p.opaque, p.hint = true, "add its "+cmp.Or(ref.Kind, "nodes")+" to the cluster dump, or "+writeThePool
			p.doubt = p.String() + ", whose annotations do not give the size of its nodes"
		} else {
			p.closed = "has no node, and no annotations that give both the CPU and the memory of one"
		}
		return
	}
	labels := g.nodeLabels()
	p.setLabels(labels)
	p.taints = lastingTaints(slices.Concat(spec.Taints, parseTaints(g.Metadata.Annotations[capacityPrefix+"taints"])))
	cloud := spec.ProviderSpec.Value
	name := cmp.Or(cloud.InstanceType, cloud.VMSize, cloud.MachineType)
	m := &machine{name: name, capacity: capacity, allocatable: capacity}
	device := b.catalog.Identify(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	m.model, p.modelKey = device.Model, device.Key
	p.machines = []*machine{m}
	g.noteMissingGPUType(p)
}

// capacity is also what the autoscaler takes to be allocatable.
func (g *machineGroup) capacity(template *machineTemplate) amounts {
	capacity := amountsOf(template.Status.Capacity)
	capacity[corev1.ResourcePods] = cmp.Or(capacity[corev1.ResourcePods], defaultMaxPods*podspec.Unit)
	read := func(name corev1.ResourceName, key, unit string) {
		q, err := quantity.Parse(g.Metadata.Annotations[key] + unit)
		if err == nil && podspec.Milli(q) > 0 && name != "" {
			capacity[name] = podspec.Milli(q)
		}
	}
	gpu := corev1.ResourceName(g.Metadata.Annotations[capacityPrefix+"gpu-type"])
	if g.isOpenShift() {
		gpu = nvidiaGPU
		read(corev1.ResourceCPU, openShiftPrefix+"vCPU", "")
		read(corev1.ResourceMemory, openShiftPrefix+"memoryMb", "Mi")
		read(corev1.ResourcePods, openShiftPrefix+"maxPods", "")
		read(gpu, openShiftPrefix+"GPU", "")
	}
	read(corev1.ResourceCPU, capacityPrefix+"cpu", "")
	read(corev1.ResourceMemory, capacityPrefix+"memory", "")
	read(corev1.ResourceEphemeralStorage, capacityPrefix+"ephemeral-disk", "")
	read(corev1.ResourcePods, capacityPrefix+"maxPods", "")
	read(gpu, capacityPrefix+"gpu-count", "")
	return capacity
}

func (g *machineGroup) noteMissingGPUType(p *Pool) {
	annotations := g.Metadata.Annotations
	count, _ := strconv.ParseInt(annotations[capacityPrefix+"gpu-count"], 10, 32)
	if count <= 0 || g.isOpenShift() || annotations[capacityPrefix+"gpu-type"] != "" {
		return
	}
	p.flaw = "it is annotated with a gpu-count but no gpu-type, and one alone does nothing"
	snippet := podspec.EntryYAML(capacityPrefix+"gpu-type", string(nvidiaGPU))
	p.mended = p.changeOf("add this annotation to "+p.String(), snippet, func(p *Pool) {
		p.machines = []*machine{p.machines[0].clone()}
		p.machines[0].set(nvidiaGPU, count*podspec.Unit, 0)
	})
}

// nodeLabels are those that the autoscaler expects on a new node.
func (g *machineGroup) nodeLabels() map[string]string {
	labels := map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	template := &g.Spec.Template
	if g.isOpenShift() {
		maps.Copy(labels, template.Spec.Metadata.Labels)
	}
	for key, value := range template.Metadata.Labels {
		domain := "." + podspec.Domain(key)
		reachesNodes := domain == ".node-role.kubernetes.io" ||
			strings.HasSuffix(domain, ".node-restriction.kubernetes.io") ||
			strings.HasSuffix(domain, ".node.cluster.x-k8s.io")
		if reachesNodes && !g.isOpenShift() {
			labels[key] = value
		}
	}
	for pair := range strings.SplitSeq(g.Metadata.Annotations[capacityPrefix+"labels"], ",") {
		if key, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			labels[key] = value
		}
	}
	return labels
}

// parseTaints reads key=value:Effect, between commas.
func parseTaints(written string) (taints []corev1.Taint) {
	for entry := range strings.SplitSeq(written, ",") {
		if pair, effect, ok := strings.Cut(strings.TrimSpace(entry), ":"); ok {
			key, value, _ := strings.Cut(pair, "=")
			taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
		}
	}
	return taints
}

// clusterLimits returns those of OpenShift's ClusterAutoscaler that bear on a pool.
func (b *builder) clusterLimits(p *Pool) (limits []limit) {
	const gpuTypeKey = "cluster-api/accelerator"
	for _, a := range b.caps.sorted() {
		owner, written := "ClusterAutoscaler "+a.Metadata.Name, a.Spec.Limits
		all := b.liveNodes(func(*fleet.Node) bool { return true })
		add := func(name corev1.ResourceName, field string, most int32, unit int64, nodes []*fleet.Node) {
			l := limit{limitID{owner, name, field}, quantity.Mul(max(int64(most), 0), unit), 0}
			l.charge(nodes)
			limits = append(limits, l)
		}
		if written.MaxNodes != nil && *written.MaxNodes > 0 {
			add(nodeCount, "resourceLimits.maxNodesTotal", *written.MaxNodes, podspec.Unit, all)
		}
		if written.Cores != nil {
			add(corev1.ResourceCPU, "resourceLimits.cores.max", written.Cores.Max, podspec.Unit, all)
		}
		if written.Memory != nil {
			add(corev1.ResourceMemory, "resourceLimits.memory.max", written.Memory.Max, podspec.Gibibyte, all)
		}
		for i, gpus := range written.GPUs {
			if p.labels[gpuTypeKey].has(gpus.Type) {
				field := fmt.Sprintf("resourceLimits.gpus[%d].max", i)
				add(nvidiaGPU, field, gpus.Max, podspec.Unit, b.labelled(gpuTypeKey, gpus.Type))
			}
		}
	}
	return limits
}
