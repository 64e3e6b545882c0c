package prepare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// An Update is how a workload stands to what the cluster has of it.
type Update struct {
	// Live is the built-in controller as it runs, if that was supplied. New is
	// the object itself in the same form, if there is Live or any pod of it.
	Live, New *live.Controller
	Pods      live.Pods
	Immutable []ImmutableChange

	Autoscaler *live.Autoscaler
	Replicas   int  // as they come to rest, if there is an autoscaler
	IsRaised   bool // the autoscaler's minimum sets them

	mostPods *int // of a Job that has done some of its work
}

// An ImmutableChange is a field that the API server does not let the update change.
type ImmutableChange struct{ Path, Evidence string }

// Key names the object among the live ones.
func (o *Object) Key() live.Key { return o.Input.ID.Key() }

// IsRecreated reports whether a tool deletes the object before it applies it, as for a hook.
func (o *Object) IsRecreated() bool {
	a := o.Meta.Annotations
	return a["helm.sh/hook"] != "" || a["argocd.argoproj.io/hook"] != "" || a["kustomize.toolkit.fluxcd.io/force"] != ""
}

// IsUpdate reports whether applying the object changes one that the cluster has.
func (o *Object) IsUpdate() bool { return o.Exists && !o.IsRecreated() }

func (o *Object) findLive(view *state.View) {
	id := o.Input.ID
	o.Exists = id.Row != nil && !id.Generated && view.Live.Has(o.Key())
	o.MayExist = !o.Exists && !id.Generated && (id.Row == nil || !view.KnowsAll(id.Kind.Kind))
}

// meetLive compares the workload with the cluster's, and gives it the count that it will have.
func (o *Object) meetLive(view *state.View) error {
	u := &o.Update
	u.Autoscaler = view.Autoscaler(o.Key())
	isUpdate := o.IsUpdate()
	if isUpdate && o.Input.ID.Row == kinds.Pod {
		if _, finished := view.Live.Pod(o.Meta.Namespace, o.Meta.Name); finished {
			u.mostPods = new(0)
		}
	}
	isUpdate = isUpdate && o.Input.ID.Is(kinds.Controller)
	if !isUpdate && u.Autoscaler == nil {
		return nil
	}
	content, err := o.content()
	if err != nil {
		return err
	}
	if isUpdate {
		u.Live, u.Pods = view.Live.Controller(o.Key()), view.Live.PodsOf(o.Key())
		u.New, err = live.ReadController(o.Kind.Kind, content)
		if err != nil {
			return err
		}
		o.findImmutable()
	}
	if o.Kind.Kind == "Job" {
		u.countWorkDone()
		return nil
	}
	return o.settleReplicas(view, content)
}

// content returns the fields of the workload, with its profile applied.
func (o *Object) content() (map[string]any, error) {
	if o.Profile.Object != nil {
		return o.Profile.Object.Object, nil
	}
	obj, err := state.Decoded(state.ObjectOf(o.Input.Document))
	if err != nil {
		return nil, err
	}
	return live.Content(obj)
}

// settleReplicas reads the workload again, if it comes to rest at another count than it writes.
func (o *Object) settleReplicas(view *state.View, content map[string]any) error {
	u := &o.Update
	spec, _ := content["spec"].(map[string]any)
	written, isWritten := replicasIn(spec)
	replicas := written
	switch {
	case isWritten:
	case u.Live != nil && u.Live.Spec.Replicas != nil:
		replicas = int(*u.Live.Spec.Replicas)
	case u.Pods.Active > 0:
		replicas = u.Pods.Active
	}
	if u.Autoscaler != nil {
		u.Replicas = u.Autoscaler.Bound(replicas)
		u.IsRaised = u.Replicas > replicas
		replicas = u.Replicas
	}
	if replicas == written || written < 0 || spec == nil || o.Kind.Kind == "DaemonSet" {
		return nil
	}
	scaled := &unstructured.Unstructured{Object: maps.Clone(content)}
	scaled.SetAPIVersion(o.Input.ID.APIVersion)
	scaled.SetKind(o.Kind.Kind)
	spec = maps.Clone(spec)
	spec["replicas"] = int64(replicas)
	scaled.Object["spec"] = spec
	return o.reread(view, scaled)
}

// replicasIn returns 1 if they are left out.
func replicasIn(spec map[string]any) (int, bool) {
	var scale struct {
		Replicas *int32 `json:"replicas"`
	}
	_ = decode.Value(spec, &scale, nil) // a wrong type has been reported
	return int(*cmp.Or(scale.Replicas, new(int32(1)))), scale.Replicas != nil
}

func (o *Object) reread(view *state.View, obj runtime.Object) error {
	w, err := view.Reader.Read(obj, view.Namespace)
	if err == nil {
		o.Workload, o.Meta = w, &w.Meta
	}
	return err
}

