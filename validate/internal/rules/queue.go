package rules

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// inQueue reports an object that Kueue leaves in one of some states.
func inQueue(states ...simulate.QueueState) func(*Context) {
	return func(c *Context) {
		if q := c.Trial.Queue; q != nil && slices.Contains(states, q.State) {
			why := c.Explainer.ExplainQueue()
			c.report(why.Path, text.Lines(why.Headline, why.Evidence), why.Fix)
		}
	}
}

func checkQueueVictims(c *Context) {
	q := c.Trial.Queue
	if q == nil || len(q.Victims) == 0 {
		return
	}
	victims := text.Each(q.Victims, func(w *kueue.Workload) string {
		return fmt.Sprintf("%s (priority %d)", w, w.Priority)
	})
	others := text.Count(len(victims), "other")
	headline := fmt.Sprintf("ClusterQueue %s admits the workload by evicting %s", q.ClusterQueue, others)
	c.report(c.Object.Queue.LabelPath(kueue.QueueLabel), text.Lines(headline, text.Few(victims, 5)), "")
}

// queueObject returns the name of an object that is one of Kueue's, and that no later one replaces.
func (c *Context) queueObject() (kueue.Ref, bool) {
	in := c.Object.Input
	return in.ID.Ref(), in.ID.Is(kinds.Queue) && in.ID.Row.Applies && !in.Replaced
}

func checkQueueObject(c *Context) {
	if ref, ok := c.queueObject(); ok {
		for _, fault := range c.View.Queues.Faults(ref) {
			c.report(fault.Field, fault.Error(), "")
		}
	}
}

func checkQueueActive(c *Context) {
	ref, ok := c.queueObject()
	if !ok {
		return
	}
	for _, obstacle := range c.View.Queues.Inactive(ref) {
		if !c.View.IsInDoubt(&obstacle) {
			advice := obstacle.Advice
			if len(obstacle.Edits) > 0 {
				advice = text.Lines(obstacle.Edits[0].Text, obstacle.Edits[0].Snippet)
			}
			c.report("spec", obstacle.Message, advice)
		}
	}
}

func checkQueueIgnored(c *Context) {
	if queue := &c.Object.Queue; queue.Ignored != "" {
		c.report(queue.LabelPath(kueue.QueueLabel), "the queue label has no effect: "+queue.Ignored, "")
	}
	ref, ok := c.queueObject()
	if f := c.View.Queues.Flavor(ref.Name); ok && ref.Kind == "ResourceFlavor" && f != nil {
		for _, unknown := range f.Unknown {
			c.report(unknown.Path.String(), "a ResourceFlavor has no field "+unknown.Path.String(),
				"its spec has nodeLabels, nodeTaints, tolerations and topologyName")
		}
	}
	if ok && c.View.Queues.IsClosed(ref) {
		const message = "the queue has no namespaceSelector, and so takes workloads from no namespace"
		advice := text.Lines("unless it is only there to lend, select all namespaces", "namespaceSelector: {}")
		c.report("spec", message, advice)
	}
}

// eachFlavor checks a flavor among the objects, and once for a call each flavor of a queue that a workload is in.
func eachFlavor(check func(*Context, *kueue.Flavor) (Report, bool)) func(*Context) {
	return func(c *Context) {
		if !c.View.HasNodes() {
			return
		}
		if ref, ok := c.queueObject(); ok && ref.Kind == "ResourceFlavor" && len(c.View.Queues.Faults(ref)) == 0 {
			if report, found := check(c, c.View.Queues.Flavor(ref.Name)); found {
				c.Reports = append(c.Reports, report)
			}
		}
		for _, f := range c.flavorsToReport() {
			if report, found := check(c, f); found {
				about := ClusterReport{Object: "ResourceFlavor/" + f.Name, Report: func() Report { return report }}
				c.ClusterReports = append(c.ClusterReports, about)
			}
		}
	}
}

// flavorsToReport returns the cluster's flavors in the object's queue, unless an earlier object has had them.
func (c *Context) flavorsToReport() []*kueue.Flavor {
	q, index := c.Trial.Queue, c.Object.Input.Index
	isRemote := func(check kueue.Check) bool { return check.IsRemote }
	if q == nil || c.Pools == nil || slices.ContainsFunc(q.Checks, isRemote) {
		return nil
	}
	return slices.DeleteFunc(c.View.Queues.FlavorsOf(q.ClusterQueue), func(f *kueue.Flavor) bool {
		if first, ok := c.Pools.Load(f); ok && first.(int) < index {
			return true
		}
		c.Pools.Store(f, index)
		return c.View.IsAdded(kueue.Ref{Kind: "ResourceFlavor", Name: f.Name})
	})
}

func checkFlavorNodes(c *Context, f *kueue.Flavor) (Report, bool) {
	all := c.View.Fleet
	if f == nil || len(kueue.NodesOf(f, all)) > 0 || c.View.Pools().MayHaveLabels(f.NodeLabels) {
		return Report{}, false
	}
	const format = "no node has the labels of the flavor %s, %s"
	lines := []string{fmt.Sprintf(format, f.Name, labels.FormatLabels(f.NodeLabels))}
	for _, key := range slices.Sorted(maps.Keys(f.NodeLabels)) {
		if values := all.Values(key); len(values) > 0 && len(values[f.NodeLabels[key]]) == 0 {
			lines = append(lines, "the nodes have "+key+"="+text.Few(slices.Sorted(maps.Keys(values)), 4))
		}
	}
	edit, _ := kueue.Respell(f, all)
	return Report{"spec.nodeLabels", text.Lines(lines...), edit.Text}, true
}

func checkFlavorTaints(c *Context, f *kueue.Flavor) (Report, bool) {
	if f == nil {
		return Report{}, false
	}
	taints := slices.DeleteFunc(kueue.UnlistedTaints(f, c.View.Fleet), func(t corev1.Taint) bool {
		isAdded := c.View.AddsTolerations() && f.Topology == "" // a topology goes by the template
		return isAdded && c.View.Fleet.Offers(corev1.ResourceName(t.Key))
	})
	if len(taints) == 0 {
		return Report{}, false
	}
	nodes := fleet.NodesOf(slices.DeleteFunc(kueue.NodesOf(f, c.View.Fleet), func(n *fleet.Node) bool {
		return !slices.Contains(n.Spec.Taints, taints[0])
	}))
	const format = "%s the taint %s, which the flavor %s neither lists nor tolerates"
	return Report{
		Path: "spec", Message: fmt.Sprintf(format, nodes.Have(), taints[0].ToString(), f.Name),
		Fix: text.Lines("list it in nodeTaints to keep other pods out, or else add to the flavor's tolerations",
			fix.Tolerate(c.View.Catalog, taints).Snippet),
	}, true
}
