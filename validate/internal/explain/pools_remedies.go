package explain

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// A poolFix is some edits, and the pools after those of them that change one.
type poolFix struct {
	*fix.Fix
	prover *fix.Prover
	pools  autoscale.Pools
}

func (f poolFix) isLossy() bool { return f.IsLossy() }

func joinFixes(fixes []poolFix) string {
	return strings.Join(text.Each(fixes, func(f poolFix) string { return f.prover.Text(f.Fix) }), "\nor ")
}

// A poolStep is an edit that is yet to be tried.
type poolStep struct {
	from   poolFix
	edit   fix.Edit
	change *autoscale.Change // if it is of a pool
}

func (s poolStep) cost() int { return s.from.Cost + s.edit.Cost }

// A poolSearch looks for the edits after which a pool starts nodes for a failure's pods.
type poolSearch struct {
	trial   *simulate.Trial
	failure *simulate.Failure
	steps   []poolStep // the cheapest first
}

// run returns the cheapest fix, and another unless that one only corrects mistakes.
func (s *poolSearch) run() (found []poolFix) {
	const mostEdits = 3 // a pod that was written for another cluster has a selector and taints to mend
	t := s.trial
	draft := t.DraftOf(t.Before.Cluster, t.Plan, s.failure.Sets...)
	start := poolFix{Fix: &fix.Fix{Draft: draft}, pools: t.Before.Pools}
	s.push(start, t.Growth.Refusals)
	for trials := 0; len(s.steps) > 0 && trials < maxTrials && len(found) < 2; trials++ {
		step := s.steps[0]
		s.steps = s.steps[1:]
		if step.edit.Lossy && s.failure.FitsEmpty || len(found) > 0 && len(step.from.Edits) > 0 {
			continue
		}
		switch f := s.try(step); {
		case f.Fix == nil:
		case f.Plan.IsComplete() && f.OnlyCorrects():
			return append(found, f)
		case f.Plan.IsComplete():
			found = append(found, f)
		case len(f.Edits) < mostEdits:
			s.push(f, f.prover.Trial.RefusalsOf(f.Draft))
		}
	}
	return found
}

func (s *poolSearch) try(step poolStep) poolFix {
	f := step.from
	if step.change != nil {
		f.pools = f.pools.With(step.change)
	}
	f.prover = &fix.Prover{Trial: s.trial.Growing(f.pools)}
	f.Fix = f.prover.Try(step.from.Fix, step.edit)
	return f
}

// push adds the answers to the refusals of the nearest pools.
func (s *poolSearch) push(from poolFix, bySet map[int][]autoscale.Refusal) {
	const mostPools = 6
	set, refusals := firstRefused(s.trial, s.failure, bySet)
	add := func(e fix.Edit, change *autoscale.Change) {
		isQueued := func(old poolStep) bool { return old.from.Fix == from.Fix && e.Is(old.edit) }
		if !slices.ContainsFunc(s.steps, isQueued) && !slices.ContainsFunc(from.Edits, e.Is) {
			s.steps = append(s.steps, poolStep{from, e, change})
		}
	}
	for _, r := range refusals[:min(len(refusals), mostPools)] {
		part := from.Draft.Parts[set.Index]
		for _, e := range s.podEdits(part.Written, r) {
			add(e, nil)
		}
		waiting := max(part.Count-len(s.trial.Plan.Nodes[set.Index]), 1)
		if c := r.Change(s.trial.PodOf(part.Admitted), waiting); c != nil && !s.wouldLie(r) {
			add(fix.Edit{Cost: fix.Modest, Text: c.Text, Snippet: c.Snippet, Draft: func(*simulate.Draft) {}}, c)
		}
	}
	slices.SortStableFunc(s.steps, func(a, b poolStep) int { return a.cost() - b.cost() })
}

// wouldLie reports whether a label that a pool does not declare is known to be untrue of it.
func (s *poolSearch) wouldLie(r autoscale.Refusal) bool {
	if r.Cause != autoscale.Undeclared {
		return false
	}
	models := s.trial.View.Catalog.Meaning(podspec.Requirement{NodeSelectorRequirement: r.Requirement}).Models
	return len(models) > 0 && r.Pool.HasOtherModels(models)
}

