package profile

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/workload"
)

// inPod returns the path in the object of a field of the set's pod.
func inPod(set *workload.PodSet, format string, args ...any) *field.Path {
	return field.NewPath(set.FieldPath(fmt.Sprintf(format, args...)))
}

func containerLocator(set *workload.PodSet, list string, i int) locator {
	return func(side string, name corev1.ResourceName) *field.Path {
		return inPod(set, "spec.%s[%d].resources.%s[%s]", list, i, side, name)
	}
}

func (in *injection) refuse(errs ...*field.Error) { in.errs = append(in.errs, errs...) }

// checkPod refuses a value out of bounds, and every way round the maximum.
func (in *injection) checkPod(set *workload.PodSet, filled fill) {
	p, pod, before := in.profile, set.Declared, len(in.errs)
	if set.Main < 0 && (len(p.rules.Defaults) > 0 || p.rules.ClaimTemplate != "") {
		in.refuse(refusal(OriginConflict, inPod(set, "spec.containers"), field.OmitValueType{},
			"profile %s needs a main container, and the pod has none", p))
		return
	}
	for i := range pod.Containers {
		if i == set.Main {
			in.checkMain(set)
		} else {
			in.refuse(p.check(&pod.Containers[i].Resources, false, containerLocator(set, "containers", i))...)
		}
	}
	for i := range pod.InitContainers {
		in.refuse(p.check(&pod.InitContainers[i].Resources, false, containerLocator(set, "initContainers", i))...)
	}
	if pod.Resources != nil {
		in.refuse(p.check(pod.Resources, false, func(side string, name corev1.ResourceName) *field.Path {
			return inPod(set, "spec.resources.%s[%s]", side, name)
		})...)
	}
	if len(in.errs) == before && set.Main >= 0 {
		in.checkSums(set, filled)
		in.checkStillValid(set, filled)
	}
}

// checkAuxiliary holds a pod that takes no profile to its limits on accelerators, and to nothing else.
func (in *injection) checkAuxiliary(set *workload.PodSet) {
	if !set.Auxiliary {
		return
	}
	p, before := in.profile, len(in.errs)
	checkAll := func(list string, containers []corev1.Container) {
		for i := range containers {
			devices := containers[i].Resources
			devices.Requests, devices.Limits = p.acceleratorsIn(devices.Requests), p.acceleratorsIn(devices.Limits)
			in.refuse(p.check(&devices, false, containerLocator(set, list, i))...)
		}
	}
	checkAll("containers", set.Declared.Containers)
	checkAll("initContainers", set.Declared.InitContainers)
	if len(in.errs) == before && set.Main >= 0 {
		in.checkSums(set, fill{})
	}
}

// acceleratorsIn returns the part of a list that is accelerators, whether or not p lists them.
func (p *Profile) acceleratorsIn(list corev1.ResourceList) corev1.ResourceList {
	list = maps.Clone(list)
	maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return !p.isAccelerator(name)
	})
	return list
}

func (p *Profile) isAccelerator(name corev1.ResourceName) bool {
	return slices.Contains(p.accelerators, string(name)) || p.platform.typeOf(name, "") == Accelerator
}

// checkMain tells the user of a refused value that their own file does not hold.
func (in *injection) checkMain(set *workload.PodSet) {
	at := containerLocator(set, "containers", set.Main)
	var inherited []string
	main := &set.Declared.Containers[set.Main].Resources
	errs := in.profile.check(main, true, func(side string, name corev1.ResourceName) *field.Path {
		path := at(side, name)
		usual := set.Resources.Child(side, string(name))
		if _, own := usual.Get(in.obj.Object); !own && usual.Path(in.obj.Object).String() == path.String() {
			inherited = append(inherited, path.String())
		}
		return path
	})
	for _, err := range errs {
		if slices.Contains(inherited, err.Field) {
			err.Detail += "; the value comes from a runtime or template, so override it here"
		}
	}
	in.refuse(errs...)
}

// checkSums refuses accelerators that pass the maximum when the containers are added up.
func (in *injection) checkSums(set *workload.PodSet, filled fill) {
	for _, id := range in.profile.doc.Spec.Identifiers {
		name := id.Identifier
		if id.ResourceType != Accelerator || id.MaxCount == nil || !isShared(set, name) {
			continue
		}
		totals, err := resources.Requests(&filled.into(set).Spec)
		in.fail(inPod(set, "spec"), err)
		if total, _ := totals.Get(name); id.exceeds(total) {
			sum := resources.Quantity(name, total)
			in.refuse(refusal(OriginBounds, inPod(set, "spec.containers"), sum.String(),
				"the sum of %s over the pod's containers is above the maximum: profile %s allows %s",
				name, in.profile, id.Range()))
		}
	}
}

