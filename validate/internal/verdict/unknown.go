package verdict

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/profile"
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
	// mayHelp says that it could make these pods fit. Pods that do not fit without any other do not fit with it.
	mayHelp bool
	// leeway is what it could do for pods. Whether that would help is for failureUnknowns to say.
	leeway simulate.Leeway
}

// What each missing thing could do at most. None adds nodes, or lowers a request that is written.
var (
	// A runtime or a profile fills in the pod, and may name a class or a queue.
	ofTemplate = simulate.Leeway{Steer: true, Vacate: true, Default: true}
	// A caveat is about a field that the controller writes.
	ofCaveat = simulate.Leeway{Steer: true, Default: true}
	// A queue has the pods wait for their turn, and adds what its flavor asks for.
	ofQueue = simulate.Leeway{Steer: true, Vacate: true}
	// Whoever removes a gate may first add tolerations and selectors.
	ofGate = simulate.Leeway{Steer: true}
	// Another scheduler keeps to taints and selectors, but evicts by rules of its own.
	ofScheduler = simulate.Leeway{Vacate: true}
	ofClass     = map[string]simulate.Leeway{"PriorityClass": {Outrank: true}, "RuntimeClass": {Steer: true}}
)

func workloadUnknowns(t *simulate.Trial) (unknowns []NotEvaluated) {
	o := t.Object
	if o.ProfileUnknown {
		name := o.Meta.Annotations[profile.NameAnnotation]
		unknowns = append(unknowns, NotEvaluated{
			What: fmt.Sprintf("the hardware profile %s, as no profiles were supplied", name),
			Path: prepare.ProfilePath, leeway: ofTemplate, Always: true,
			Fix: "supply the profiles: kubectl get hardwareprofiles -A -o yaml",
		})
	}
	for _, ref := range o.Workload.Missing {
		where := "the files that are checked"
		isRuntime := func(k *kinds.Kind) bool { return k.Role == kinds.Runtime && k.Kind == ref.Kind }
		if slices.ContainsFunc(kinds.All, isRuntime) {
			where = "the cluster dump, or to " + where
		}
		unknowns = append(unknowns, NotEvaluated{
			What: ref.String() + ", which was not supplied",
			Path: prepare.PathOr(ref.Path, "spec"), leeway: ofTemplate, Always: true,
			Fix: "add the " + ref.Kind + " to " + where,
		})
	}
	for _, c := range o.Workload.Caveats {
		path := prepare.PathOr(c.Path, "spec")
		unknowns = append(unknowns, NotEvaluated{What: c.Reason, Path: path, leeway: ofCaveat, mayHelp: c.AddsNodes})
	}
	return append(unknowns, queueUnknowns(t)...)
}

func classUnknowns(s *prepare.Set) (unknowns []NotEvaluated) {
	for _, class := range s.Admission.Unknown {
		if class.Source.Kind == "ResourceQuota" {
			unknowns = append(unknowns, NotEvaluated{
				What: "the quota that GKE asks of a system-critical pod, as the cluster dump has no ResourceQuota",
				Path: s.Path(class.Field), Fix: "add them to the cluster dump: kubectl get resourcequotas -A -o yaml",
			})
			continue
		}
		unknowns = append(unknowns, NotEvaluated{
			What: fmt.Sprintf("%s, as the cluster dump has no %s", class.Source, class.Source.Kind),
			Path: s.Path(class.Field), leeway: ofClass[class.Source.Kind],
			Fix: "add them to the cluster dump: kubectl get " + strings.ToLower(class.Source.Kind) + "es -o yaml",
		})
	}
	return unknowns
}

func quotaUnknowns(t *simulate.Trial) (unknowns []NotEvaluated) {
	for _, short := range t.MayRefuse {
		counted, isCount := strings.CutPrefix(string(short.Resource), "count/")
		if !isCount && strings.Contains(counted, "storage") {
			counted = "persistentvolumeclaims"
		}
		unknowns = append(unknowns, NotEvaluated{
			What: fmt.Sprintf("whether the workload's %s exist already, as %s has no room for more %s",
				counted, short.Source, short.Resource),
			Path: "metadata.name", Fix: "add them to the cluster dump: kubectl get " + counted + " -A -o yaml",
		})
	}
	return unknowns
}

