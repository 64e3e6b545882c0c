package validate

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/plural"
	"github.com/hwfit/hwfit/placement"
)

func checkNever(p *Pass) { p.reportFailures(Never, poolNote) }

func checkBusy(p *Pass) { p.reportFailures(Busy, "") }

func (p *Pass) reportFailures(verdict Verdict, note string) {
	for _, f := range p.failures {
		if f.verdict == verdict {
			a := p.explain(f)
			p.Report(Finding{Path: a.path, Message: lines(a.headline, a.evidence, note), Fix: a.fix})
		}
	}
}

func checkUnknown(p *Pass) {
	var doubts []doubt
	for _, s := range p.PodSets {
		for _, d := range s.doubts {
			if (d.always || p.hasNodes() && s.Placement.Verdict == Unknown) && !slices.ContainsFunc(doubts, func(old doubt) bool { return old.what == d.what }) {
				doubts = append(doubts, d)
			}
		}
	}
	if len(doubts) == 0 {
		return
	}
	var message, fix []string
	for _, d := range doubts {
		message = append(message, "not evaluated: "+d.what)
		if !slices.Contains(fix, d.fix) {
			fix = append(fix, d.fix)
		}
	}
	for _, f := range p.failures {
		if f.verdict == Unknown {
			a := p.explain(f)
			message, fix = append(message, "as things stand, "+a.headline, a.evidence), append(fix, a.fix)
		}
	}
	p.Report(Finding{Path: doubts[0].path, Message: lines(message...), Fix: lines(fix...)})
}

func checkPreemption(p *Pass) {
	if len(p.plan.victims) == 0 {
		return
	}
	texts := make([]string, len(p.plan.victims))
	for i, pod := range p.plan.victims {
		texts[i] = fmt.Sprintf("%s on %s (priority %d)", p.podName(pod), pod.Node, pod.Priority)
	}
	p.Report(Finding{
		Path:    p.PodSets[0].Path("spec.priorityClassName"),
		Message: lines("there is room only after evicting "+plural.Count(len(p.plan.victims), "pod")+" of lower priority", few(slices.Compact(texts), 6)),
	})
}

// runsAsIs reports whether every pod has a node, with none evicted for it.
func (p *Pass) runsAsIs() bool {
	return p.before != nil && p.hasNodes() && len(p.failures) == 0 && len(p.plan.victims) == 0
}

func checkRollout(p *Pass) {
	if !p.runsAsIs() || p.plan.spare && !p.committed && len(p.policies.Quotas(p.Meta.Namespace)) == 0 {
		return
	}
	sets, cluster, ledger := p.surging(), p.cluster, p.ledger
	if len(sets) > 0 && !p.committed {
		cluster, ledger = p.before.Fork(), p.quota.Clone()
		p.holdRoom(cluster, ledger)
	}
	for _, s := range sets {
		if s.Placement.Verdict != Fits {
			continue
		}
		var why string
		if _, short := ledger.Check(s.Pod, 1); len(short) > 0 {
			why = short[0].String()
		} else if why = p.noRoomToSurge(s, cluster); why == "" {
			continue
		}
		p.Report(Finding{
			Path: pathText(s.src.Rollout.Path, s.Path("spec")),
			Message: lines("a rolling update will stall, as there is no room for one more pod",
				"maxUnavailable comes to 0, so no old pod stops until a new one runs", why),
			Fix: lines("stop an old pod first, with type: Recreate or with this strategy",
				"rollingUpdate: {maxSurge: 0, maxUnavailable: 1}"),
		})
	}
}

// noRoomToSurge says why c has no room for a pod of the set's next revision, or "".
func (p *Pass) noRoomToSurge(s *PodSet, c *placement.Cluster) string {
	if p.hasKarpenter() || c.Feasible(s.query).Len() > 0 {
		return ""
	}
	next := *s.Pod
	next.Labels = maps.Clone(next.Labels)
	if _, ok := next.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; ok {
		next.Labels[appsv1.DefaultDeploymentUniqueLabelKey] += "-next"
	}
	query, err := p.compile(s, &next)
	if err != nil {
		return ""
	}
	if plan, _ := c.Preempt(placement.PodSet{Query: query, Count: 1}); len(plan.Nodes[0]) > 0 {
		return ""
	}
	d := &diagnosis{Pass: p, set: s, written: s.written, pod: &next, stuck: c, query: query, placed: s.Placement.Placed, wanted: s.Placement.Wanted + 1}
	if d.findMisses(); len(d.misses) == 0 {
		return ""
	}
	d.misses = d.misses[:1]
	return d.evidence()
}

func checkDaemonSet(p *Pass) {
	for i, s := range p.PodSets {
		if !s.src.PerNode || p.before == nil || s.query == nil || !p.hasNodes() || p.reportSkipped(s) {
			continue
		}
		if s.Placement.Wanted > 0 {
			p.reportUnselected(s)
			continue
		}
		a := p.explain(&failure{sets: []int{i}, verdict: Never, vacant: p.plan})
		p.Report(Finding{Path: a.path, Message: lines("the DaemonSet matches no node, so it runs no pod", a.evidence), Fix: a.fix})
	}
}

// reportUnselected reports the GPU nodes that a DaemonSet for all of a vendor's
// nodes misses, because they lack the label by which it finds them.
func (p *Pass) reportUnselected(s *PodSet) {
	r, ok := gpuRequirement(s.Pod)
	meant := r.meaning()
	if !ok || meant.Role != accel.RolePresent && meant.Role != accel.RoleVendor || len(requirementsOf(s.Pod)) > 2 {
		return
	}
	missed := poolsOf(slices.DeleteFunc(slices.Clone(p.fleet.nodes), func(n *node) bool {
		_, has := n.Labels[r.Key] // another value is a choice
		return has || n.device.Vendor != r.vendor() || s.query.Selects(n.Node)
	}))
	if len(missed) > 0 {
		p.Report(Finding{
			Path:    s.Path(r.path()),
			Message: lines(skipText(missed), fmt.Sprintf("it requires %s, and %s no such label", r, have(missed))),
			Fix:     p.proved(s, labelRemedies(r, meant, missed, missed.size())...),
		})
	}
}

func skipText(nodes pools) string {
	return fmt.Sprintf("the DaemonSet runs no pod on %s (%s)", plural.Count(nodes.size(), "GPU node"), namesOf(nodes))
}

// reportSkipped reports the GPU nodes that a DaemonSet selects and does not tolerate.
func (p *Pass) reportSkipped(s *PodSet) bool {
	var skipped []*node
	var taints []corev1.Taint
	for _, n := range p.fleet.nodes {
		if !n.isGPU || len(n.Spec.Taints) == 0 || !s.query.Selects(n.Node) {
			continue
		}
		if own := s.query.Untolerated(n.Node); len(own) > 0 && !slices.ContainsFunc(own, func(t corev1.Taint) bool { return !isTolerable(t) }) {
			skipped = append(skipped, n)
			for _, t := range own {
				if len(taints) < 8 && !slices.Contains(taints, t) {
					taints = append(taints, t)
				}
			}
		}
	}
	if len(skipped) == 0 {
		return false
	}
	f := Finding{Path: s.Path("spec.tolerations"), Fix: p.proved(s, tolerate(taints))}
	message := []string{skipText(poolsOf(skipped))}
	for _, t := range taints {
		message = append(message, "it does not tolerate the taint "+t.ToString())
		if i, why := nearToleration(s.written.Spec.Tolerations, t); i >= 0 {
			message, f.Path = append(message, why), s.Path(tolerationPath(i))
		}
	}
	f.Message = lines(message...)
	p.Report(f)
	return true
}
