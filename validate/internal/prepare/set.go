package prepare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// A Set is some pods of an object that are alike.
type Set struct {
	Index  int
	Source *workload.PodSet
	Count  int // of pods to create now

	Written   *corev1.Pod // with the profile, before admission
	Pod       *corev1.Pod // after admission, unless that refused it
	Admission admission.Result
	Query     *placement.Query // nil if the pod is refused
	Request   podspec.Request
	// MissingClaims are volume claims that keep the cluster's own pods Pending. Query is then nil.
	MissingClaims []string
	Claimed       int64 // the accelerators that its resource claims ask for, at most

	isAdmitted bool // its pods exist	// Assign, if set, does to a pod what its queue does before admission.
	Assign     func(*corev1.Pod) admission.Result

	countField string                // if it is another object's
	handedOut  []corev1.ResourceName // by a scheduler that keeps their count, so no node need offer them
}

func (o *Object) makeSets(view *state.View) {
	w := o.Workload
	sets := make([]*Set, len(w.PodSets))
	valid := true
	for i := range sets {
		source := &w.PodSets[i]
		pod := source.Pod()
		if pod.Name == "" {
			pod.Name = o.Name // by which messages know the pods once they are planned
		}
		if source.PerNode {
			pod.OwnerReferences = live.OwnedByDaemonSet(o.Meta.Name)
		}
		sets[i] = &Set{Index: i, Source: source, Count: o.Update.limit(source.Count), Written: pod, Pod: pod}
		sets[i].isAdmitted = o.PodsExist()
		if o.Update.IsRaised {
			sets[i].countField = o.Update.Autoscaler.MinField + " of " + o.Update.Autoscaler.String()
		}
		if w.Suspended && w.Queue == "" {
			sets[i].Count = 0
		}
		if errs := admission.Validate(pod); len(errs) > 0 {
			o.Faults.addFromPod(source, errs)
			valid = false
		}
	}
	if !valid {
		o.Invalid = sets
		o.refused = true
		return
	}
	o.Sets = sets
	for _, s := range sets {
		o.admit(view, s)
	}
}

func (o *Object) admit(view *state.View, s *Set) {
	s.Request = view.Catalog.Request(s.Written)
	o.meetClaims(view, s)
	s.Admission = s.Admit(view, s.Written)
	if len(s.Admission.Refusals) > 0 {
		return
	}
	s.Pod = s.Admission.Pod
	if s.Request.Device == "" && len(s.Admission.Changes) > 0 {
		s.Request = view.Catalog.Request(s.Pod)
	}
	s.handedOut = view.Catalog.HandedOut(s.Pod, view.Fleet.HasExtender, view.Fleet.Offers)
	query, err := o.Compile(s, s.Pod)
	if err != nil {
		o.Faults.addFromPod(s.Source, fieldErrors(fmt.Errorf("the pod cannot be scheduled: %w", err)))
		o.refused = true
	}
	s.Query = query
}

// Admit does to a pod of the set what the cluster's admission would.
func (s *Set) Admit(view *state.View, pod *corev1.Pod) admission.Result {
	if s.Assign != nil {
		return s.admitAssigned(view, pod)
	}
	if s.isAdmitted {
		return admission.Result{Pod: pod}
	}
	result := view.Policies.Admit(autoscale.WithClassToleration(pod), admission.Options{
		DaemonSet:                   s.Source.PerNode,
		ExtendedResourceTolerations: view.AddsTolerations(),
		CriticalNeedsQuota:          view.Platform == "gke",
	})
	// A class among the checked objects says nothing of those in the cluster.
	result.Refusals = slices.DeleteFunc(result.Refusals, func(r admission.Refusal) bool {
		kind := r.Source.Kind
		unknown := IsMissingClass(r) && !view.HasAny(kind) || isMissingQuota(r) && !view.KnowsAll(kind)
		if unknown {
			result.Unknown = append(result.Unknown, r)
		}
		return unknown
	})
	// Admission cannot tell a cluster that has no class from one whose classes were not supplied.
	result.Unknown = slices.DeleteFunc(result.Unknown, func(r admission.Refusal) bool {
		hasNone := IsMissingClass(r) && view.HasNone(r.Source.Kind)
		if hasNone {
			r.Message = r.Source.String() + " does not exist; the cluster has none"
			result.Refusals = append(result.Refusals, r)
		}
		return hasNone
	})
	return result
}