// isShared reports whether a container other than the main one names the resource.
func isShared(set *workload.PodSet, name corev1.ResourceName) bool {
	names := func(c corev1.Container) bool {
		_, requested := c.Resources.Requests[name]
		_, limited := c.Resources.Limits[name]
		return requested || limited
	}
	pod := set.Declared
	others := slices.Concat(pod.Containers[:set.Main], pod.Containers[set.Main+1:], pod.InitContainers)
	return slices.ContainsFunc(others, names)
}

// checkStillValid refuses defaults that would make a valid pod invalid. They can
// exceed its pod-level resources, or be huge pages without cpu or memory.
func (in *injection) checkStillValid(set *workload.PodSet, filled fill) {
	hugePages := slices.ContainsFunc(slices.Collect(maps.Keys(in.rules.Defaults)), resources.IsHugePages)
	if set.Declared.Resources == nil && !hugePages {
		return
	}
	already := admission.Validate(fill{}.into(set))
	for _, err := range admission.Validate(filled.into(set)) {
		isSame := func(e *field.Error) bool { return e.Field == err.Field && e.Detail == err.Detail }
		if !slices.ContainsFunc(already, isSame) {
			err.Field, err.Origin = set.FieldPath(err.Field), OriginConflict
			err.Detail += fmt.Sprintf(", once profile %s has filled in its defaults", in.profile)
			in.refuse(err)
		}
	}
}

// checkInjected makes the checks that depend on what was injected, for which it reads the object again.
func (in *injection) checkInjected(w *workload.Workload) {
	hasClaims := in.rules.ClaimTemplate != "" || in.obj.kserveClaim() != nil ||
		slices.ContainsFunc(w.PodSets, asksForDevices)
	if len(in.errs) > 0 || !hasClaims && !slices.ContainsFunc(w.PodSets, hasComputedContainers) {
		return
	}
	w, in.errs = in.readPods()
	if w == nil {
		return
	}
	for set := range modelPods(w) {
		in.checkComputed(set)
	}
	for i := range w.PodSets {
		in.checkClaims(&w.PodSets[i], w.Meta.Namespace)
	}
}

// checkComputed holds to the maximum the devices that a controller works out
// for itself, as KServe does from tensorParallelSize.
func (in *injection) checkComputed(set *workload.PodSet) {
	if set.Main < 0 {
		return
	}
	devices := maps.Clone(set.Template.Spec.Containers[set.Main].Resources.Limits)
	maps.DeleteFunc(devices, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return !resources.IsExtended(name)
	})
	at := containerLocator(set, "containers", set.Main)
	for _, err := range in.profile.check(&corev1.ResourceRequirements{Limits: devices}, false, at) {
		err.Detail += "; the controller sets this value from the parallelism"
		in.refuse(err)
	}
}

// hasComputedContainers reports whether the controller changes the containers, which are shared if it does not.
func hasComputedContainers(set workload.PodSet) bool {
	return !set.Auxiliary && set.Main >= 0 && &set.Declared.Containers[0] != &set.Template.Spec.Containers[0]
}

// checkNodeRules refuses a selector key with another value, and warns where
// one side's selector and the other's affinity leave no node.
func (in *injection) checkNodeRules(set *workload.PodSet) {
	pod, r := set.Declared, in.rules
	for _, key := range slices.Sorted(maps.Keys(r.NodeSelector)) {
		if theirs, ok := pod.NodeSelector[key]; ok && theirs != r.NodeSelector[key] {
			in.refuse(refusal(OriginConflict, inPod(set, "spec.nodeSelector[%s]", key), theirs,
				"profile %s selects %s=%s", r, key, r.NodeSelector[key]))
		}
	}
	if label, ok := contradiction(r.NodeSelector, requiredTerms(pod)); ok {
		path := inPod(set, "spec.affinity.nodeAffinity")
		in.warn("no node can match: profile %s selects %s, which %s rules out", r, label, path)
	}
	if label, ok := contradiction(pod.NodeSelector, r.Required); ok {
		path := inPod(set, "spec.nodeSelector")
		in.warn("no node can match: %s selects %s, which profile %s rules out", path, label, r)
	}
}
