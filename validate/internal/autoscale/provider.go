package autoscale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A provider is how one autoscaler on one cloud labels and sizes instance types.
type provider struct {
	cloud       accel.Cloud // empty if it is none of the catalog's
	isKarpenter bool
	classKind   string   // of its node classes
	restricted  []string // the domains in which Karpenter ignores a pod for a label that is not well known

	// machineKeys are the labels that go with an instance type, and labelsOf gives their values.
	machineKeys map[string]bool
	labelsOf    func(t *accel.InstanceType, model *accel.Model) map[string]string
	// open are the well-known labels that it sets as it is asked to.
	open map[string]values
	// isUnlisted reports whether a label is well known to it, and not in the catalog.
	isUnlisted func(key string) bool

	gpuNameKey, gpuCountKey, familyKey, categoryKey string
	// nameParts returns the family and the category of an instance type or of a family.
	nameParts func(name string) (family, category string)
	// devices are the extended resources that it knows, each with the categories that have it, or nil for any.
	devices map[corev1.ResourceName][]string

	// size fills in the capacity and the allocatable of a machine. The class is nil if it was not supplied.
	size func(m *machine, t *accel.InstanceType, class *nodeClass)

	types  []accel.InstanceType
	listed map[string]bool // the names of those, of their families and of their GPUs
}

func setOf(prefix, words string) map[string]bool {
	set := map[string]bool{corev1.LabelInstanceTypeStable: true, corev1.LabelArchStable: true}
	for word := range strings.FieldsSeq(words) {
		set[prefix+word] = true
	}
	return set
}

// machinesOf returns the provider's instance types under one node class, the cheapest first.
func (b *builder) machinesOf(p *provider, class *nodeClass) []*machine {
	models := map[string]*accel.Model{"": nil}
	p.listed = map[string]bool{}
	var machines []*machine
	for i := range p.types {
		t := &p.types[i]
		if _, known := models[t.Model]; !known {
			models[t.Model] = &b.catalog.Lookup(t.Model)[0] // the catalog has checked it
		}
		model := models[t.Model]
		m := &machine{name: t.Name, model: t.Model, labels: p.labelsOf(t, model), utmost: amounts{}}
		m.labels[corev1.LabelInstanceTypeStable] = t.Name
		m.labels[corev1.LabelArchStable] = cmp.Or(t.Arch, "amd64")
		maps.DeleteFunc(m.labels, func(key, value string) bool { return value == "" || !p.machineKeys[key] })

		m.capacity = amounts{corev1.ResourceCPU: int64(t.CPUs) * podspec.Unit}
		for name, n := range t.Resources {
			m.capacity[name] = int64(n) * podspec.Unit
		}
		if t.GPUs > 0 {
			m.capacity[model.Resource] = int64(t.GPUs) * podspec.Unit
		}
		p.size(m, t, class)
		machines = append(machines, m)
		p.listed[t.Name], p.listed[m.labels[p.familyKey]], p.listed[m.labels[p.gpuNameKey]] = true, true, true
	}
	sortMachines(machines)
	return machines
}

// usualValue returns the value of a model in a vocabulary, unless an instance type has its own.
func usualValue(own string, model *accel.Model, vocabulary string) string {
	if own != "" || len(model.Values[vocabulary]) == 0 {
		return own
	}
	return model.Values[vocabulary][0]
}

// observe corrects some machines by the live nodes of their types, and adds the types that only those show.
func (p *provider) observe(machines []*machine, nodes []*fleet.Node) []*machine {
	machines = slices.Clone(machines)
	seen := map[string]bool{"": true}
	for _, n := range nodes {
		name := n.Labels[corev1.LabelInstanceTypeStable]
		if seen[name] || n.Offers[corev1.ResourceMemory] == 0 {
			continue
		}
		seen[name] = true
		i := slices.IndexFunc(machines, func(m *machine) bool { return m.name == name })
		if i < 0 {
			machines = append(machines, p.machineLike(n))
			continue
		}
		m := machines[i].clone()
		m.capacity[corev1.ResourceMemory] = capacityOf(n)[corev1.ResourceMemory]
		m.allocatable[corev1.ResourceMemory] = n.Offers[corev1.ResourceMemory]
		delete(m.utmost, corev1.ResourceMemory)
		machines[i] = m
	}
	if len(seen) > 1 {
		sortMachines(machines)
	}
	return machines
}

// machineLike returns what the provider knows of a live node's type. What was added to the node later does not count.
func (p *provider) machineLike(n *fleet.Node) *machine {
	m := &machine{
		name: n.Labels[corev1.LabelInstanceTypeStable], model: n.Device.Model, labels: maps.Clone(n.Labels),
		capacity: capacityOf(n), allocatable: maps.Clone(n.Offers),
	}
	family, category := p.nameParts(m.name)
	for key, value := range map[string]string{p.familyKey: family, p.categoryKey: category} {
		m.labels[key] = cmp.Or(m.labels[key], value)
	}
	maps.DeleteFunc(m.labels, func(key, _ string) bool { return !p.machineKeys[key] })
	maps.DeleteFunc(m.allocatable, func(name corev1.ResourceName, _ int64) bool { return !p.knows(name) })
	if gpus := int64(n.Device.Count) * podspec.Unit; n.Device.Replicas > 1 && gpus > 0 {
		for _, name := range n.GPUs {
			m.allocatable[name] = min(m.allocatable[name], gpus)
		}
	}
	return m
}

