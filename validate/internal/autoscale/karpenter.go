package autoscale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

const (
	nodePoolKey     = "karpenter.sh/nodepool"
	capacityTypeKey = "karpenter.sh/capacity-type"
)

var capacityTypes = oneOf("on-demand", "spot", "reserved")

type nodePool struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Template *struct { // nil in the snapshots that kept only the name
			Metadata metadata `json:"metadata"`
			Spec     struct {
				NodeClassRef reference         `json:"nodeClassRef"`
				Requirements []poolRequirement `json:"requirements"`
				Taints       []corev1.Taint    `json:"taints"`
			} `json:"spec"`
		} `json:"template"`
		Limits   corev1.ResourceList `json:"limits"`
		Weight   int32               `json:"weight"`
		Replicas *int64              `json:"replicas"`
	} `json:"spec"`
	Status struct {
		Resources  corev1.ResourceList `json:"resources"`
		Conditions []condition         `json:"conditions"`
	} `json:"status"`
}

type poolRequirement struct {
	Key       string                      `json:"key"`
	Operator  corev1.NodeSelectorOperator `json:"operator"`
	Values    []string                    `json:"values"`
	MinValues int32                       `json:"minValues"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Reason string `json:"reason"`
}

// A nodeClass is an EC2NodeClass, Auto Mode's NodeClass or an AKSNodeClass.
type nodeClass struct {
	Spec   nodeClassSpec `json:"spec"`
	Status struct {
		Subnets []struct {
			Zone string `json:"zone"`
		} `json:"subnets"`
	} `json:"status"`
}

type nodeClassSpec struct {
	AMIFamily        string    `json:"amiFamily"`
	AMISelectorTerms []amiTerm `json:"amiSelectorTerms"`
	Kubelet          struct {
		MaxPods        *int32              `json:"maxPods"`
		PodsPerCore    int32               `json:"podsPerCore"`
		KubeReserved   corev1.ResourceList `json:"kubeReserved"`
		SystemReserved corev1.ResourceList `json:"systemReserved"`
		EvictionHard   map[string]string   `json:"evictionHard"`
	} `json:"kubelet"`
	BlockDeviceMappings []struct {
		DeviceName string `json:"deviceName"`
		RootVolume bool   `json:"rootVolume"`
		EBS        struct {
			VolumeSize resource.Quantity `json:"volumeSize"`
		} `json:"ebs"`
	} `json:"blockDeviceMappings"`
	InstanceStorePolicy string `json:"instanceStorePolicy"`

	EphemeralStorage struct {
		Size resource.Quantity `json:"size"`
	} `json:"ephemeralStorage"`

	MaxPods      int32 `json:"maxPods"`
	OSDiskSizeGB int32 `json:"osDiskSizeGB"`
}

type amiTerm struct {
	Alias string `json:"alias"`
}

type nodeOverlay struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
		Capacity     corev1.ResourceList              `json:"capacity"`
		Weight       int32                            `json:"weight"`
	} `json:"spec"`
}

// karpenterPools returns the heaviest first, and of equals the later name.
func (b *builder) karpenterPools() (pools []*Pool) {
	objects := b.nodePools.sorted()
	slices.Reverse(objects)
	slices.SortStableFunc(objects, func(x, y *nodePool) int { return cmp.Compare(y.Spec.Weight, x.Spec.Weight) })
	for _, np := range objects {
		if np.Spec.Template == nil {
			pools = append(pools, poolByName(np.Metadata.Name))
		} else {
			pools = append(pools, b.karpenterPool(np))
		}
	}
	return append(pools, b.unsuppliedNodePools()...)
}

const supplyNodePools = "add Karpenter's pools to the cluster dump, or take the snapshot again: " +
	"kubectl get nodepools.karpenter.sh -o yaml"

func poolByName(name string) *Pool {
	p := opaquePool("NodePool", name, "Karpenter, which may add a node", supplyNodePools)
	p.labels[nodePoolKey] = oneOf(name)
	return p
}

// unsuppliedNodePools returns those that only nodes show. If none was supplied, there may be others at zero.
func (b *builder) unsuppliedNodePools() (pools []*Pool) {
	if len(b.nodePools) == 0 && (b.fleet.HasLabel(nodePoolKey) || b.fleet.HasLabel("karpenter.sh/provisioner-name")) {
		p := poolByName("")
		clear(p.labels)
		p.isLikeLiveNodes = true
		return []*Pool{p}
	}
	for _, name := range slices.Sorted(maps.Keys(b.fleet.Values(nodePoolKey))) {
		if b.nodePools[key("NodePool", "", name)] == nil && len(b.labelled(nodePoolKey, name)) > 0 {
			pools = append(pools, poolByName(name))
		}
	}
	return pools
}

func (b *builder) karpenterPool(np *nodePool) *Pool {
	p, template := newPool("NodePool", np.Metadata.Name), np.Spec.Template
	ref := template.Spec.NodeClassRef
	group := providerGroup(ref, template.Spec.Requirements)
	p.provider = b.karpenterProvider(group)
	p.mayHave = p.provider.isUnlisted
	p.closed, p.taints, p.fixed = np.whyClosed(), template.Spec.Taints, template.Metadata.Labels
	classKey := key(p.provider.classKind, "", ref.Name)
	class := b.nodeClasses[classKey]
	if len(np.Status.Conditions) == 0 { // otherwise Karpenter has judged it
		p.closed = cmp.Or(p.closed, b.whyUnready(np, p.provider))
	}

	maps.Copy(p.labels, p.provider.open)
	p.labels[corev1.LabelTopologyZone] = class.zones()
	p.setLabels(map[string]string{
		nodePoolKey: p.Name, group + "/" + strings.ToLower(cmp.Or(ref.Kind, p.provider.classKind)): ref.Name,
	})
	for name, value := range template.Metadata.Labels {
		p.addRequirement(poolRequirement{Key: name, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
	}
	zones := len(class.zones().listed)
	for _, r := range template.Spec.Requirements {
		p.addRequirement(r)
		if r.Key == corev1.LabelTopologyZone && zones > 0 && int(r.MinValues) > zones {
			p.closed = fmt.Sprintf("has minValues: %d for %s, and its subnets are in %d", r.MinValues, r.Key, zones)
		}
	}
	if os := p.labels[corev1.LabelOSStable]; os.has("linux") {
		p.labels[corev1.LabelOSStable] = oneOf("linux") // a node class has images of one system
	}

	if b.machines[classKey] == nil {
		b.machines[classKey] = b.machinesOf(p.provider, class)
	}
	nodes := b.labelled(nodePoolKey, p.Name)
	p.setMachines(p.provider.observe(b.machines[classKey], nodes))
	b.applyOverlays(p)
	p.setLimits(np, nodes)
	return p
}

// providerGroup also reads the references of v1beta1, which may have only a name.
func providerGroup(ref reference, requirements []poolRequirement) string {
	if group := cmp.Or(ref.Group, podspec.Domain(ref.APIVersion)); group != "" {
		return group
	}
	for _, r := range requirements {
		if group := podspec.Domain(r.Key); group == awsGroup || group == azureGroup || group == autoModeGroup {
			return group
		}
	}
	return map[string]string{"EC2NodeClass": awsGroup, "AKSNodeClass": azureGroup}[ref.Kind]
}

func (b *builder) karpenterProvider(group string) *provider {
	if p := b.providers[group]; p != nil {
		return p
	}
	var p *provider
	switch group {
	case awsGroup, autoModeGroup:
		p = onAWS(group)
	case azureGroup:
		p = onAzure()
	default:
		p = &provider{
			machineKeys: setOf("", ""), open: map[string]values{},
			nameParts: func(name string) (string, string) { return name, "" },
			isUnlisted: func(key string) bool {
				return podspec.Domain(key) == group || strings.HasPrefix(key, "karpenter.")
			},
		}
	}
	p.isKarpenter, p.types = true, b.catalog.InstanceTypes(p.cloud)
	p.restricted = append(p.restricted, "karpenter.sh")
	maps.Copy(p.open, map[string]values{
		capacityTypeKey: capacityTypes, corev1.LabelOSStable: oneOf("linux", "windows"),
		corev1.LabelTopologyRegion: present, corev1.LabelWindowsBuild: missing,
		"karpenter.sh/registered": oneOf("true"), "karpenter.sh/initialized": oneOf("true"),
	})
	b.providers[group] = p
	return p
}

func (np *nodePool) whyClosed() string {
	isUnready := func(c condition) bool { return c.Type == "Ready" && c.Status != "True" }
	switch i := slices.IndexFunc(np.Status.Conditions, isUnready); {
	case np.Spec.Replicas != nil:
		return "is static: it has spec.replicas, and never grows for a pod"
	case np.Metadata.DeletionTimestamp != "":
		return "is being deleted"
	case i >= 0:
		return strings.TrimSuffix("is not Ready: "+np.Status.Conditions[i].Reason, ": ")
	}
	return ""
}

// whyUnready says why a pool that was written by hand would be refused or not become Ready, or returns "".
func (b *builder) whyUnready(np *nodePool, p *provider) string {
	spec := &np.Spec.Template.Spec
	name, hasClasses := spec.NodeClassRef.Name, false
	for known := range b.nodeClasses {
		hasClasses = hasClasses || strings.HasPrefix(known, p.classKind+"/")
	}
	switch {
	case name == "":
		return "has no nodeClassRef"
	case hasClasses && b.nodeClasses[key(p.classKind, "", name)] == nil:
		return fmt.Sprintf("names the %s %s, which does not exist", p.classKind, name)
	}
	for _, r := range spec.Requirements {
		if p.refuses(requirement{key: r.Key, values: present}) {
			return "has a requirement on " + r.Key + ", which Karpenter does not accept"
		}
	}
	return ""
}

// zones are those of the class's subnets, if they are known.
func (c *nodeClass) zones() values {
	var zones []string
	for _, subnet := range cmp.Or(c, &nodeClass{}).Status.Subnets {
		if subnet.Zone != "" && !slices.Contains(zones, subnet.Zone) {
			zones = append(zones, subnet.Zone)
		}
	}
	if zones == nil {
		return present
	}
	return oneOf(zones...)
}

func (p *Pool) addRequirement(r poolRequirement) {
	key := canonical(r.Key)
	_, isOpen := p.provider.open[key]
	isOpen = isOpen || key == corev1.LabelTopologyZone
	v := valuesOf(corev1.NodeSelectorRequirement{Operator: r.Operator, Values: r.Values})
	p.require(key, v)
	if !isOpen {
		p.labels[key] = p.labels[key].inferAbsence()
	}
	switch {
	case v.isEmpty():
		p.closed = cmp.Or(p.closed, "has a malformed requirement on "+key)
	case p.labels[key].isEmpty():
		p.closed = cmp.Or(p.closed, "has requirements on "+key+" that no node can meet")
	case !isOpen && !p.isMachineKey(key) && p.mayHave(key):
		p.doubt = fmt.Sprintf("which instance types meet the requirement of %s on %s", p, key)
	case r.MinValues > 0 && !isOpen: // every type is sold in several zones and ways
		p.minValues = append(p.minValues, minValues{key, int(r.MinValues)})
	}
}

// applyOverlays adds the extended resources of the NodeOverlays. Of several, the heaviest counts.
func (b *builder) applyOverlays(p *Pool) {
	overlays := b.overlays.sorted()
	slices.SortStableFunc(overlays, func(x, y *nodeOverlay) int { return cmp.Compare(x.Spec.Weight, y.Spec.Weight) })
	for _, overlay := range overlays {
		t := newTerm(overlay.Spec.Requirements)
		if _, refusal := p.narrow(t); refusal.Cause != none {
			continue
		}
		for i, m := range p.machines {
			if p.unmet(t, m) != nil {
				continue
			}
			p.machines[i] = m.clone()
			for name, amount := range amountsOf(overlay.Spec.Capacity) {
				p.machines[i].set(name, amount, 0)
			}
		}
	}
}

func (p *Pool) setLimits(np *nodePool, nodes []*fleet.Node) {
	for _, n := range nodes {
		p.nodes = append(p.nodes, n.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(np.Spec.Limits)) {
		l := limit{limitID{p.String(), name, "limits." + string(name)}, podspec.Milli(np.Spec.Limits[name]), 0}
		l.charge(nodes)
		if len(nodes) == 0 { // they are starting, or were left out of the dump
			l.used = podspec.Milli(np.Status.Resources[name])
		}
		p.limits = append(p.limits, l)
	}
}
