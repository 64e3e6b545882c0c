package profile

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/workload"
)

// maxPodSets is about as many as a record has room for.
const maxPodSets = 512

// modelPods yields the pod sets that take a profile.
func modelPods(w *workload.Workload) iter.Seq[*workload.PodSet] {
	return func(yield func(*workload.PodSet) bool) {
		for i := range w.PodSets {
			if set := &w.PodSets[i]; !set.Auxiliary && !yield(set) {
				return
			}
		}
	}
}

// An injection adds rules to an object that holds nothing of an earlier one.
type injection struct {
	set   *Set
	obj   *object
	rules *rules
	// profile is the source of the rules. It is nil where they come from a
	// record: the workload then keeps what it had, and nothing is refused.
	profile *Profile
	pinned  *pin
	prior   *record // what was taken back, if anything

	errs     field.ErrorList
	warnings []string
}

func (in *injection) run() Result {
	w, errs := in.readPods()
	if len(errs) == 0 && in.dropBlanks(w) {
		w, errs = in.readPods()
	}
	if len(errs) == 0 {
		errs = in.nullContainers(w)
	}
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	if n := len(w.PodSets); n > maxPodSets {
		err := fmt.Errorf("it has %d pod sets, and a profile goes into at most %d", n, maxPodSets)
		return Result{Errors: malformed(err)}
	}
	rec := record{Version: in.rules.recordVersion(), Kind: in.obj.kind.String(), Pinned: in.pinned, Profile: in.rules}
	for set := range modelPods(w) {
		rec.add(in.pod(set))
	}
	rec.Labels = in.label()
	if in.profile != nil {
		for i := range w.PodSets {
			in.checkAuxiliary(&w.PodSets[i])
		}
		in.checkInjected(w)
		in.warnOfGaps(w, &rec)
	}

	in.fail(annotationPath(RecordAnnotation), in.obj.writeRecord(rec))
	if len(in.errs) > 0 {
		return Result{Errors: in.errs, Warnings: in.warnings}
	}
	dialects := slices.Clone(in.rules.Dialects)
	return Result{Object: in.obj.Unstructured, Profile: in.profile, Dialects: dialects, Warnings: in.warnings}
}

// readPods finds the pods. Where it is a guess which container is the main one,
// the one that was before stays so.
func (in *injection) readPods() (*workload.Workload, field.ErrorList) {
	w, errs := in.set.readPods(in.obj)
	if w == nil || in.prior == nil {
		return w, errs
	}
	for set := range modelPods(w) {
		for _, i := range set.Rivals {
			if rival := set.WithMain(i); in.prior.filled(&rival) {
				*set = rival
				break
			}
		}
	}
	return w, nil
}

// nullContainers refuses a container that is null, as a stray dash in YAML makes it.
func (in *injection) nullContainers(w *workload.Workload) (errs field.ErrorList) {
	for i := range w.PodSets {
		for _, list := range [...]string{"containers", "initContainers"} {
			at := w.PodSets[i].Spec.Child(list)
			if j := slices.Index(valueAt[[]any](in.obj.Object, at), nil); j >= 0 {
				path := at.Path(in.obj.Object).Index(j)
				errs = append(errs, refusal(OriginMalformed, path, field.OmitValueType{}, "must not be null"))
			}
		}
	}
	return errs
}

// dropBlanks removes the null requests and limits that the rules have a default
// for, and reports whether there were any. The API server would read them as 0.
func (in *injection) dropBlanks(w *workload.Workload) (dropped bool) {
	for set := range modelPods(w) {
		for _, side := range [...]string{requests, limits} {
			amounts := valueAt[map[string]any](in.obj.Object, set.Resources.Child(side))
			for name := range in.rules.Defaults {
				if value, ok := amounts[string(name)]; ok && value == nil {
					delete(amounts, string(name))
					dropped = true
				}
			}
		}
	}
	return dropped
}

// fail records err, if any, at path unless it has a path of its own.
func (in *injection) fail(path *field.Path, err error) {
	if located, ok := errors.AsType[*field.Error](err); ok {
		in.refuse(located.WithOrigin(cmp.Or(located.Origin, OriginMalformed)))
	} else if err != nil {
		in.refuse(refusal(OriginMalformed, path, field.OmitValueType{}, "%v", err))
	}
}

func (in *injection) warn(format string, args ...any) {
	in.warnings = append(in.warnings, fmt.Sprintf(format, args...))
}

func (in *injection) warnOfGaps(w *workload.Workload, rec *record) {
	for _, ref := range w.Missing {
		in.warn("%s was not supplied, so profile %s may hide the resources, tolerations or affinity that it sets",
			ref, in.rules)
	}
	for set := range modelPods(w) {
		if len(set.Rivals) > 0 && len(in.profile.accelerators) > 0 {
			main, rival := set.Declared.Containers[set.Main].Name, set.Declared.Containers[set.Rivals[0]].Name
			in.warn("profile %s goes into the container %s, though %s could as well be the main one: "+
				"name that one in the pod's annotation kubectl.kubernetes.io/default-container", in.rules, main, rival)
		}
	}
	if len(rec.Edits) == 0 {
		in.warn("this %s has no pod that takes profile %s", w.Kind.Kind, in.rules)
	}
	size, termsSize := 0, in.rules.Required.size()
	for _, edits := range rec.backward {
		if edits.Required != nil {
			size += termsSize * max(len(edits.Required.Before), 1)
		}
	}
	if size > maxRecordSize {
		in.warn("profile %s adds about %d KiB of node affinity, too much for a client-side kubectl apply, "+
			"and an API server stores about 1,500 KiB at most; "+
			"to shorten a need's affinity, list the cluster's dialects in spec.accelerator", in.rules, size>>10)
	}
}