// knows reports whether an instance type can come with a resource.
func (p *provider) knows(name corev1.ResourceName) bool {
	_, isDevice := p.devices[name]
	return isDevice || p.devices == nil || !resources.IsExtended(name) && !resources.IsHugePages(name)
}

// hasUnlisted reports whether an instance type that the catalog lacks could have some labels and take a pod.
func (p *provider) hasUnlisted(labels narrowing, pod *Pod) bool {
	if p == nil {
		return false
	}
	get := func(key string) values {
		if v, isDeclared := labels.get(key); isDeclared {
			return v
		}
		return unconstrained
	}
	types, families, categories := get(corev1.LabelInstanceTypeStable), get(p.familyKey), get(p.categoryKey)
	wouldDo := func(name string) bool {
		family, category := p.nameParts(name)
		isNew := !p.listed[name] && (p.cloud != accel.AWS || !p.listed[family]) // elsewhere, sizes are made to order
		return isNew && families.has(family) && categories.has(category) && p.serves(oneOf(category), pod)
	}
	gpuNames := get(p.gpuNameKey)
	isNewGPU := func(name string) bool { return !p.listed[name] }
	switch {
	case !mayCount(get(p.gpuCountKey), pod):
		return false
	case !types.except:
		return slices.ContainsFunc(types.listed, wouldDo)
	case !families.except:
		return slices.ContainsFunc(families.listed, wouldDo)
	case p.cloud == accel.GCP && !gpuNames.except && !gpuNames.absent: // each GPU has its one family
		return slices.ContainsFunc(gpuNames.listed, isNewGPU) && p.serves(categories, pod)
	}
	return p.serves(categories, pod)
}

// mayCount reports whether a number of GPUs among some values is enough for a pod.
func mayCount(counts values, pod *Pod) bool {
	request, _ := pod.requests.Get(nvidiaGPU)
	wanted := request / podspec.Unit
	if counts.except || wanted == 0 {
		return !counts.numeric || counts.most >= wanted
	}
	return slices.ContainsFunc(counts.listed, func(value string) bool {
		n, _ := strconv.ParseInt(value, 10, 64)
		return n >= wanted
	})
}

// serves reports whether instance types of some categories can have every resource that a pod asks for.
func (p *provider) serves(categories values, pod *Pod) bool {
	return !slices.ContainsFunc(pod.requests, func(request resources.Amount) bool {
		having := p.devices[request.Name]
		return !p.knows(request.Name) || having != nil && !slices.ContainsFunc(having, categories.has)
	})
}

// reserves says which settings decide whether a new node of a pool has enough of a resource.
func (p *provider) reserves(pool *Pool, name corev1.ResourceName) (what, hint string) {
	what = fmt.Sprintf("how much %s a new node of %s leaves to pods, which the defaults make too little", name, pool)
	if p != nil && p.classKind != "" && name != corev1.ResourceMemory {
		hint = "if it is missing, add the pool's " + p.classKind + " to the cluster dump"
	}
	return what, hint
}

const (
	nvidiaGPU corev1.ResourceName = "nvidia.com/gpu"
	amdGPU    corev1.ResourceName = "amd.com/gpu"
)

// A bracket takes so many ten-thousandths of what lies below its end and above that of the one before.
type bracket struct{ end, rate int64 }

func inBrackets(amount int64, brackets ...bracket) (taken int64) {
	start := int64(0)
	for _, b := range brackets {
		taken += max(min(amount, b.end)-start, 0) * b.rate / 10_000
		start = b.end
	}
	return taken
}

// reservedCPU is what the kubelet keeps on AWS and on GKE, in thousandths.
func reservedCPU(milli int64) int64 {
	return inBrackets(milli, bracket{1000, 600}, bracket{2000, 100}, bracket{4000, 50}, bracket{boundless, 25})
}

// reservedMiB is what the kubelet keeps on Azure and on GKE.
func reservedMiB(mib int64) int64 {
	return inBrackets(mib,
		bracket{4 << 10, 2500}, bracket{8 << 10, 2000}, bracket{16 << 10, 1000}, bracket{128 << 10, 600},
		bracket{boundless, 200})
}

// setMemory sizes a machine of which the hypervisor is thought to take so many thousandths.
func (m *machine) setMemory(mib, overhead, reserved int64) {
	m.capacity[corev1.ResourceMemory] = (mib - (mib*overhead+999)/1000) * podspec.Mebibyte
	m.allocatable[corev1.ResourceMemory] = max(m.capacity[corev1.ResourceMemory]-reserved, 0)
	m.utmost[corev1.ResourceMemory] = max(mib*podspec.Mebibyte-reserved, 0)
}

// set gives a machine so much of a resource, of which some is not for pods.
func (m *machine) set(name corev1.ResourceName, capacity, reserved int64) {
	m.capacity[name] = capacity
	m.allocatable[name] = max(capacity-reserved, 0)
}
