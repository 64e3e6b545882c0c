package kueue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fleet"
)

// A Cause is why a pod set does not get a flavor.
type Cause byte

// The causes.
const (
	noCause        Cause = iota
	Uncovered            // the queue has no quota for a resource
	Tainted              // the flavor lists a taint that is not tolerated
	Unselected           // the pod asks for other labels than the flavor's
	TooLarge             // the queue could never have so much
	InUse                // other workloads hold the quota
	NeedsTopology        // the flavor is only for pods that ask for a topology
	NoTopology           // the pod asks for one, and the flavor has none
	NoLevel              // its topology lacks the level that is asked for
	NotOneTopology       // none of the pod's flavors has a topology, or several have
	NoRequests           // the pods request nothing, so that a topology cannot count them
	NoDomain             // no domain has room for the pods
)

// A Misfit is one reason why one flavor does not take a pod set.
type Misfit struct {
	Set    int
	Flavor *Flavor // nil if the cause is about none
	Cause  Cause

	wanted   amount // with what the sets before it take
	isShared bool   // those take some
	stops    bool   // see [attempt.stopAfter]
	cell     *cell
	levels   []string
	search   *search
}

// Resource returns the one that is short, or "".
func (m *Misfit) Resource() corev1.ResourceName { return m.wanted.name }

// Taints returns those that keep a pod set from a flavor, or from the hosts of its topology.
func (d *Decision) Taints(m *Misfit) (taints []corev1.Taint) {
	t := d.request.Sets[m.Set].Template
	switch {
	case m.Cause == Tainted:
		return t.untolerated(m.Flavor)
	case m.Cause != NoDomain || !m.search.endsInHosts():
		return nil
	}
	for _, host := range m.search.root.atDepth(len(m.levels)) {
		if taints := host.from.untolerated(t, m.Flavor, host.nodes[0]); len(taints) > 0 && t.selects(host.nodes[0]) {
			return taints
		}
	}
	return nil
}

// Conflict returns the key on which a pod set asks for other nodes than a flavor's.
func (d *Decision) Conflict(m *Misfit) string { return d.request.Sets[m.Set].conflict(m.Flavor) }

// Levels returns those of the flavor's topology, the widest first.
func (m *Misfit) Levels() []string { return m.levels }

// Describe says in a line or two what is wrong with a flavor.
func (d *Decision) Describe(m *Misfit) string {
	name, t := m.wanted.name, d.request.Sets[m.Set].Template
	wanted := quantityOf(name, m.wanted.value)
	switch m.Cause {
	case Uncovered:
		if m.stops {
			return fmt.Sprintf("%s: the queue covers none of their resources, so Kueue assigns no later pod set", name)
		}
		return fmt.Sprintf("%s: %s wanted, and the queue's coveredResources lack it", name, wanted)
	case NotOneTopology:
		return "the pods must be placed by a topology, and so need exactly one flavor that has one"
	}
	var why string
	switch m.Cause {
	case Tainted:
		taints := text.Each(d.Taints(m), func(t corev1.Taint) string { return t.ToString() })
		why = "the pod template does not tolerate its taint " + text.Names(taints)
	case Unselected:
		key := d.Conflict(m)
		const format = "its nodes have %s=%s, which the pod's selector or affinity rules out"
		why = fmt.Sprintf(format, key, m.Flavor.NodeLabels[key])
	case TooLarge:
		why = fmt.Sprintf("%s %s wanted, and the queue can have at most %s%s",
			wanted, name, quantityOf(name, m.cell.most), m.cell.borrowingText())
	case InUse:
		why = d.ledger.describeUse(d.queue, m.cell, m.wanted.value)
	case NeedsTopology:
		why = "it has Topology " + m.Flavor.Topology + ", and so takes only pods that ask for a topology"
	case NoTopology:
		why = "the pod asks for a topology, and the flavor has no topologyName"
	case NoRequests:
		why = "its Topology " + m.Flavor.Topology + " takes no pod that requests nothing"
	case NoLevel:
		why = fmt.Sprintf("its Topology %s has no level %s, only %s",
			m.Flavor.Topology, t.topology.missingLevel(m.levels), text.Names(m.levels))
	default:
		why = d.describeSearch(m)
	}
	if m.isShared {
		why = "with the pod sets before them, " + why
	}
	return "flavor " + m.Flavor.Name + ": " + why
}

func (c *cell) borrowingText() string {
	if c.most <= c.nominal {
		return ""
	}
	own := quantityOf(c.resource, c.nominal)
	return fmt.Sprintf(" (%s of its own, and the rest from cohort %s)", own, c.parent.node.name)
}

func (l *Ledger) describeUse(q *queue, c *cell, wanted int64) string {
	name, free := c.resource, max(l.free(c), 0)
	line := fmt.Sprintf("%s %s wanted and %s of %s free, so %s more needed", quantityOf(name, wanted), name,
		quantityOf(name, free), quantityOf(name, c.most), quantityOf(name, wanted-free))
	if holders := l.holdersOf(q, c); len(holders) > 0 {
		line += "; held by " + text.Few(holders, 3)
	}
	return line
}

