package autoscale

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Change is an edit of a pool that may get a pod its node. It has not been tried.
type Change struct {
	Text, Snippet string
	edit          func(*Pool) // of a copy of each pool
}

// With returns the pools after a change.
func (ps Pools) With(c *Change) Pools {
	var changed []*Pool
	for _, p := range ps.all() {
		own := *p
		own.labels, own.limits, own.rooms = maps.Clone(p.labels), slices.Clone(p.limits), new(atomic.Pointer[rooms])
		c.edit(&own)
		changed = append(changed, &own)
	}
	ps.list = func() []*Pool { return changed }
	return ps
}

// changeOf returns a change of the one pool.
func (p *Pool) changeOf(sentence, snippet string, edit func(*Pool)) *Change {
	return &Change{sentence, snippet, func(other *Pool) {
		if other.String() == p.String() {
			edit(other)
		}
	}}
}

// Change returns the edit of the pool that answers its refusal of so many of a pod, or nil.
func (r Refusal) Change(pod *Pod, pods int) *Change {
	p := r.Pool
	switch {
	case r.Cause == OverLimit:
		return raise(r, pod, pods)
	case r.Cause == NotOffered && p.mended != nil:
		return p.mended
	case r.Cause == Undeclared:
		return p.declare(r.Requirement)
	case r.Cause == TooLarge && p.isKarpenter() && r.Resource == corev1.ResourceEphemeralStorage:
		return enlargeDisk(r)
	case r.Cause == TooLarge && p.isKarpenter():
		return enlarge(r, pod)
	case r.Cause == TooFewValues:
		key := r.minValues.key
		return p.changeOf(fmt.Sprintf("remove minValues from the requirement on %s of %s", key, p), "", func(p *Pool) {
			p.minValues = slices.DeleteFunc(slices.Clone(p.minValues), func(m minValues) bool { return m.key == key })
		})
	}
	return nil
}

// raise lifts a limit by as much as nodes of the smallest size need.
func raise(r Refusal, pod *Pod, pods int) *Change {
	if r.room == nil {
		return nil
	}
	l := r.limit
	each, _ := r.room.holds(pod.requests)
	nodes := (int64(pods)-1)/each + 1
	most := quantity.Add(l.most-r.left, quantity.Mul(nodes, r.room.counts(l.resource)))
	if podspec.IsBytes(l.resource) {
		most = (most/podspec.Gibibyte + 1) * podspec.Gibibyte
	}
	sentence := fmt.Sprintf("raise %s to %s", r.Limit(), podspec.Amount(l.resource, most))
	return &Change{Text: sentence, edit: func(p *Pool) {
		for i := range p.limits {
			if p.limits[i].limitID == l.limitID {
				p.limits[i].most = most
			}
		}
	}}
}

// declare gives the pool's nodes a label from birth.
func (p *Pool) declare(r corev1.NodeSelectorRequirement) *Change {
	if r.Operator != corev1.NodeSelectorOpIn || len(r.Values) == 0 || podspec.IsPlatformKey(r.Key) {
		return nil
	}
	sentence := fmt.Sprintf("if it is true of all its nodes, add this to the labels in the template of %s", p)
	return p.changeOf(sentence, podspec.EntryYAML(r.Key, r.Values[0]), func(p *Pool) {
		p.labels[r.Key] = oneOf(r.Values[0])
	})
}

// enlarge allows the cheapest other instance type that takes the pod and has the same GPUs.
func enlarge(r Refusal, pod *Pod) *Change {
	isUnlike := func(m *machine) bool {
		return m.model != r.room.model || m.labels[corev1.LabelArchStable] != r.room.labels[corev1.LabelArchStable]
	}
	wider := *r.Pool
	wider.rooms = new(atomic.Pointer[rooms])
	wider.machines = slices.DeleteFunc(slices.Clone(wider.forbidden), isUnlike)
	for _, room := range wider.roomsBeside(pod.daemons) {
		if pods, _ := room.holds(pod.requests); pods == 0 {
			continue
		}
		sentence := fmt.Sprintf("let the requirements of %s allow %s", r.Pool, room.name)
		return r.Pool.changeOf(sentence, "", func(p *Pool) {
			p.machines = append(slices.Clip(p.machines), room.machine)
			maps.DeleteFunc(p.labels, func(key string, _ values) bool { return p.isMachineKey(key) })
		})
	}
	return nil
}

// enlargeDisk adds what a pod lacks, and the tenth of that which the kubelet keeps free.
func enlargeDisk(r Refusal) *Change {
	const disk = corev1.ResourceEphemeralStorage
	lacking := r.Request - r.Most
	size := quantity.Add(r.room.capacity[disk], quantity.Add(lacking, lacking/9))
	sentence := fmt.Sprintf("give the node class of %s a disk of at least %dGi", r.Pool, size/podspec.Gibibyte+1)
	return r.Pool.changeOf(sentence, "", func(p *Pool) {
		p.machines = slices.Clone(p.machines)
		for i, m := range p.machines {
			p.machines[i] = m.clone()
			p.machines[i].allocatable[disk] = quantity.Add(m.allocatable[disk], lacking)
		}
	})
}

// ModelSelector returns the label by which a pod gets one of some models from the pool. It
// reports false if the pool has none of them, or no label that tells them from its others.
func (p *Pool) ModelSelector(models []string) (key, value string, ok bool) {
	isWanted := func(m *machine) bool { return slices.Contains(models, m.model) }
	i := slices.IndexFunc(p.machines, isWanted)
	if i < 0 {
		return "", "", false
	}
	labels := (&Offer{Pool: p, pod: new(Pod), labels: narrowing{pool: p}, machine: p.machines[i]}).Labels()
	keys := []string{p.modelKey}
	if p.provider != nil {
		keys = []string{p.provider.gpuNameKey, p.provider.familyKey, corev1.LabelInstanceTypeStable}
	}
	for _, key := range keys {
		value, has := labels[key]
		isConfused := func(m *machine) bool { return m.labels[key] == value && !isWanted(m) }
		if has && !slices.ContainsFunc(p.machines, isConfused) {
			return key, value, true
		}
	}
	return "", "", false
}

// HasOtherModels reports whether a node of the pool is known to have another model than these, or none.
func (p *Pool) HasOtherModels(models []string) bool {
	isKnown := p.provider != nil || p.modelKey != ""
	isOther := func(m *machine) bool { return !slices.Contains(models, m.model) }
	return isKnown && slices.ContainsFunc(p.machines, isOther)
}

// Selector returns the label by which a pod selects a pool that serves no other.
func (p *Pool) Selector() (key, value string) { return p.chosenBy, p.Name }
