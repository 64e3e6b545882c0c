package explain

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/workload"
)

const maxEvicted = 8 // pods, in one edit

// makeRoom finds a few running pods whose leaving may do.
func (d *diagnosis) makeRoom() []fix.Edit {
	missing := d.wanted - d.placed
	if !d.failure.FitsEmpty && len(d.fix.Edits) == 0 || missing > maxEvicted {
		return nil
	}
	c := d.candidates[slices.IndexFunc(d.candidates, candidate.isCrowded)]
	nodes := c.nodes.Head(missing + 2)
	var options [][]placement.Pod
	for _, n := range nodes {
		if pods := d.inTheWay(c, n, (missing-1)/len(nodes)); len(pods) > 0 {
			options = append(options, pods)
		}
	}
	// Small pods are the likeliest to fit elsewhere.
	size := func(pods []placement.Pod) int64 { return podspec.Milli(pods[0].Requests[c.rejections[0].resource()]) }
	slices.SortStableFunc(options, func(a, b []placement.Pod) int {
		return cmp.Or(len(a)-len(b), cmp.Compare(size(a), size(b)))
	})
	var edits []fix.Edit
	for i := range min(len(options), missing) {
		if victims := slices.Concat(options[:i+1]...); len(victims) <= maxEvicted {
			edits = append(edits, d.evict(victims))
		}
	}
	// Each includes those before it, and only the first that will do is of interest.
	last := max(len(edits)-1, 0)
	for _, e := range edits[:last] {
		if next := d.prover.Try(d.fix, e); next != nil && next.Plan.IsComplete() {
			return []fix.Edit{e}
		}
	}
	return edits[last:]
}

// inTheWay returns the pods that must leave a node for it to take the pod, and
// more of its like. It returns none if that takes one which cannot be stopped.
func (d *diagnosis) inTheWay(c candidate, n *fleet.Node, more int) (victims []placement.Pod) {
	for _, r := range c.rejections {
		reason := d.reason(r, n)
		pods := slices.DeleteFunc(reason.Pods, func(pod placement.Pod) bool { return hasPod(victims, pod) })
		var enough bool
		switch r.Kind {
		case placement.Resource:
			need := quantity.Add(podspec.Milli(reason.Missing), quantity.Mul(podspec.Milli(r.Request), int64(more)))
			victims, enough = free(r.resource(), need, victims, slices.DeleteFunc(pods, cannotStop))
		case placement.Devices:
			victims, enough = d.holdersInTheWay(n, 1+more, victims)
		default:
			victims = append(victims, pods...)
			enough = !slices.ContainsFunc(pods, cannotStop)
		}
		if !enough {
			return nil
		}
	}
	return victims
}

func hasPod(pods []placement.Pod, pod placement.Pod) bool {
	return slices.ContainsFunc(pods, func(own placement.Pod) bool {
		return own.Name == pod.Name && own.Namespace == pod.Namespace
	})
}

// free adds to victims until they hold what is needed of a resource. The holders come largest first.
func free(name corev1.ResourceName, need int64, victims, holders []placement.Pod) (_ []placement.Pod, enough bool) {
	holds := func(pod placement.Pod) int64 {
		if name == corev1.ResourcePods {
			return podspec.Unit
		}
		return podspec.Milli(pod.Requests[name])
	}
	for _, pod := range victims {
		need -= holds(pod)
	}
	for ; need > 0 && len(holders) > 0; holders = holders[1:] {
		// The last that is enough, or else the first.
		i := max(sort.Search(len(holders), func(i int) bool { return holds(holders[i]) < need })-1, 0)
		victims = append(victims, holders[i])
		need -= holds(holders[i])
	}
	return victims, need <= 0
}

// cannotStop reports whether a pod is only planned, or would come back.
func cannotStop(pod placement.Pod) bool { return pod.Assumed || !mayLeave(pod) }

// mayLeave reports whether a pod is neither a DaemonSet's nor static.
func mayLeave(pod placement.Pod) bool {
	return pod.Owner.Kind != "DaemonSet" && pod.Owner.Kind != "Node"
}

func (d *diagnosis) evict(pods []placement.Pod) fix.Edit {
	onNode := func(pod placement.Pod) string { return d.object.PodName(pod) + " on " + pod.Node }
	who := strings.Join(text.Each(pods, onNode), ", ")
	sentence := "let " + who + " finish terminating"
	if slices.ContainsFunc(pods, func(pod placement.Pod) bool { return !pod.Terminating }) {
		sentence = "stop or move " + who
	}
	remove := func(d *simulate.Draft) { simulate.Remove(d.Cluster, pods...) }
	return fix.Edit{Cost: fix.Large, Text: sentence, Draft: remove}
}

// fewerPods keeps the pods, or the whole groups, that are placed.
func (d *diagnosis) fewerPods() []fix.Edit {
	step, noun := d.set.Step()
	members := []workload.Member{{Set: d.set.Index, Count: step}}
	if g := d.failure.Group; g != nil {
		members, noun = g.Members, "group"
	}
	i := slices.IndexFunc(members, func(m workload.Member) bool { return m.Set == d.set.Index && m.Count > 0 })
	if i < 0 || d.placed < members[i].Count || d.set.Source.CountPath == nil {
		return nil
	}
	n := d.placed / members[i].Count
	return []fix.Edit{{
		Cost: fix.Large, Text: fmt.Sprintf("lower %s to run %s", d.set.CountField(), text.Count(n, noun)),
		Draft: func(next *simulate.Draft) {
			for _, m := range members {
				next.Parts[m.Set].Count = n * m.Count
			}
		},
	}}
}

// moreNodes adds copies of a node that would take the pod if it were empty.
func (d *diagnosis) moreNodes() []fix.Edit {
	const most = 32
	if len(d.candidates) == 0 || !d.candidates[0].isCrowded() || len(d.fix.Edits) > 0 {
		return nil
	}
	like := d.candidates[0].nodes.First()
	missing := -d.placed
	for _, i := range d.failure.Sets {
		missing += d.fix.Draft.Parts[i].Count
	}
	withOne := d.prover.Trial.WithCopies(d.stuck, like, 1)
	each := len(withOne.Place(placement.PodSet{Query: d.query, Count: missing}).Nodes[0])
	if each == 0 || missing > each*most {
		return nil
	}
	n := (missing + each - 1) / each
	if d.failure.Group != nil { // part of the next group has room already
		n = 1 + sort.Search(n-1, func(i int) bool {
			larger := *d.fix.Draft
			larger.Cluster = d.prover.Trial.WithCopies(larger.Cluster, like, i+1)
			return d.prover.Trial.Place(&larger).IsComplete()
		})
	}
	return []fix.Edit{{
		Cost: fix.Drastic, Text: fmt.Sprintf("add %s like %s", text.Count(n, "node"), like.Name),
		Draft: func(next *simulate.Draft) { next.Cluster = d.prover.Trial.WithCopies(next.Cluster, like, n) },
	}}
}

// daemonRemedies keep a DaemonSet to the nodes that can take its pod.
func (d *diagnosis) daemonRemedies() []fix.Edit {
	if d.placed == 0 || slices.ContainsFunc(d.candidates, candidate.isCrowded) {
		return nil
	}
	takers := d.view.NodesIn(d.filters.Feasible)
	others := d.view.NodesIn(simulate.DaemonNodes(d.filters).Without(d.filters.Feasible))
	return fix.SelectOnly(takers, others, "keep it to the nodes that can take it with this nodeSelector")
}