// pod injects into one pod set.
func (in *injection) pod(set *workload.PodSet) (site, podEdits) {
	obj, r, pod := in.obj.Object, in.rules, set.Declared
	where := site{Name: set.Name}
	var edits podEdits
	var err error
	check := func(at workload.Location) {
		if err != nil {
			in.fail(at.Path(obj), err)
		}
	}

	var filled fill
	if set.Main >= 0 {
		filled = r.fill(&pod.Containers[set.Main].Resources)
	}
	if in.profile != nil {
		in.checkPod(set, filled)
		in.checkNodeRules(set)
	}
	filled = filled.withInheritedResources(obj, set)
	if len(filled.requests)+len(filled.limits) > 0 {
		where.Resources = set.Resources
		edits.Requests, err = setKeys(obj, set.Resources.Child(requests), filled.requests)
		check(set.Resources)
		edits.Limits, err = setKeys(obj, set.Resources.Child(limits), filled.limits)
		check(set.Resources)
	}

	selector := pairs(r.NodeSelector).without(func(key, _ string) bool {
		_, taken := pod.NodeSelector[key]
		return taken
	})
	edits.NodeSelector, err = setKeys(obj, set.Spec.Child("nodeSelector"), selector.withInheritedSelector(obj, set))
	check(set.Spec)
	tolerationsAt := set.Spec.Child("tolerations")
	edits.Tolerations, err = appendItems(obj, tolerationsAt, pod.Tolerations, r.Tolerations, sameToleration)
	check(set.Spec)
	if len(r.Required) > 0 && r.Required.isKnown() {
		edits.Required, err = requireTerms(obj, requiredAt(set.Spec), requiredTerms(pod), r)
		check(requiredAt(set.Spec))
	}
	edits.Preferred, err = appendItems(obj, preferredAt(set.Spec), preferredTerms(pod), r.Preferred, samePreference)
	check(set.Spec)
	isEdited := edits.NodeSelector != nil || edits.Tolerations != nil || edits.Required != nil || edits.Preferred != nil
	if isEdited || r.Dialects != nil { // where the record's digests find their terms
		where.Spec = set.Spec
	}
	if r.ClaimTemplate != "" && set.Main >= 0 {
		where.Spec, where.Resources = set.Spec, set.Resources
		in.claim(set, &edits)
	}
	in.checkWritable(set, &edits)
	return where, edits
}

// label sets the labels of a queue profile where Kueue reads them.
func (in *injection) label() []labelEdit {
	if len(in.rules.Labels) == 0 {
		return nil
	}
	places := []workload.Location{workload.At("metadata", "labels")}
	if in.obj.kind.Group == batchv1.GroupName && in.obj.kind.Kind == "CronJob" {
		places = append(places, workload.At("spec", "jobTemplate", "metadata", "labels"))
	}
	var edits []labelEdit
	for _, at := range places {
		labels := valueAt[map[string]any](in.obj.Object, at)
		wanted := pairs(in.rules.Labels).without(func(key, value string) bool { return labels[key] == value })
		edit, err := setKeys(in.obj.Object, at, wanted)
		in.fail(at.Path(in.obj.Object), err)
		if edit == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(edit.Replaced)) {
			in.warn("profile %s changes the label %s from %q to %q", in.rules, key, edit.Replaced[key], wanted[key])
		}
		edits = append(edits, labelEdit{At: at, mapEdit: *edit})
	}
	return edits
}

// A fill holds the requests and limits that a container lacks.
type fill struct{ requests, limits pairs }

func (r *rules) fill(have *corev1.ResourceRequirements) fill {
	f := fill{pairs{}, pairs{}}
	for name, value := range r.Defaults {
		request, hasRequest := have.Requests[name]
		limit, hasLimit := have.Limits[name]
		switch {
		case hasLimit && !hasRequest && (isExact(name) || milli(limit) < milli(value)):
			value = limit
		case hasRequest && !hasLimit && (isExact(name) || milli(request) > milli(value)):
			value = request
		}
		if !hasRequest {
			f.requests[string(name)] = value.String()
		}
		if !hasLimit {
			f.limits[string(name)] = value.String()
		}
	}
	return f
}

// into returns the set's pod with f in its main container. It shares memory with the set.
func (f fill) into(set *workload.PodSet) *corev1.Pod {
	pod := &corev1.Pod{Spec: *set.Declared}
	pod.Spec.Containers = slices.Clone(pod.Spec.Containers)
	add := func(have corev1.ResourceList, more pairs) corev1.ResourceList {
		out := corev1.ResourceList{}
		maps.Copy(out, have)
		for name, text := range more {
			out[corev1.ResourceName(name)], _ = quantity.Parse(text) // we printed it
		}
		return out
	}
	main := &pod.Spec.Containers[set.Main].Resources
	main.Requests, main.Limits = add(main.Requests, f.requests), add(main.Limits, f.limits)
	return pod
}
