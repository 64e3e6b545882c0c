package validate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/rules"
	"github.com/hwfit/hwfit/validate/internal/run"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// Why says why the cluster's own pods do not run, once for each workload: those that are
// Pending, those that a controller cannot create, and those that a queue holds. After
// [Checker.WhatIf] it also covers the pods that a drain evicts. The findings are those of
// [Checker.CheckAll] that tell a cause, with their fixes tried in the same way.
//
// An empty namespace means all. Names narrow the answer to some pods or workloads, each given
// as NAME, NAMESPACE/NAME, KIND/NAME or KIND/NAMESPACE/NAME. The other pods still compete for room.
// The error is for a name that the cluster lacks, and for a cluster whose nodes or pods were not supplied.
func (c *Checker) Why(namespace string, names ...string) (Result, error) {
	view, asked := c.store.View(), question{namespace, names}
	if !view.HasNodes() && !view.KnowsAll(kinds.Node.Kind) {
		return Result{}, errors.New("no nodes were supplied, so nothing can be said of where pods go")
	}
	contexts := run.Why(view, asked.takesIn)
	if len(contexts) == 0 && !view.KnowsAll(kinds.Pod.Kind) {
		return Result{}, errors.New("the pods of workloads were not supplied, so none can be explained")
	}
	if err := asked.findNames(view, contexts); err != nil {
		return Result{}, err
	}

	causes := *c
	isTrap := func(r Rule) bool { return !rules.IsCause(r.ID) }
	causes.rules = slices.DeleteFunc(c.Rules(), isTrap)
	out := answer{Result: Result{Coverage: coverageOf(view)}}
	for _, context := range contexts {
		var e entry
		causes.judge(&e, context, false)
		out.add(context, e)
	}
	out.closeWorkload()
	return out.Result, nil
}

// A question is the pods that [Checker.Why] is asked about.
type question struct {
	namespace string
	names     []string
}

func (q question) takesIn(w *live.Waiting) bool {
	if len(q.names) == 0 {
		return q.namespace == "" || q.namespace == w.Workload.Namespace
	}
	return slices.ContainsFunc(q.names, func(name string) bool { return q.meansAny(name, keysOf(w)) })
}

func keysOf(w *live.Waiting) []live.Key {
	keys := []live.Key{w.Workload}
	if c := w.Controller; c != nil {
		keys = append(keys, live.Key{Kind: c.GetKind(), Namespace: c.GetNamespace(), Name: c.GetName()})
	}
	for _, pod := range w.Pods {
		keys = append(keys, live.Key{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name})
	}
	return keys
}

// meansAny reports whether a name that a person gave is that of one of some objects.
func (q question) meansAny(name string, keys []live.Key) bool {
	return slices.ContainsFunc(keys, func(key live.Key) bool {
		prefix, isNamed := strings.CutSuffix(name, key.Name)
		isKind := func(word string) bool { return strings.EqualFold(word, key.Kind) }
		switch {
		case !isNamed:
			return false
		case prefix == key.Namespace+"/", strings.EqualFold(prefix, key.Kind+"/"+key.Namespace+"/"):
			return true
		}
		kind, hasKind := strings.CutSuffix(prefix, "/")
		isInNamespace := q.namespace == "" || q.namespace == key.Namespace
		return isInNamespace && (prefix == "" || hasKind && (isKind(kind) || isKind(strings.TrimSuffix(kind, "s"))))
	})
}

// findNames refuses a name that means nothing, so that a typo does not pass for a pod that runs.
func (q question) findNames(view *state.View, explained []*rules.Context) error {
	if len(q.names) == 0 {
		return nil
	}
	known := view.Live.Objects()
	for _, c := range explained {
		known = append(known, keysOf(c.Object.Waiting)...)
	}
	for _, name := range q.names {
		switch {
		case q.meansAny(name, known):
		case q.namespace != "":
			return fmt.Errorf("namespace %s has no pod or workload %q", q.namespace, name)
		default:
			return fmt.Errorf("the cluster has no pod or workload %q", name)
		}
	}
	return nil
}

// An answer gathers the entries of [Checker.Why], which come by workload.
type answer struct {
	Result
	workload string
	told     []*cause // of that workload
}

// A cause is a finding, and the pods that it holds back.
type cause struct {
	Finding
	pods     []string
	likewise []string // more pods, which differ from those and fail on the same field
}

func (a *answer) add(context *rules.Context, e entry) {
	if context.Object.Name != a.workload {
		a.closeWorkload()
		a.workload = context.Object.Name
		a.Coverage.Objects++
		a.Coverage.Workloads++
	}
	w := context.Object.Waiting
	var left []string
	if w.Stage == live.Unscheduled && len(e.placements) > 0 {
		left = withoutNode(w, e.placements[0])
		e.placements[0].Pending = left
	}
	a.Coverage.Ignored += e.ignored

	earlier := a.told
	for _, f := range e.findings {
		i := slices.IndexFunc(earlier, func(c *cause) bool { return c.covers(f, w.Stage) })
		if i < 0 {
			a.told = append(a.told, &cause{Finding: f, pods: left})
		} else {
			earlier[i].likewise = append(earlier[i].likewise, left...)
		}
		left = nil // once is enough
	}
	if addsNothing := w.Stage == live.Uncreated && len(earlier) > 0 && len(a.told) == len(earlier); !addsNothing {
		a.Placements = append(a.Placements, e.placements...)
	}
}

// covers reports whether a later finding about the workload adds nothing.
func (c *cause) covers(f Finding, of live.Stage) bool {
	if of == live.Uncreated { // its controller meets what the pods that exist do, and may wait for them
		return f.Rule == c.Rule || f.Rule == rules.StillWaiting
	}
	return of == live.Unscheduled && f.Rule == c.Rule && f.Path == c.Path
}

// withoutNode names the pods that are not placed. They are alike, but for those of a DaemonSet.
func withoutNode(w *live.Waiting, p Placement) []string {
	placed := max(p.Placed-len(w.Siblings), 0)
	left := w.Pods[min(placed, len(w.Pods)):]
	if w.Workload.Kind == "DaemonSet" && w.Pending[0].PinnedTo() != "" {
		left = nil
		for _, pending := range w.Pending {
			if p.Nodes[pending.PinnedTo()] == 0 {
				left = append(left, pending.Pod)
			}
		}
	}
	return text.Each(left, func(pod placement.Pod) string { return pod.Name })
}

func (a *answer) closeWorkload() {
	const most = 10
	for _, c := range a.told {
		if len(c.pods) > 0 && !strings.HasPrefix(c.Object, "Pod/") {
			c.Message += "\nleft without a node: " + text.Few(c.pods, most)
		}
		if len(c.likewise) > 0 {
			c.Message += "\nalso left, and explained when asked for by name: " + text.Few(c.likewise, most)
		}
		a.Findings = append(a.Findings, c.Finding)
	}
	a.told = nil
}