// podEdits returns the changes of a pod that answer a refusal.
func (s *poolSearch) podEdits(pod *corev1.Pod, r autoscale.Refusal) []fix.Edit {
	switch r.Cause {
	case autoscale.Undeclared, autoscale.Mismatch:
		if own, ok := requirementOf(pod, r); ok && !isFromProfile(s.trial.Object, own) {
			return s.labelEdits(own, r)
		}
	case autoscale.NotChosen:
		key, value := r.Pool.Selector()
		return []fix.Edit{fix.AddSelector(key, value, "select "+r.Pool.String())}
	case autoscale.Tainted:
		if !slices.ContainsFunc(r.Taints, podspec.IsSystem) {
			return []fix.Edit{fix.Tolerate(s.trial.View.Catalog, r.Taints)}
		}
	case autoscale.NotOffered:
		if resources.IsExtended(r.Resource) && !s.trial.View.Catalog.IsAccelerator(r.Resource) {
			return []fix.Edit{fix.DropResource(r.Resource).GivingUp("the pod then gets none")}
		}
	case autoscale.TooLarge:
		return shrinkTo(pod, r)
	case autoscale.Preference, autoscale.Misread:
		return []fix.Edit{fix.OfPod(fix.Small, "remove the preferred node affinity", func(pod *corev1.Pod) {
			if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
				a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = nil
			}
		})}
	}
	return nil
}

// labelEdits say the same in the labels that the pool knows, or else give a requirement up.
func (s *poolSearch) labelEdits(own podspec.Requirement, r autoscale.Refusal) (edits []fix.Edit) {
	correct := func(key, value string) { edits = append(edits, replacement(own, key, value, fix.Correction)) }
	meant := s.trial.View.Catalog.Meaning(own)
	if key, _ := r.Pool.Selector(); key == own.Key {
		meant.Models = nil // the name of a class is no model
	}
	if own.IsIn() && len(meant.Models) > 0 && meant.Sharing == "" {
		if key, value, ok := r.Pool.ModelSelector(meant.Models); ok {
			correct(key, value)
		}
	}
	namesHardware := len(meant.Models) > 0 || podspec.IsInstanceTypeKey(own.Key)
	switch {
	case !own.IsIn() || len(own.Values) != 1:
	case r.Cause == autoscale.Undeclared:
		if key := poolKey(own, r.Pool); key != "" {
			correct(key, own.Values[0])
		}
	case !namesHardware:
		if value := spelling.Respell(own.Values[0], r.Pool.Values(own.Key)); value != "" {
			correct(own.Key, value)
		} else if value := spelling.Closest(own.Values[0], r.Pool.Values(own.Key)); value != "" {
			edits = append(edits, replacement(own, own.Key, value, fix.Modest).GivingUp("if that will do"))
		}
	}
	saysNoMore := meant.Role == accel.RolePresent && r.Cause == autoscale.Undeclared
	if saysNoMore && s.trial.Object.Sets[s.failure.Sets[0]].Request.Device != "" {
		return append(edits, fix.Remove(own, fix.Small)) // its request for a GPU says as much
	}
	return append(edits, fix.GiveUp(own))
}

func replacement(own podspec.Requirement, key, value string, cost int) fix.Edit {
	return fix.Replace(own, own.With(key, value), cost, fmt.Sprintf("select %s=%s in place of %s", key, value, own))
}

// poolKey returns the pool's key that has a requirement's value and was likely meant, or "".
func poolKey(own podspec.Requirement, pool *autoscale.Pool) string {
	lacksValue := func(key string) bool { return !slices.Contains(pool.Values(key), own.Values[0]) }
	keys := slices.DeleteFunc(pool.Keys(), lacksValue)
	name := func(key string) string { return key[strings.IndexByte(key, '/')+1:] }
	isSame := func(key string) bool {
		return name(key) == name(own.Key) || podspec.IsPoolKey(key) && podspec.IsPoolKey(own.Key)
	}
	if i := slices.IndexFunc(keys, isSame); i >= 0 {
		return keys[i]
	}
	return spelling.NearKey(own.Key, keys)
}

// shrinkTo lowers the largest request for a resource by as much as the pool's largest node lacks.
func shrinkTo(pod *corev1.Pod, r autoscale.Refusal) []fix.Edit {
	top := podspec.TopRequester(pod, r.Resource)
	if top.Container == nil || r.Resource == corev1.ResourcePods {
		return nil
	}
	most := top.Request(r.Resource) - (r.Request - r.Most)
	step := int64(podspec.Unit)
	if podspec.IsBytes(r.Resource) {
		step = podspec.Gibibyte
	}
	if most < step {
		return nil
	}
	most -= most % step
	amount := resources.Quantity(r.Resource, most)
	e := fix.Edit{
		Cost: fix.Large, Snippet: podspec.EntryYAML(r.Resource, amount.String()),
		Text: fmt.Sprintf("ask for %s of %s in container %s", &amount, r.Resource, top.Name),
		Pod: func(pod *corev1.Pod) {
			if c, ok := podspec.Named(pod, top.Name); ok {
				c.SetRequest(r.Resource, amount)
			}
		},
	}
	return []fix.Edit{e.GivingUp("if it can do with that")}
}
