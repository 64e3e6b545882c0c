package profile

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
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

// checkPod refuses a value out of bounds, and every way round the maximum.
func (in *injection) checkPod(set *workload.PodSet, filled fill) {
	p, pod, before := in.profile, set.Declared, len(in.errs)
	if set.Main < 0 && len(p.bounds) > 0 {
		in.errs = append(in.errs, refusal(OriginConflict, inPod(set, "spec.containers"), field.OmitValueType{},
			"profile %s needs a main container, and the pod has none", p))
		return
	}
	for i := range pod.Containers {
		if i == set.Main {
			in.checkMain(set)
		} else {
			in.errs = append(in.errs, p.check(&pod.Containers[i].Resources, false, containerLocator(set, "containers", i))...)
		}
	}
	for i := range pod.InitContainers {
		in.errs = append(in.errs, p.check(&pod.InitContainers[i].Resources, false, containerLocator(set, "initContainers", i))...)
	}
	if pod.Resources != nil {
		in.errs = append(in.errs, p.check(pod.Resources, false, func(side string, name corev1.ResourceName) *field.Path {
			return inPod(set, "spec.resources.%s[%s]", side, name)
		})...)
	}
	if len(in.errs) == before && set.Main >= 0 {
		in.checkSums(set, filled)
		in.checkStillValid(set, filled)
	}
}

// checkMain tells the user of a refused value that their own file does not hold.
func (in *injection) checkMain(set *workload.PodSet) {
	at := containerLocator(set, "containers", set.Main)
	var inherited []string
	errs := in.profile.check(&set.Declared.Containers[set.Main].Resources, true, func(side string, name corev1.ResourceName) *field.Path {
		path := at(side, name)
		if _, own := set.Resources.Child(side, string(name)).Get(in.obj.Object); !own {
			inherited = append(inherited, path.String())
		}
		return path
	})
	for _, err := range errs {
		if slices.Contains(inherited, err.Field) {
			err.Detail += "; the value comes from a runtime or template, so override it here"
		}
	}
	in.errs = append(in.errs, errs...)
}

// checkSums refuses accelerators that pass the maximum when the containers are added up.
func (in *injection) checkSums(set *workload.PodSet, filled fill) {
	for i := range in.profile.bounds {
		b := &in.profile.bounds[i]
		if b.ResourceType != Accelerator || b.MaxCount == nil || !isShared(set, b.name) {
			continue
		}
		totals, err := resources.Requests(&filled.into(set).Spec)
		in.fail(inPod(set, "spec"), err)
		if total, _ := totals.Get(b.name); total > b.max {
			sum := resources.Quantity(b.name, total)
			in.errs = append(in.errs, refusal(OriginBounds, inPod(set, "spec.containers"), sum.String(),
				"the sum of %s over the pod's containers is above the maximum: profile %s allows %s", b.name, in.profile, b.Range()))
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
	return slices.ContainsFunc(pod.Containers[:set.Main], names) || slices.ContainsFunc(pod.Containers[set.Main+1:], names) ||
		slices.ContainsFunc(pod.InitContainers, names)
}

// checkStillValid refuses defaults that would make a valid pod invalid. They can
// exceed its pod-level resources, or be huge pages without cpu or memory.
func (in *injection) checkStillValid(set *workload.PodSet, filled fill) {
	if set.Declared.Resources == nil && !slices.ContainsFunc(in.rules.defaults, func(a amount) bool { return resources.IsHugePages(a.name) }) {
		return
	}
	already := admission.Validate(fill{}.into(set))
	for _, err := range admission.Validate(filled.into(set)) {
		if !slices.ContainsFunc(already, func(e *field.Error) bool { return e.Field == err.Field && e.Detail == err.Detail }) {
			err.Field, err.Origin = set.FieldPath(err.Field), OriginConflict
			err.Detail += fmt.Sprintf(", once profile %s has filled in its defaults", in.profile)
			in.errs = append(in.errs, err)
		}
	}
}

// checkComputed holds to the maximum the devices that a controller works out
// for itself, as KServe does from tensorParallelSize. They depend on what was
// injected, so it reads the object again.
func (in *injection) checkComputed(w *workload.Workload) {
	if len(in.errs) > 0 || !in.mayComputeTooMany(w) {
		return
	}
	if w, in.errs = in.outline(); w == nil {
		return
	}
	for set := range modelPods(w) {
		for _, err := range in.checkTemplate(set) {
			err.Detail += "; the controller sets this value from the parallelism"
			in.errs = append(in.errs, err)
		}
	}
}

// mayComputeTooMany judges by the workload before injection. Filling in one
// kind of accelerator raises no computed count above the value filled in, which
// is in range. With several kinds, the controller may count another than before.
func (in *injection) mayComputeTooMany(w *workload.Workload) bool {
	for set := range modelPods(w) {
		if set.Main < 0 {
			continue
		}
		declared, computed := &set.Declared.Containers[set.Main], &set.Template.Spec.Containers[set.Main]
		if declared == computed {
			continue
		}
		for name, q := range computed.Resources.Requests {
			if resources.IsExtended(name) && (len(in.profile.accelerators) > 1 ||
				milli(q) != milli(declared.Resources.Requests[name]) && in.checkTemplate(set) != nil) {
				return true
			}
		}
	}
	return false
}

func (in *injection) checkTemplate(set *workload.PodSet) field.ErrorList {
	if set.Main < 0 {
		return nil
	}
	devices := corev1.ResourceList{}
	for name, q := range set.Template.Spec.Containers[set.Main].Resources.Limits {
		if resources.IsExtended(name) {
			devices[name] = q
		}
	}
	return in.profile.check(&corev1.ResourceRequirements{Limits: devices}, false, containerLocator(set, "containers", set.Main))
}

// checkNodeRules refuses a selector key with another value, and warns where
// one side's selector and the other's affinity leave no node.
func (in *injection) checkNodeRules(set *workload.PodSet) {
	pod, r := set.Declared, in.rules
	var conflicts []string
	for key, theirs := range pod.NodeSelector {
		if ours, ok := r.NodeSelector[key]; ok && ours != theirs {
			conflicts = append(conflicts, key)
		}
	}
	slices.Sort(conflicts)
	for _, key := range conflicts {
		in.errs = append(in.errs, refusal(OriginConflict, inPod(set, "spec.nodeSelector[%s]", key), pod.NodeSelector[key],
			"profile %s selects %s=%s", r, key, r.NodeSelector[key]))
	}
	if label, ok := contradiction(r.NodeSelector, requiredTerms(pod)); ok {
		in.warn("no node can match: profile %s selects %s, which %s rules out", r, label, inPod(set, "spec.affinity.nodeAffinity"))
	}
	if label, ok := contradiction(pod.NodeSelector, r.Required); ok {
		in.warn("no node can match: %s selects %s, which profile %s rules out", inPod(set, "spec.nodeSelector"), label, r)
	}
}
