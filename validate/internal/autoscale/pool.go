package autoscale

import (
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Pool is the nodes that an autoscaler can start from one template. It never changes.
type Pool struct {
	Kind, Name string
	// Like, if set, is the live node that new ones are copies of.
	Like string

	// closed says why it starts no node for any pod: "is static".
	closed string
	// opaque says that nothing but its labels is known, so that it may start any node that has them.
	opaque bool
	// isLikeLiveNodes says that it is known only from the nodes that it has started.
	isLikeLiveNodes bool
	// doubt, if set, is why a node that it seems able to start is not certain. Hint says how to settle that.
	doubt, hint string
	// chosenBy, if set, is a label that a pod must require.
	chosenBy string

	// labels are what its nodes may be labelled. A node has no other label, but for those of its machine.
	labels map[string]values
	// fixed are the labels that its nodes get even where its requirements contradict them.
	fixed map[string]string
	// mayHave reports whether its nodes may have a label or a resource that is not listed.
	mayHave func(name string) bool
	usual   map[string][]string // by key, the values on live nodes of the labels that it leaves open
	taints  []corev1.Taint

	provider  *provider  // nil if it has one size of node
	machines  []*machine // those that its labels allow, the cheapest first
	forbidden []*machine // the provider's others
	modelKey  string     // the label that names the GPUs, where there is no provider
	minValues []minValues
	limits    []limit
	nodes     []string // the live ones

	// flaw is a mistake that costs its nodes their GPUs, and mended the pool without it.
	flaw   string
	mended *Change

	rooms *atomic.Pointer[rooms]
}

func newPool(kind, name string) *Pool {
	return &Pool{Kind: kind, Name: name, labels: map[string]values{}, mayHave: never, rooms: new(atomic.Pointer[rooms])}
}

func never(string) bool { return false }

// opaquePool returns a pool that may start any node. What completes "not evaluated:".
func opaquePool(kind, name, what, hint string) *Pool {
	p := newPool(kind, name)
	p.opaque, p.doubt, p.hint = true, what, hint
	return p
}

// String names the pool for a message.
func (p *Pool) String() string { return p.Kind + " " + p.Name }

func (p *Pool) isKarpenter() bool { return p.provider != nil && p.provider.isKarpenter }

// isMachineKey reports whether a label goes with the size of a node.
func (p *Pool) isMachineKey(key string) bool { return p.provider != nil && p.provider.machineKeys[key] }

// require narrows the values of a label.
func (p *Pool) require(key string, v values) {
	if old, ok := p.labels[key]; ok {
		v = old.intersect(v)
	}
	p.labels[key] = v
}

func (p *Pool) setLabels(labels map[string]string) {
	for key, value := range labels {
		p.labels[canonical(key)] = oneOf(value)
	}
}

// setMachines keeps those of the provider's machines that the pool's labels allow.
func (p *Pool) setMachines(all []*machine) {
	var own term
	for key, v := range p.labels {
		if p.isMachineKey(key) {
			own = append(own, requirement{key: key, values: v})
		}
	}
	for _, m := range all {
		if own.matches(m.labels) {
			p.machines = append(p.machines, m)
		} else {
			p.forbidden = append(p.forbidden, m)
		}
	}
}

// A narrowing is the labels of a pool's nodes, once a pod has had its say.
type narrowing struct {
	pool *Pool
	term term // of a key, the last counts
}

// get returns the values of a label, and whether the pool's nodes may have it at all.
func (n narrowing) get(key string) (_ values, isDeclared bool) {
	for i := len(n.term) - 1; i >= 0; i-- {
		if n.term[i].key == key {
			return n.term[i].values, true
		}
	}
	if v, ok := n.pool.labels[key]; ok {
		return v, true
	}
	if n.pool.isMachineKey(key) {
		return unconstrained, true
	}
	return missing, false
}

// narrow meets a pod's requirements with the pool's labels. A refusal without a cause is only a doubt.
func (p *Pool) narrow(t term) (narrowing, Refusal) {
	n, refusal := narrowing{pool: p}, Refusal{Pool: p}
	for _, r := range t {
		have, isDeclared := n.get(r.key)
		switch {
		case r.key == corev1.LabelHostname && r.except: // a new node has a name that no pod knows
			continue
		case r.key == corev1.LabelHostname:
			return n, Refusal{Pool: p, Cause: Ignored, detail: "starts no node for a pod that names its nodes"}
		case !isDeclared && r.absent && p.isKarpenter() && !p.mayHave(r.key): // it makes up a value for NotIn
			have = unconstrained
		case !isDeclared && r.absent:
			continue
		case !isDeclared && (p.opaque || p.mayHave(r.key)):
			refusal.Doubt = "whether the nodes of " + p.String() + " get the label " + r.key
			continue
		case !isDeclared:
			return n, Refusal{Pool: p, Cause: Undeclared, Requirement: r.written}
		}
		r.values = have.intersect(r.values)
		if r.isEmpty() {
			return n, Refusal{Pool: p, Cause: Mismatch, Requirement: r.written}
		}
		if have.except && p.isUnseenPlace(r) {
			refusal.Doubt = "whether " + p.String() + " has a subnet in " + text.Names(r.listed)
			refusal.Hint = "add its node class to the cluster dump, with the status"
		}
		if p.isKarpenter() && p.isMachineKey(r.key) {
			r.values = r.inferAbsence()
		}
		n.term = append(n.term, r)
	}
	if sold, _ := n.get(capacityTypeKey); p.isKarpenter() && !sold.has("on-demand") && !sold.has("spot") {
		refusal.Doubt = "whether " + p.String() + " has reserved capacity left"
	}
	return n, refusal
}

// isUnseenPlace reports whether a requirement names only other zones or regions than those that the live nodes show.
func (p *Pool) isUnseenPlace(r requirement) bool {
	isPlace := r.key == corev1.LabelTopologyZone || r.key == corev1.LabelTopologyRegion
	seen := p.usual[r.key]
	return isPlace && !r.except && len(r.listed) > 0 && len(seen) > 0 && len(r.filter(seen)) == 0
}

// unmet returns the first requirement of a term that a machine's own labels fail, or nil.
func (p *Pool) unmet(t term, m *machine) *requirement {
	for i := range t {
		if r := &t[i]; p.isMachineKey(r.key) && !r.matches(m.labels, r.key) {
			return r
		}
	}
	return nil
}

// untolerated returns the taints that keep a pod out.
func (p *Pool) untolerated(pod *Pod, a attempt) (taints []corev1.Taint) {
	for _, t := range p.taints {
		counts := a.heedsSoftTaints || t.Effect != corev1.TaintEffectPreferNoSchedule
		if counts && !placement.Tolerates(pod.spec.Tolerations, t) {
			taints = append(taints, t)
		}
	}
	return taints
}

// hidesDevicesFrom reports whether a pod has claims, and nothing shows the devices of a new node.
func (p *Pool) hidesDevicesFrom(pod *Pod) bool {
	return len(pod.spec.ResourceClaims) > 0 && p.Like == ""
}

// expendablePriority is the one below which the cluster autoscaler starts no node for a pod.
const expendablePriority = -10

// turnsAway says why the pool's autoscaler does not even try to find a node for a pod, or returns "".
func (p *Pool) turnsAway(pod *Pod) string {
	switch priority := pod.spec.Priority; {
	case p.closed != "":
		return p.closed
	case pod.spec.NodeName != "" || len(pod.terms) == 0:
		return "starts no node for a pod that names its nodes"
	case p.isKarpenter():
		return p.provider.ignores(pod)
	case !p.opaque && priority != nil && *priority < expendablePriority:
		return "starts no node for a pod with a priority below -10"
	}
	return ""
}

// admit checks all that does not depend on the size of the node.
func (p *Pool) admit(pod *Pod, a attempt) (narrowing, Refusal) {
	choosesPool := func(r requirement) bool { return r.key == p.chosenBy && !r.absent }
	if p.chosenBy != "" && !slices.ContainsFunc(a.term, choosesPool) {
		return narrowing{}, Refusal{Pool: p, Cause: NotChosen}
	}
	labels, refusal := p.narrow(a.term)
	if refusal.Cause != none {
		return labels, refusal
	}
	if taints := p.untolerated(pod, a); len(taints) > 0 {
		return labels, Refusal{Pool: p, Cause: Tainted, Taints: taints}
	}
	return labels, refusal
}

// A candidate is a machine with room for some of a pod.
type candidate struct {
	*room
	pods int64
}

// candidates returns those of some rooms that take a pod, or else says why the nearest does not.
func (ps Pools) candidates(pod *Pod, labels narrowing, rooms []*room) ([]candidate, Refusal) {
	p := labels.pool
	var found []candidate
	nearest := Refusal{Pool: p, Cause: NoMachine}
	for _, r := range rooms {
		unmet := p.unmet(labels.term, r.machine)
		if unmet != nil && nearest.Cause >= Mismatch {
			continue
		}
		refusal := Refusal{Pool: p, room: r}
		if unmet != nil {
			refusal.Cause, refusal.Requirement = Mismatch, unmet.written
		} else if pods, scarcest := r.holds(pod.requests); pods == 0 {
			refusal.lacks(pod, scarcest)
		} else if l := ps.exceeded(p, r.counts); l != nil {
			refusal.Cause, refusal.limit, refusal.left = OverLimit, l, ps.left(l)
		} else {
			found = append(found, candidate{r, pods})
			continue
		}
		if refusal.compare(&nearest) > 0 {
			nearest = refusal
		}
	}
	if len(found) == 0 {
		return nil, nearest
	}
	if short := p.tooFewValues(found, 1); short != nil {
		return nil, Refusal{Pool: p, Cause: TooFewValues, minValues: short}
	}
	return found, Refusal{}
}

// minValues is how many values of a label the instance types that are left must have among them.
type minValues struct {
	key   string
	least int
}

// tooFewValues returns the first minValues that the candidates with room for so many pods fall short of, or nil.
func (p *Pool) tooFewValues(candidates []candidate, pods int64) *minValues {
	for i, want := range p.minValues {
		seen := map[string]bool{}
		for _, c := range candidates {
			if value, ok := c.labels[want.key]; ok && c.pods >= pods {
				seen[value] = true
			}
		}
		if len(seen) < want.least {
			return &p.minValues[i]
		}
	}
	return nil
}

// lastingTaints leaves out those that are gone once a node is up.
func lastingTaints(taints []corev1.Taint) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
		return podspec.IsTransient(t) || podspec.Domain(t.Key) == "ignore-taint.cluster-autoscaler.kubernetes.io"
	})
}