// holdersOf names the workloads of a queue that hold a slot, and then the other queues that use what it could have.
func (l *Ledger) holdersOf(q *queue, c *cell) []string {
	type holder struct {
		name  string
		value int64
	}
	var own, others []holder
	rest := l.used.At(c.id)
	for _, w := range l.holders.At(q.id) {
		own = append(own, holder{w.String(), w.usage.get(c.slot)})
		rest -= w.usage.get(c.slot)
	}
	own = append(own, holder{"workloads of this queue that were not supplied", rest})
	isCohortFull := l.free(c) < c.most-l.used.At(c.id)
	for _, other := range l.ordered {
		if theirs := other.cells[c.slot]; isCohortFull && other != q && theirs != nil && other.root() == q.root() {
			others = append(others, holder{other.ref().String(), l.used.At(theirs.id) - theirs.kept})
		}
	}
	all := slices.DeleteFunc(slices.Concat(own, others), func(h holder) bool { return h.value <= 0 })
	slices.SortFunc(all, func(a, b holder) int {
		return cmp.Or(cmp.Compare(b.value, a.value), cmp.Compare(a.name, b.name))
	})
	return text.Each(all, func(h holder) string {
		return fmt.Sprintf("%s (%s)", h.name, quantityOf(c.resource, h.value))
	})
}

// unlabelled returns a level of the topology that some nodes of the flavor have no label for, and those nodes.
func (s *search) unlabelled() (level string, nodes []*fleet.Node) {
	for _, n := range NodesOf(s.Flavor, s.root.from.Fleet) {
		if own := lackedLevel(n, s.levels); own != "" && (level == "" || own == level) {
			level, nodes = own, append(nodes, n)
		}
	}
	return level, nodes
}

func (d *Decision) describeSearch(m *Misfit) string {
	s := m.search
	asks, pods := &s.pods.topology, text.Count(s.count, "pod")
	if s.leader != nil {
		pods += " and their leader"
	}
	var parts []string
	switch {
	case !asks.isNested(s.levels):
		return "each layer of slices must be at a lower level than the one before it, and divide it evenly"
	case len(NodesOf(s.Flavor, s.root.from.Fleet)) == 0:
		return "no node has its labels " + labels.FormatLabels(s.NodeLabels)
	case len(s.root.children) == 0:
		parts = append(parts, "Topology "+s.Topology+" has no node that is ready and has the label of every level")
	case asks.isRequired():
		parts = append(parts, fmt.Sprintf("no %s has room for %s, the best one for %d", asks.level, pods, s.found))
	default:
		parts = append(parts, fmt.Sprintf("its nodes have room for %d of %s", s.found, pods))
	}
	for _, l := range asks.layers {
		parts[0] += fmt.Sprintf(", in slices of %d to a %s", l.Size, l.Level)
	}
	if level, nodes := s.unlabelled(); level != "" {
		parts = append(parts, fmt.Sprintf("%s no label %s", fleet.NodesOf(nodes).Have(), level))
	}
	if taints := d.Taints(m); len(taints) > 0 {
		parts = append(parts, "the pod template does not tolerate the nodes' taint "+taints[0].ToString())
	}
	if short := s.shortResource(); short != "" {
		parts = append(parts, short)
	}
	return strings.Join(parts, "; ")
}

// shortResource says of which resource no lowest domain has enough for one pod, if there is one.
func (s *search) shortResource() string {
	lowest := s.root.atDepth(len(s.levels))
	for _, a := range s.pods.each {
		var most int64
		for _, d := range lowest {
			most = max(most, d.roomFor(a.name))
		}
		if len(lowest) > 0 && most < a.value {
			const format = "a pod wants %s %s, and no %s has more than %s for it"
			level := s.levels[len(s.levels)-1]
			return fmt.Sprintf(format, quantityOf(a.name, a.value), a.name, level, quantityOf(a.name, most))
		}
	}
	return ""
}

// Limit names what a workload that is not admitted in full runs out of.
func (d *Decision) Limit() string {
	for _, m := range d.Misfits {
		switch {
		case m.wanted.name != "":
			return fmt.Sprintf("%s of %s", m.wanted.name, d.queue.ref())
		case m.Cause == NoDomain:
			return "Topology " + m.Flavor.Topology
		}
	}
	if d.queue == nil {
		return "LocalQueue " + d.request.Queue
	}
	return d.queue.ref().String()
}

func (d *Decision) has(cause Cause) bool {
	return slices.ContainsFunc(d.Misfits, func(m Misfit) bool { return m.Cause == cause })
}

// LacksNodes reports whether a topology has no room for the pods.
func (d *Decision) LacksNodes() bool { return d.has(NoDomain) }

// Notes are what else there is to know about the misfits of a decision.
func (d *Decision) Notes() (notes []string) {
	if d.has(Uncovered) && d.ledger.config == nil {
		notes = append(notes, "Kueue's configuration, which can exempt resources from quota, was not supplied")
	}
	if d.has(InUse) && d.queue.mayPreempt() && len(d.ledger.unlisted.At(d.queue.id)) > 0 {
		notes = append(notes, "the queue may preempt, and the Workloads that would tell were not supplied")
	}
	return notes
}
