package validate

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/plural"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/workload"
)

// makeRoom finds a few running pods whose leaving may do.
func (d *diagnosis) makeRoom(f *failure) []edit {
	missing := d.wanted - d.placed
	if f.verdict == Never && len(d.draft.edits) == 0 || missing > maxEvicted {
		return nil
	}
	m := d.misses[slices.IndexFunc(d.misses, miss.isCrowded)]
	nodes := m.nodes.head(missing + 2)
	var options [][]placement.Pod
	for _, n := range nodes {
		if pods := d.inTheWay(m, n, (missing-1)/len(nodes)); len(pods) > 0 {
			options = append(options, pods)
		}
	}
	// Small pods are the likeliest to fit elsewhere.
	name := corev1.ResourceName(m.blocks[0].Key)
	slices.SortStableFunc(options, func(a, b []placement.Pod) int {
		return cmp.Or(len(a)-len(b), cmp.Compare(milli(a[0].Requests[name]), milli(b[0].Requests[name])))
	})
	var edits []edit
	var victims []placement.Pod
	for _, pods := range options[:min(len(options), missing)] {
		if victims = append(slices.Clip(victims), pods...); len(victims) <= maxEvicted {
			edits = append(edits, d.evict(victims))
		}
	}
	// Each includes those before it, and only the first that will do is of interest.
	for _, e := range edits[:max(len(edits)-1, 0)] {
		if next := d.with(d.draft, e); next != nil && d.lay(next).complete() {
			return []edit{e}
		}
	}
	return edits[max(len(edits)-1, 0):]
}

// inTheWay returns the pods that must leave a node for it to take the pod, and
// more of its like. It returns none if that takes one which is no use to stop.
func (d *diagnosis) inTheWay(m miss, n *node, more int) []placement.Pod {
	var victims []placement.Pod
	chosen := func(pod placement.Pod) bool {
		return slices.ContainsFunc(victims, func(v placement.Pod) bool { return v.Name == pod.Name && v.Namespace == pod.Namespace })
	}
	for _, b := range m.blocks {
		r := d.reason(b, n)
		if b.Kind != placement.Resource {
			if slices.ContainsFunc(r.Pods, isFixed) {
				return nil
			}
			victims = append(victims, slices.DeleteFunc(r.Pods, chosen)...)
			continue
		}
		holds := func(pod placement.Pod) int64 {
			if b.Key == string(corev1.ResourcePods) {
				return unit
			}
			return milli(pod.Requests[corev1.ResourceName(b.Key)])
		}
		need := quantity.Add(milli(r.Missing), quantity.Mul(milli(b.Request), int64(more)))
		for _, pod := range victims {
			need -= holds(pod)
		}
		// The holders come largest first: take the last that is enough, or else the first.
		for pods := slices.DeleteFunc(slices.DeleteFunc(r.Pods, isFixed), chosen); need > 0; pods = pods[1:] {
			if len(pods) == 0 {
				return nil
			}
			i := max(sort.Search(len(pods), func(i int) bool { return holds(pods[i]) < need })-1, 0)
			victims, need = append(victims, pods[i]), need-holds(pods[i])
		}
	}
	return victims
}

// isFixed reports whether a pod is no use to stop: it is only planned, or would come back.
func isFixed(pod placement.Pod) bool {
	return pod.Assumed || pod.Owner.Kind == "DaemonSet" || pod.Owner.Kind == "Node"
}

func (p *Pass) evict(pods []placement.Pod) edit {
	texts := make([]string, len(pods))
	for i, pod := range pods {
		texts[i] = p.podName(pod) + " on " + pod.Node
	}
	say := "stop or move " + strings.Join(texts, ", ")
	if !slices.ContainsFunc(pods, func(pod placement.Pod) bool { return !pod.Terminating }) {
		say = "let " + strings.Join(texts, ", ") + " finish terminating"
	}
	return edit{cost: modest + 1, say: say, draft: func(d *draft) { remove(d.cluster, pods...) }}
}

// fewerPods keeps the pods, or the whole groups, that are placed.
func (d *diagnosis) fewerPods(f *failure) []edit {
	index := slices.Index(d.PodSets, d.set)
	members, noun := []workload.Member{{Set: index, Count: 1}}, "pod"
	if f.group != nil {
		members, noun = f.group.Members, "group"
	}
	i := slices.IndexFunc(members, func(m workload.Member) bool { return m.Set == index && m.Count > 0 })
	if i < 0 || d.placed < members[i].Count || d.set.src.CountPath == nil {
		return nil
	}
	n := d.placed / members[i].Count
	return []edit{{
		cost: modest + 1, say: fmt.Sprintf("lower %s to run %s", d.set.src.CountPath, plural.Count(n, noun)),
		draft: func(next *draft) {
			for _, m := range members {
				next.parts[m.Set].Count = n * m.Count
			}
		},
	}}
}

// moreNodes adds copies of a node that would take the pod if it were empty.
func (d *diagnosis) moreNodes(f *failure) []edit {
	const most = 32
	if len(d.misses) == 0 || !d.misses[0].isCrowded() || len(d.draft.edits) > 0 {
		return nil
	}
	like := d.misses[0].nodes.first()
	add := func(c *placement.Cluster, n int) {
		for i := range n {
			fresh := like.DeepCopy()
			fresh.Name = "new-" + strconv.Itoa(i) + "." + like.Name
			if _, ok := fresh.Labels[corev1.LabelHostname]; ok {
				fresh.Labels[corev1.LabelHostname] = "hwfit-new-" + strconv.Itoa(i)
			}
			_ = c.Set(fresh) // a node that is refused leaves the pods unplaced
		}
	}
	missing := -d.placed
	for _, i := range f.sets {
		missing += d.draft.parts[i].Count
	}
	probe := d.stuck.Fork()
	add(probe, 1)
	each := len(probe.Place(placement.PodSet{Query: d.query, Count: missing}).Nodes[0])
	if each == 0 || missing > each*most {
		return nil
	}
	n := (missing + each - 1) / each
	if f.group != nil { // part of the next group has room already
		n = 1 + sort.Search(n-1, func(i int) bool {
			larger := *d.draft
			larger.cluster = larger.cluster.Fork()
			add(larger.cluster, i+1)
			return d.lay(&larger).complete()
		})
	}
	return []edit{{
		cost: drastic, say: fmt.Sprintf("add %s like %s", plural.Count(n, "node"), like.Name),
		draft: func(next *draft) { add(next.cluster, n) },
	}}
}

// daemonRemedies keep a DaemonSet to the nodes that can take its pod.
func (d *diagnosis) daemonRemedies() []edit {
	if d.placed == 0 || slices.ContainsFunc(d.misses, miss.isCrowded) {
		return nil
	}
	takers, avoid := d.in(d.filters.Feasible), d.in(daemonNodes(d.filters).Without(d.filters.Feasible))
	return selectOnly(takers, avoid, "keep it to the nodes that can take it with this nodeSelector")
}
