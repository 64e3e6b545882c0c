package explain

import (
	"cmp"
	"fmt"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// ExplainQueue says why Kueue does not admit all the pods of the trial now, flavor by flavor, and searches for a fix.
func (e *Explainer) ExplainQueue() Explanation {
	t := e.Prover.Trial
	out := describeQueue(t.Queue)
	switch q := t.Queue; q.State {
	case simulate.Refused:
		out.Fix = searchQueue(t)
	case simulate.Surges:
		out.Path = q.Object.Sets[0].Source.Rollout.Path.String()
		out.Fix = "set maxUnavailable to 1, so that an old pod gives back its quota first"
	case simulate.Waits, simulate.Crowded:
		out.Fix = fewerPods(t)
	}
	if d := t.Queue.Refusal; d != nil && d.LacksNodes() && !t.View.Pools().IsEmpty() {
		const note = "no node is started, as a topology leaves no pod Pending; a provisioning check would ask for some"
		out.Evidence = text.Lines(out.Evidence, note)
	}
	return out
}

// QueueSummary says in short why Kueue does not admit the pods of the trial.
func (e *Explainer) QueueSummary() string {
	why := describeQueue(e.Prover.Trial.Queue)
	return text.Lines(why.Headline, why.Evidence)
}

func describeQueue(q *simulate.Queueing) Explanation {
	o := q.Object
	out := Explanation{Path: o.Queue.LabelPath(kueue.QueueLabel), Headline: queueHeadline(q)}
	switch obstacle := q.Obstacle; {
	case obstacle == nil:
		out.Evidence = queueEvidence(q)
		if len(q.Refusal.Misfits) > 0 && q.State == simulate.Refused {
			out.Path = misfitPath(q, &q.Refusal.Misfits[0], out.Path)
		}
	case obstacle.Field != "":
		out.Path = o.Sets[q.ObstacleSet].Path(obstacle.Field)
	case obstacle.Annotation != "":
		out.Path = cmp.Or(o.Queue.Path, "metadata") + ".annotations[" + obstacle.Annotation + "]"
	case obstacle.Label != "":
		out.Path = o.Queue.LabelPath(obstacle.Label)
	}
	if o.Queue.IsDefault {
		const note = "the object names no queue, so the LocalQueue default of its namespace takes it"
		out.Evidence = text.Lines(out.Evidence, note)
	}
	return out
}

func queueHeadline(q *simulate.Queueing) string {
	if q.Obstacle != nil {
		return "Kueue never admits the workload: " + q.Obstacle.Message
	}
	queue, wanted := "ClusterQueue "+q.ClusterQueue, 0
	for _, s := range q.Object.Sets {
		wanted += s.Count
	}
	admitted := wanted - q.Unadmitted()
	switch {
	case q.State == simulate.Partial:
		return fmt.Sprintf("%s admits the Job with %d of its %d pods at a time", queue, admitted, wanted)
	case q.State == simulate.Surges:
		return "the rollout stops no pod until a new one runs, and " + queue + " has no quota for one more"
	case q.State == simulate.Waits && admitted > 0:
		return fmt.Sprintf("%s admits %d of %d pods now, and the rest wait", queue, admitted, wanted)
	case q.State == simulate.Waits:
		return "the workload waits in " + queue
	case q.State == simulate.Crowded:
		return queue + " admits the workload only if pods that Kueue does not manage leave, or nodes come back"
	case admitted > 0:
		return fmt.Sprintf("%s admits %d of %d pods, and could never admit them all", queue, admitted, wanted)
	}
	return queue + " never admits the workload"
}

func queueEvidence(q *simulate.Queueing) string {
	const most = 12
	d := q.Refusal
	if d.Ahead != "" {
		return "the queue is StrictFIFO, so it comes after " + d.Ahead
	}
	var lines []string
	for i := range d.Misfits[:min(len(d.Misfits), most)] {
		m := &d.Misfits[i]
		line := d.Describe(m)
		if len(q.Object.Sets) > 1 {
			line = "for the " + q.Object.Sets[q.RefusedSets[m.Set]].Source.Name + " pods, " + line
		}
		lines = append(lines, line)
	}
	if more := len(d.Misfits) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return text.Lines(append(lines, d.Notes()...)...)
}

func misfitPath(q *simulate.Queueing, m *kueue.Misfit, otherwise string) string {
	s := q.Object.Sets[q.RefusedSets[m.Set]]
	switch m.Cause {
	case kueue.Uncovered, kueue.TooLarge:
		isClaimed := podspec.TopRequester(s.Written, m.Resource()).Request(m.Resource()) == 0
		if isClaimed && len(s.Written.Spec.ResourceClaims) > 0 {
			return s.Path("spec.resourceClaims")
		}
		return s.RequestPath(m.Resource())
	case kueue.InUse:
		return s.CountPath()
	case kueue.Tainted:
		return s.Path("spec.tolerations")
	case kueue.Unselected:
		if r, ok := conflicting(s, q.Refusal.Conflict(m)); ok {
			return s.Path(r.Path())
		}
	case kueue.NoTopology, kueue.NoLevel, kueue.NoDomain:
		if key := topologyAnnotation(s); key != "" {
			return s.Path("metadata.annotations[" + key + "]")
		}
	}
	return otherwise
}

// withQueue adds to the explanation of pods without a node what their queue has to do with it.
func withQueue(t *simulate.Trial, f *simulate.Failure, out Explanation) Explanation {
	q := t.Queue
	if q == nil || q.Shown == nil {
		return out
	}
	var names []string
	isPinned := false
	for _, set := range f.Sets {
		names = append(names, text.Each(q.Shown[set].Flavors, func(f *kueue.Flavor) string { return f.Name })...)
		isPinned = isPinned || len(q.Shown[set].Domains) > 0
	}
	names = text.Distinct(names)
	if len(names) == 0 {
		return out
	}
	admits, because := "admits", "Kueue reads no node"
	if q.IsLater {
		admits = "will admit"
	}
	if isPinned {
		because = "its topology picks their nodes by resources alone"
	}
	flavors := text.Plural(len(names), "flavor") + " " + text.Names(names)
	const format = "ClusterQueue %s %s these pods on the %s, as %s; they stay Pending and keep the quota"
	note := fmt.Sprintf(format, q.ClusterQueue, admits, flavors, because)
	if q.StartsNoNode {
		const format = "ClusterQueue %s gives these pods the %s, whose check-capacity check starts no node for them"
		note = fmt.Sprintf(format, q.ClusterQueue, flavors)
	}
	out.Evidence = text.Lines(out.Evidence, note)
	if fixes := tryRemedies(t, flavorRemedies(t, f)); len(fixes) > 0 {
		out.Fix = anyOf(append(fixes, out.Fix))
	}
	return out
}