// countWorkDone lowers the pods of a Job by those that have succeeded.
func (u *Update) countWorkDone() {
	if u.New == nil {
		return
	}
	succeeded := u.Pods.Succeeded
	if u.Live != nil {
		succeeded = max(succeeded, u.Live.Status.Succeeded)
	}
	switch completions := u.New.Spec.Completions; {
	case u.Live != nil && u.Live.IsFinished():
		u.mostPods = new(0)
	case completions != nil:
		u.mostPods = new(max(int(*completions)-succeeded, 0))
	case succeeded > 0: // the queue of work is empty, so no pod is added
		u.mostPods = new(u.Pods.Active)
	}
}

// IsFinished reports whether a Job or a Pod has done all its work.
func (u *Update) IsFinished() bool { return u.limit(1) == 0 }

// limit returns how many of some pods are still to run.
func (u *Update) limit(pods int) int { return min(pods, *cmp.Or(u.mostPods, new(math.MaxInt))) }

func (o *Object) findImmutable() {
	u := &o.Update
	changes := func(path, was, is string) {
		if was != is {
			u.Immutable = append(u.Immutable, ImmutableChange{path, fmt.Sprintf("the cluster has %q", was)})
		}
	}
	if u.Live == nil || u.Live.Selector == "" {
		o.findLostPods()
	} else if o.Workload.Selector != nil {
		changes("spec.selector", u.Live.Selector, u.New.Selector)
	}
	if u.Live == nil || u.Live.Template == "" {
		return // an older snapshot has nothing but the selector
	}
	was, is := &u.Live.Spec, &u.New.Spec
	switch o.Kind.Kind {
	case "StatefulSet":
		const byDefault = "OrderedReady"
		changes("spec.serviceName", was.ServiceName, is.ServiceName)
		changes("spec.podManagementPolicy",
			cmp.Or(was.PodManagementPolicy, byDefault), cmp.Or(is.PodManagementPolicy, byDefault))
		if u.Live.Claims != u.New.Claims {
			u.Immutable = append(u.Immutable, ImmutableChange{"spec.volumeClaimTemplates", "the cluster's differ"})
		}
	case "Job":
		const byDefault = "NonIndexed"
		changes("spec.completionMode", cmp.Or(was.CompletionMode, byDefault), cmp.Or(is.CompletionMode, byDefault))
		if was.Completions != nil && is.Completions != nil && is.CompletionMode != "Indexed" {
			changes("spec.completions", fmt.Sprint(*was.Completions), fmt.Sprint(*is.Completions))
		}
		// A queue suspends a Job in order to edit its template.
		isSettled := !was.Suspend && o.Workload.Queue == "" && !o.ProfileUnknown
		if u.Live.Template != u.New.Template && isSettled {
			u.Immutable = append(u.Immutable, ImmutableChange{"spec.template", "the cluster's differs"})
		}
	}
}

// findPodChange refuses a Pod that asks for other resources or nodes than it was created with.
func (o *Object) findPodChange(view *state.View) {
	edit := view.Live.EditOf(o.Sets[0].Written)
	if edit.Path != "" {
		o.Update.Immutable = []ImmutableChange{{edit.Path, "the cluster's pod has another value for " + edit.What}}
		return
	}
	refusesUpdate := func(r admission.Refusal) bool { return r.OnUpdate }
	if edit.Images && slices.ContainsFunc(o.Sets[0].Admission.Refusals, refusesUpdate) {
		o.refused = true
	}
	name, _ := view.Live.Pod(o.Meta.Namespace, o.Meta.Name)
	node, _ := view.Cluster.Node(name)
	for _, pod := range node.Pods {
		if pod.Namespace == o.Meta.Namespace && pod.Name == o.Meta.Name && !o.Sets[0].HasSameDevices(pod) {
			change := ImmutableChange{"spec.containers", "the running pod has other extended resources"}
			o.Update.Immutable = append(o.Update.Immutable, change)
		}
	}
}

// findLostPods tells a new selector by the running pods that it does not select.
func (o *Object) findLostPods() {
	if o.Workload.Selector == nil || o.Kind.Kind == "Job" || o.Kind.Kind == "ReplicationController" {
		return
	}
	selector, err := metav1.LabelSelectorAsSelector(o.Workload.Selector)
	samples := o.Update.Pods.Samples
	isLost := func(pod *corev1.Pod) bool { return err == nil && !selector.Matches(labels.Set(pod.Labels)) }
	if i := slices.IndexFunc(samples, isLost); i >= 0 {
		evidence := "the workload's pod " + samples[i].Name + " does not match it, so the cluster has another"
		o.Update.Immutable = append(o.Update.Immutable, ImmutableChange{"spec.selector", evidence})
	}
}

// HasSameDevices reports whether a running pod holds the extended resources that the set asks for.
func (s *Set) HasSameDevices(pod placement.Pod) bool {
	asked := map[corev1.ResourceName]int64{}
	requests, _ := resources.Requests(&s.Pod.Spec) // the pod is valid
	for _, a := range requests {
		asked[a.Name] = a.Milli
	}
	for name, q := range pod.Requests {
		asked[name] -= podspec.Milli(q)
	}
	for name, difference := range asked {
		if difference != 0 && resources.IsExtended(name) {
			return false
		}
	}
	return true
}
