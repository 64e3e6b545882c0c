package autoscale

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/text"
)

// Pools are those of a cluster, and the ledger of the nodes that have been started in
// them. A value never changes. The zero value has no pool.
type Pools struct {
	list    func() []*Pool // in the order in which they are tried
	used    map[limitID]int64
	started []*Node
}

// A Node is one that a pool would start.
type Node struct {
	*corev1.Node
	Offer *Offer
}

func (ps Pools) all() []*Pool {
	if ps.list == nil {
		return nil
	}
	return ps.list()
}

// IsEmpty reports whether there is no sign of an autoscaler.
func (ps Pools) IsEmpty() bool { return len(ps.all()) == 0 }

func (ps Pools) left(l *limit) int64 { return l.most - l.used - ps.used[l.limitID] }

// exceeded returns the first limit of a pool that has no room for some amounts, or nil.
func (ps Pools) exceeded(p *Pool, amount func(corev1.ResourceName) int64) *limit {
	for i := range p.limits {
		if l := &p.limits[i]; amount(l.resource) > ps.left(l) {
			return l
		}
	}
	return nil
}

// Offers yields the nodes that could be started for up to so many of a pod, the likeliest first.
// Whether the pod's volumes and its rules about other pods allow one is not checked.
func (ps Pools) Offers(pod *Pod, pods int) iter.Seq[*Offer] {
	return func(yield func(*Offer) bool) {
		for p, a := range ps.attempts(pod) {
			if offer := ps.offer(p, pod, a, pods); offer != nil && !yield(offer) {
				return
			}
		}
	}
}

// MayServe reports whether some pool would start a node for a pod, or might.
func (ps Pools) MayServe(pod *Pod) bool {
	for range ps.Offers(pod, 1) {
		return true
	}
	return slices.ContainsFunc(ps.Refusals(pod, nil), Refusal.IsDoubtful)
}

// attempts yields Karpenter's, which tries every pool before it relaxes the pod, and then those of the other pools.
func (ps Pools) attempts(pod *Pod) iter.Seq2[*Pool, attempt] {
	return func(yield func(*Pool, attempt) bool) {
		for a := range pod.relaxations {
			if slices.ContainsFunc(ps.all(), func(p *Pool) bool { return p.isKarpenter() && !yield(p, a) }) {
				return
			}
		}
		for _, p := range ps.all() {
			stops := func(t term) bool { return !yield(p, attempt{term: t}) }
			if !p.isKarpenter() && slices.ContainsFunc(pod.terms, stops) {
				return
			}
		}
	}
}

func (ps Pools) offer(p *Pool, pod *Pod, a attempt, pods int) *Offer {
	labels, refusal := p.admit(pod, a)
	if refusal.Cause != none || refusal.Doubt != "" || p.doubt != "" || p.hidesDevicesFrom(pod) {
		return nil
	}
	candidates, _ := ps.candidates(pod, labels, p.roomsBeside(pod.daemons))
	if len(candidates) == 0 || p.turnsAway(pod) != "" {
		return nil
	}
	offer := Offer{Pool: p, pod: pod, labels: labels, candidates: candidates}
	return offer.For(pods)
}

const newInfix = "-new-"

// Start returns the ledger with one more node, which has an offer's labels, and that node.
func (ps Pools) Start(o *Offer, labels map[string]string) (Pools, *Node) {
	node := o.node(o.Pool.Name+newInfix+strconv.Itoa(len(ps.started)+1), labels)
	ps.started = append(slices.Clip(ps.started), node)
	if len(o.Pool.limits) > 0 {
		used := make(map[limitID]int64, len(ps.used)+len(o.Pool.limits))
		maps.Copy(used, ps.used)
		for _, l := range o.Pool.limits {
			used[l.limitID] = quantity.Add(used[l.limitID], o.machine.counts(l.resource))
		}
		ps.used = used
	}
	return ps, node
}

