package autoscale

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// amounts are thousandths of resources.
type amounts map[corev1.ResourceName]int64

// boundless stands for an amount that is not known.
const boundless = math.MaxInt64 / 2

// nodeCount is the resource by which limits count nodes.
const nodeCount corev1.ResourceName = "nodes"

func amountsOf(list corev1.ResourceList) amounts {
	out := make(amounts, len(list))
	for name, q := range list {
		out[name] = podspec.Milli(q)
	}
	return out
}

func (a amounts) resourceList() corev1.ResourceList {
	list := make(corev1.ResourceList, len(a))
	for name, milli := range a {
		list[name] = resources.Quantity(name, max(milli, 0))
	}
	return list
}

// capacityOf returns what a live node counts against limits.
func capacityOf(n *fleet.Node) amounts {
	capacity := amountsOf(n.Status.Allocatable)
	maps.Copy(capacity, amountsOf(n.Status.Capacity))
	return capacity
}

// A machine is one size of node that a pool can start.
type machine struct {
	name   string            // its instance type, if that is known
	model  string            // of its GPUs, in the catalog
	labels map[string]string // those that go with the size

	capacity    amounts
	allocatable amounts
	// utmost has the resources of which settings that were not supplied may leave pods more.
	utmost amounts
}

// clone returns a machine whose amounts can be changed.
func (m machine) clone() *machine {
	m.capacity, m.allocatable, m.utmost = maps.Clone(m.capacity), maps.Clone(m.allocatable), maps.Clone(m.utmost)
	return &m
}

// counts returns what the machine counts against a limit.
func (m *machine) counts(name corev1.ResourceName) int64 {
	if name == nodeCount {
		return podspec.Unit
	}
	return m.capacity[name]
}

// sortMachines puts the cheapest first, as far as sizes tell.
func sortMachines(machines []*machine) {
	devices := func(m *machine) (n int64) {
		for name, milli := range m.capacity {
			if podspec.Domain(string(name)) != "vpc.amazonaws.com" && resources.IsExtended(name) {
				n += milli
			}
		}
		return n + int64(min(len(m.model), 1)) // AWS counts a part of a GPU as none
	}
	ranks := map[*machine]int64{}
	for _, m := range machines {
		ranks[m] = devices(m)
	}
	slices.SortStableFunc(machines, func(a, b *machine) int {
		return cmp.Or(
			cmp.Compare(ranks[a], ranks[b]),
			cmp.Compare(a.capacity[corev1.ResourceCPU], b.capacity[corev1.ResourceCPU]),
			cmp.Compare(a.capacity[corev1.ResourceMemory], b.capacity[corev1.ResourceMemory]),
		)
	})
}

// A room is what a new machine has left once the DaemonSets have their pods on it.
type room struct {
	*machine
	free    resources.List
	daemons []string // their names
}

// holds returns how many of a pod there is room for, and what runs out first.
func (r *room) holds(requests resources.List) (pods int64, scarcest corev1.ResourceName) {
	pods = math.MaxInt64
	for _, request := range requests {
		free, _ := r.free.Get(request.Name)
		if free < request.Milli {
			return 0, request.Name
		}
		if n := free / request.Milli; n < pods {
			pods, scarcest = n, request.Name
		}
	}
	for _, free := range r.free {
		if free.Milli < 0 { // the DaemonSets alone do not fit
			return 0, free.Name
		}
	}
	return pods, scarcest
}

// atUtmost returns the room as the most favourable settings would leave it.
func (r *room) atUtmost() *room {
	out := &room{r.machine, slices.Clone(r.free), r.daemons}
	for i, free := range out.free {
		if most, ok := r.utmost[free.Name]; ok {
			out.free[i].Milli += most - r.allocatable[free.Name]
		}
	}
	return out
}

// rooms are those of a pool's machines, beside some DaemonSets.
type rooms struct {
	daemons []*live.Daemon
	all     []*room
}

// roomsBeside returns the rooms of the pool's machines, for reading. It remembers the last answer.
func (p *Pool) roomsBeside(daemons []*live.Daemon) []*room {
	if known := p.rooms.Load(); known != nil && slices.Equal(known.daemons, daemons) {
		return known.all
	}
	var pods []*Pod
	var names []string
	for _, daemon := range daemons {
		isKeptOut := func(t corev1.Taint) bool {
			isHard := t.Effect != corev1.TaintEffectPreferNoSchedule
			return isHard && !placement.Tolerates(daemon.Pod.Spec.Tolerations, t)
		}
		if len(daemon.Pod.Spec.ResourceClaims) == 0 && !slices.ContainsFunc(p.taints, isKeptOut) {
			pods = append(pods, NewPod(daemon.Pod, nil))
			names = append(names, daemon.Key.Name)
		}
	}
	all := make([]*room, len(p.machines))
	for i, m := range p.machines {
		all[i] = p.roomOf(m, pods, names)
	}
	p.rooms.Store(&rooms{daemons, all})
	return all
}

// roomOf charges a machine with each DaemonSet that could select it.
func (p *Pool) roomOf(m *machine, daemons []*Pod, names []string) *room {
	r, free := &room{machine: m}, maps.Clone(m.allocatable)
	couldMeet := func(t term) bool {
		_, refusal := p.narrow(t)
		return refusal.Cause == none && refusal.Doubt == "" && p.unmet(t, m) == nil
	}
	for i, daemon := range daemons {
		if !slices.ContainsFunc(daemon.terms, couldMeet) {
			continue
		}
		r.daemons = append(r.daemons, names[i])
		for _, request := range daemon.requests {
			free[request.Name] = max(free[request.Name]-min(request.Milli, boundless), -boundless)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(free)) {
		r.free = append(r.free, resources.Amount{Name: name, Milli: free[name]})
	}
	return r
}

// A limit caps the summed capacity of some nodes. Several pools may share one.
type limit struct {
	limitID
	most, used int64 // used is that of the live nodes
}

type limitID struct {
	owner    string // such as NodePool gpu
	resource corev1.ResourceName
	field    string // of the owner
}

// charge counts live nodes against a limit.
func (l *limit) charge(nodes []*fleet.Node) {
	for _, n := range nodes {
		l.used = quantity.Add(l.used, (&machine{capacity: capacityOf(n)}).counts(l.resource))
	}
}