// bearsOnVerdict leaves out volume limits, which nearly every pod with a volume would be in doubt of.
// Devices may be taken only if some known pod holds any. Otherwise a rule says that they count as free.
func bearsOnVerdict(t *simulate.Trial, u placement.Unknown) bool {
	if u.Kind == placement.DevicesInUse {
		return t.View.PodsHoldDevices()
	}
	return u.Kind != placement.VolumeLimits
}

func schedulingUnknowns(t *simulate.Trial, s *prepare.Set) (unknowns []NotEvaluated) {
	all := t.Plan.Unknown
	isTooMany := func(u placement.Unknown) bool { return u.Kind == placement.TooManyPods }
	if len(all) > 0 && len(t.Object.Sets) > 1 && !slices.ContainsFunc(all, isTooMany) {
		all = t.Before.Cluster.NotEvaluated(s.Query) // the plan's are those of all sets
	}
	for _, u := range all {
		if !bearsOnVerdict(t, u) {
			continue
		}
		out := NotEvaluated{What: u.String(), Path: s.Path("spec")}
		switch u.Kind {
		case placement.UnboundVolume:
			out = volumeUnknown(t, s, u)
		case placement.ResourceClaim, placement.DeviceSearch:
			out = claimUnknown(t, s, u.Name)
		case placement.DevicesInUse:
			out = inUseUnknown(s)
		case placement.OtherScheduler:
			out.Path = s.Path("spec.schedulerName")
			out.leeway = ofScheduler
		case placement.SchedulingGate:
			out.Path = s.Path("spec.schedulingGates")
			out.leeway = ofGate
			if podspec.Domain(u.Name) == "kueue.x-k8s.io" {
				out.leeway = ofQueue
			}
		case placement.TooManyPods:
			out.mayHelp = !t.IsBoundless()
		case placement.DeviceClass:
			out.Fix = supplyDevices
			out.leeway.Serve = []corev1.ResourceName{corev1.ResourceName(u.Name)}
		}
		onlyAddsRoom := u.Kind == placement.DeviceClass
		if !onlyAddsRoom || t.FailureOf(s) != nil {
			unknowns = append(unknowns, out)
		}
	}
	return append(unknowns, handedOutUnknowns(t, s)...)
}

// handedOutUnknowns are the resources that the pods were placed without, as a scheduler keeps their count.
func handedOutUnknowns(t *simulate.Trial, s *prepare.Set) []NotEvaluated {
	nodes := t.View.Fleet
	names := t.View.Catalog.HandedOut(s.Pod, nodes.HasExtender, nodes.Offers)
	if len(names) == 0 {
		return nil
	}
	what := "HAMi's scheduler, which hands out GPU memory and cores"
	if !nodes.HasExtender {
		what = fmt.Sprintf("%s, which no node offers and the scheduler %s may hand out",
			names[0], s.Pod.Spec.SchedulerName)
	}
	path := s.Path(podspec.TopRequester(s.Pod, names[0]).Path() + ".resources")
	return []NotEvaluated{{What: what, Path: path}}
}

// failureUnknowns are those that could place pods which are not placed.
func failureUnknowns(t *simulate.Trial, s *prepare.Set, f *simulate.Failure) []NotEvaluated {
	unknowns := couldMend(t, f, slices.Concat(workloadUnknowns(t), classUnknowns(s), schedulingUnknowns(t, s)))
	add := func(what, podField string) {
		unknowns = append(unknowns, NotEvaluated{What: what, Path: s.Path(podField), mayHelp: true})
	}
	if t.Plan.Reorderable {
		add("the order in which the scheduler takes the pods, as another order may fit them all", "spec")
	}
	return unknowns
}

// couldMend returns those of some unknowns that have leeway, if together they could mend a failure.
func couldMend(t *simulate.Trial, f *simulate.Failure, unknowns []NotEvaluated) (helpers []NotEvaluated) {
	var all simulate.Leeway
	for _, u := range unknowns {
		if !u.leeway.IsNone() {
			all = all.With(u.leeway)
			u.mayHelp = true
			helpers = append(helpers, u)
		}
	}
	if !t.CouldMend(f, all) {
		return nil
	}
	return helpers
}