// Fill is [Pools.Start] for pods that need nothing but room. It starts more nodes of the same kind for as long
// as so many pods fill them and [Pools.Offers] would give the same offer. It returns how many pods they hold.
func (ps Pools) Fill(o *Offer, pods int) (_ Pools, placed int) {
	labels := o.Labels()
	isRuledOut := func(c candidate) bool { return ps.exceeded(o.Pool, c.counts) != nil }
	for placed+o.Pods <= pods && !slices.ContainsFunc(o.candidates, isRuledOut) {
		ps, _ = ps.Start(o, maps.Clone(labels))
		placed += o.Pods
	}
	return ps, placed
}

// Started returns the nodes that have been started, in order, for reading.
func (ps Pools) Started() []*Node { return ps.started }

// Node returns the started node of a name, or nil.
func (ps Pools) Node(name string) *Node {
	if len(ps.started) == 0 {
		return nil
	}
	n, _ := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
	if n < 1 || n > len(ps.started) || ps.started[n-1].Name != name {
		return nil
	}
	return ps.started[n-1]
}

// Emptied returns the ledger without the nodes that use up the limits of Karpenter's pools, and their names.
// Other pools would only start the same nodes again.
func (ps Pools) Emptied() (_ Pools, nodes []string) {
	used := map[limitID]int64{}
	maps.Copy(used, ps.used)
	ps.used = used
	for _, p := range ps.all() {
		if !p.isKarpenter() || len(p.limits) == 0 {
			continue
		}
		for _, l := range p.limits {
			used[l.limitID] = -l.used
		}
		nodes = append(nodes, p.nodes...)
		for _, n := range ps.started {
			if n.Offer.Pool == p {
				nodes = append(nodes, n.Name)
			}
		}
	}
	return ps, nodes
}

// Values returns those that a label may have on a new node, as far as they are known.
func (ps Pools) Values(key string) (all []string) {
	for _, p := range ps.all() {
		all = append(all, p.Values(key)...)
	}
	return text.Distinct(all)
}

// Values is [Pools.Values] for one pool.
func (p *Pool) Values(key string) (all []string) {
	key = canonical(key)
	if !p.isMachineKey(key) {
		if v := p.labels[key]; v.except {
			return v.filter(p.usual[key])
		}
		return p.labels[key].listed
	}
	for _, m := range p.machines {
		if value, ok := m.labels[key]; ok && !slices.Contains(all, value) {
			all = append(all, value)
		}
	}
	return all
}

// Keys returns those of the labels that the pool's nodes may have.
func (p *Pool) Keys() []string {
	keys := slices.Collect(maps.Keys(p.labels))
	if p.provider != nil {
		keys = slices.AppendSeq(keys, maps.Keys(p.provider.machineKeys))
	}
	return text.Distinct(keys)
}

// MayLabel reports whether a new node may have a label key.
func (ps Pools) MayLabel(key string) bool {
	return slices.ContainsFunc(ps.all(), func(p *Pool) bool {
		_, isDeclared := narrowing{pool: p}.get(canonical(key))
		return isDeclared || p.mayHave(key) || p.opaque && p.chosenBy == ""
	})
}

// MayHaveLabels reports whether a new node may have all of some labels.
func (ps Pools) MayHaveLabels(labels map[string]string) bool {
	pod := NewPod(&corev1.Pod{Spec: corev1.PodSpec{NodeSelector: labels}}, nil)
	return slices.ContainsFunc(ps.all(), func(p *Pool) bool {
		left, refusal := p.narrow(pod.terms[0])
		hasThem := func(m *machine) bool { return p.unmet(left.term, m) == nil }
		return refusal.Cause == none &&
			(p.opaque || slices.ContainsFunc(p.machines, hasThem) || p.provider.hasUnlisted(left, pod))
	})
}

// MayMeet reports whether a new node is known to be able to have the key of a requirement, and each of its values.
func (ps Pools) MayMeet(r corev1.NodeSelectorRequirement) bool {
	known := ps.Values(r.Key)
	isUnknown := func(value string) bool { return !slices.Contains(known, value) }
	return len(known) > 0 && !slices.ContainsFunc(r.Values, isUnknown)
}

// Taints returns those of all pools.
func (ps Pools) Taints() (taints []corev1.Taint) {
	for _, p := range ps.all() {
		taints = append(taints, p.taints...)
	}
	return taints
}
