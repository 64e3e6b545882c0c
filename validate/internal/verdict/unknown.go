package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// NotEvaluated is something that was not supplied or is not modelled, and could change a verdict.
type NotEvaluated struct {
	What string // a phrase
	Path string // in the object
	Fix  string
	// Always says that it is worth a warning even with no nodes to place on.
	Always bool
	// mayHelp says that it could make pods fit. Any other only rules out nodes,
	// so pods that do not fit without it do not fit with it.
	mayHelp bool
}

func workloadUnknowns(o *prepare.Object) (unknowns []NotEvaluated) {
	if o.ProfileUnknown {
		name := o.Meta.Annotations[profile.NameAnnotation]
		unknowns = append(unknowns, NotEvaluated{
			What: fmt.Sprintf("the hardware profile %s, as no profiles were supplied", name),
			Path: prepare.ProfilePath, mayHelp: true, Always: true,
			Fix: "supply the profiles: kubectl get hardwareprofiles -A -o yaml",
		})
	}
	for _, ref := range o.Workload.Missing {
		unknowns = append(unknowns, NotEvaluated{
			What: ref.String() + ", which was not supplied",
			Path: prepare.PathOr(ref.Path, "spec"), mayHelp: true, Always: true,
			Fix: "add the " + ref.Kind + " to the cluster dump, or to the files that are checked",
		})
	}
	for _, c := range o.Workload.Caveats {
		unknowns = append(unknowns, NotEvaluated{What: c.Reason, Path: prepare.PathOr(c.Path, "spec"), mayHelp: true})
	}
	if queue := o.Workload.Queue; queue != "" {
		const path = "metadata.labels[kueue.x-k8s.io/queue-name]"
		what := "the Kueue queue " + queue + ", which decides when the pods start and may add selectors and tolerations"
		unknowns = append(unknowns, NotEvaluated{What: what, Path: path, mayHelp: true})
	}
	return unknowns
}

func classUnknowns(s *prepare.Set) (unknowns []NotEvaluated) {
	for _, class := range s.Admission.Unknown {
		unknowns = append(unknowns, NotEvaluated{
			What: fmt.Sprintf("%s, as the cluster dump has no %s", class.Source, class.Source.Kind),
			Path: s.Path(class.Field), mayHelp: true,
			Fix: "add them to the cluster dump: kubectl get " + strings.ToLower(class.Source.Kind) + "es -o yaml",
		})
	}
	return unknowns
}

// bearsOnVerdict leaves out volume limits, which nearly every pod with a volume would be in doubt of.
func bearsOnVerdict(u placement.Unknown) bool { return u.Kind != placement.VolumeLimits }

func schedulingUnknowns(t *simulate.Trial, s *prepare.Set) (unknowns []NotEvaluated) {
	all := t.Plan.Unknown
	isTooMany := func(u placement.Unknown) bool { return u.Kind == placement.TooManyPods }
	if len(all) > 0 && len(t.Object.Sets) > 1 && !slices.ContainsFunc(all, isTooMany) {
		all = t.Before.Cluster.NotEvaluated(s.Query) // the plan's are those of all sets
	}
	for _, u := range all {
		if !bearsOnVerdict(u) {
			continue
		}
		out := NotEvaluated{What: u.String(), Path: s.Path("spec")}
		switch u.Kind {
		case placement.UnboundVolume:
			out = volumeUnknown(t, s, u)
		case placement.ResourceClaim:
			out.Path = s.Path("spec.resourceClaims")
		case placement.OtherScheduler:
			out.Path = s.Path("spec.schedulerName")
			out.mayHelp = true
		case placement.SchedulingGate:
			out.Path = s.Path("spec.schedulingGates")
			out.mayHelp = true
		case placement.TooManyPods:
			out.mayHelp = !t.IsBoundless()
		case placement.DeviceClass:
			out.mayHelp = true
		}
		unknowns = append(unknowns, out)
	}
	return unknowns
}

// failureUnknowns are those that matter only to pods that are not placed.
func failureUnknowns(t *simulate.Trial, why *explain.Explainer, s *prepare.Set, f *simulate.Failure) []NotEvaluated {
	var unknowns []NotEvaluated
	add := func(what, podField string) {
		unknowns = append(unknowns, NotEvaluated{What: what, Path: s.Path(podField), mayHelp: true})
	}
	if t.Plan.Reorderable {
		add("the order in which the scheduler takes the pods, as another order may fit them all", "spec")
	}
	mayGrow := t.View.HasKarpenter() && !s.Source.PerNode && s.Pod.Spec.NodeName == ""
	if c, ok := asksExtender(t, s); ok {
		add("HAMi's scheduler, which hands out GPU memory and cores", c.Path()+".resources")
	} else if mayGrow && !why.Explain(f).IsMistake { // a new node is like those of its pool, so it mends none
		add("Karpenter, which may add a node", "spec")
	}
	return unknowns
}

// asksExtender returns a container that asks for a part of a GPU which only a scheduler extender hands out.
func asksExtender(t *simulate.Trial, s *prepare.Set) (podspec.Container, bool) {
	nodes := t.View.Fleet
	for c := range podspec.Containers(s.Pod) {
		for name := range c.ResourceNames {
			if nodes.HasExtender && t.View.Catalog.Resource(name).Kind == accel.Portion && !nodes.Offers(name) {
				return c, true
			}
		}
	}
	return podspec.Container{}, false
}