// IsMissingClass reports whether a pod was refused for naming a class that does not exist.
func IsMissingClass(r admission.Refusal) bool {
	namesClass := r.Field == "spec.runtimeClassName" || r.Field == "spec.priorityClassName"
	return namesClass && !isMissingQuota(r)
}

func isMissingQuota(r admission.Refusal) bool {
	return r.Source == admission.Source{Kind: "ResourceQuota"}
}

// Compile compiles a pod of a set. The scheduler spreads a controller's
// replicas, which means nothing for groups that each keep to their own domain.
func (o *Object) Compile(s *Set, pod *corev1.Pod) (*placement.Query, error) {
	pod = podspec.Without(pod, s.handedOut...)
	isExclusive := func(g workload.Group) bool { return g.Topology != "" || len(g.Subgroups) > 0 }
	if s.Source.Controller == nil || slices.ContainsFunc(o.Workload.Groups, isExclusive) {
		return placement.Compile(pod)
	}
	return placement.Compile(pod, placement.WithController(s.Source.Controller))
}

// DefaultedBy returns the LimitRange that gave a container of the admitted pod its request.
func (s *Set) DefaultedBy(c podspec.Container, name corev1.ResourceName) (admission.Source, bool) {
	for _, change := range s.Admission.Changes {
		inContainer := strings.HasPrefix(change.Field, c.Path()+".")
		if change.Source.Kind == "LimitRange" && inContainer && strings.HasSuffix(change.Field, "["+string(name)+"]") {
			return change.Source, true
		}
	}
	return admission.Source{}, false
}

// Path turns the path of a field of the pod, such as "spec.tolerations", into its path in the object.
func (s *Set) Path(podField string) string { return s.Source.FieldPath(podField) }

// Step returns how many pods each one of the set's count stands for, and what that is called.
func (s *Set) Step() (pods int, noun string) {
	if s.Source.PerJob > 0 {
		return s.Source.PerJob, "Job"
	}
	return 1, "pod"
}

// CountPath returns the path of the set's count, or else of its pod's spec.
func (s *Set) CountPath() string { return PathOr(s.Source.CountPath, s.Path("spec")) }

// RequestPath returns the path of the largest request for a resource, as it was written.
func (s *Set) RequestPath(name corev1.ResourceName) string {
	return s.Path(podspec.TopRequester(s.Written, name).RequestPath(name))
}

// PathOr returns the text of a path that may be nil.
func PathOr(path *field.Path, otherwise string) string {
	if path == nil {
		return otherwise
	}
	return cmp.Or(path.String(), otherwise)
}

// ThePod names a pod of a set: "the pod", or "the worker pod" beside other sets.
func (o *Object) ThePod(s *Set) string {
	if len(o.Sets) > 1 {
		return "the " + s.Source.Name + " pod"
	}
	return "the pod"
}

// HowMany says how many pods of a set can be placed, or created.
func (o *Object) HowMany(s *Set, n, wanted int, done string) string {
	if s.countField != "" {
		done += " (" + s.countField + " asks for them)"
	}
	switch {
	case wanted == 1:
		return o.ThePod(s) + " cannot be " + done
	case len(o.Sets) > 1:
		return fmt.Sprintf("%d of %d %s pods can be %s", n, wanted, s.Source.Name, done)
	}
	return fmt.Sprintf("%d of %d pods can be %s", n, wanted, done)
}

// PodName names a running pod, or the workload that a planned one belongs to.
func (o *Object) PodName(pod placement.Pod) string {
	switch {
	case pod.Assumed && pod.Namespace == o.Meta.Namespace && pod.Name == o.Sets[0].Pod.Name:
		return "this workload"
	case pod.Assumed && strings.Contains(pod.Name, "/"):
		return pod.Name
	}
	return pod.Namespace + "/" + pod.Name
}

// CountField names the field that decides the set's count.
func (s *Set) CountField() string {
	if s.countField != "" {
		return s.countField
	}
	return s.Source.CountPath.String()
}
