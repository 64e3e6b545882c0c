package prepare

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/validate/internal/live"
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

	mostPods  *int // of a Job that has done some of its work
	view      *state.View
	resembles *sync.Map // answers of [Object.Resembles], which is asked for each pod of a revision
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

// isUpdate reports whether applying the object changes one that the cluster has.
func (o *Object) isUpdate() bool { return o.Exists && !o.IsRecreated() }

// SuspendsJob reports whether applying the object stops the pods of a Job.
func (o *Object) SuspendsJob() bool {
	return o.Exists && o.Kind.Kind == "Job" && o.Workload.Suspended && o.Workload.Queue == ""
}

func (o *Object) findLive(view *state.View) {
	id := o.Input.ID
	o.Update.view = view
	o.Exists = id.Row != nil && !id.Generated && view.Live.Has(o.Key())
	o.MayExist = !o.Exists && !id.Generated && (id.Row == nil || !view.KnowsAll(id.Kind.Kind))
}

// meetLive compares the workload with the cluster's, and gives it the count that it will have.
func (o *Object) meetLive(view *state.View) error {
	u := &o.Update
	u.Autoscaler = view.Autoscaler(o.Key())
	isUpdate := o.isUpdate()
	if isUpdate && o.Input.ID.Row == kinds.Pod {
		if _, finished := view.Live.Pod(o.Meta.Namespace, o.Meta.Name); finished {
			u.mostPods = new(0)
		}
	}
	isUpdate = isUpdate && o.Input.ID.Is(kinds.Controller)
	if o.Kind.Kind == "LeaderWorkerSet" { // its leaders are a StatefulSet of the same name
		leaders := live.Key{Kind: "StatefulSet", Namespace: o.Meta.Namespace, Name: o.Meta.Name}
		u.Pods.Replicas = view.Live.PodsOf(leaders).Replicas
	}
	if !isUpdate && u.Autoscaler == nil && u.Pods.Replicas == 0 {
		return nil
	}
	content, err := o.content()
	if err != nil {
		return err
	}
	if isUpdate {
		u.Live, u.Pods = view.Live.Controller(o.Key()), view.Live.PodsOf(o.Key())
		u.resembles = new(sync.Map)
		u.New, err = live.ReadController(o.Kind.Kind, content)
		if err != nil {
			return err
		}
		u.noteRestart()
		o.findImmutable()
	}
	if o.Kind.Kind == "Job" {
		u.countWorkDone()
		return nil
	}
	return o.settleReplicas(view, content)
}

// noteRestart makes the new template unlike any other if it writes a new time of restart.
// The digests leave that out, as a manifest that does not write it keeps the cluster's.
func (u *Update) noteRestart() {
	written := u.New.Restart
	if written == "" {
		return
	}
	mayHaveIt := func(pod *corev1.Pod) bool {
		program := kinds.ProgramOf(pod)
		return len(program) == 0 || program.Restart() == written
	}
	isNew := len(u.Pods.Samples) > 0 && !slices.ContainsFunc(u.Pods.Samples, mayHaveIt)
	if u.Live != nil && u.Live.Template != "" {
		isNew = u.Live.Restart != written
	}
	if isNew {
		u.New.Template += "+" + written
	}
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
	case u.Live != nil && u.Live.HasAppliedReplicas: // kubectl apply removes the field, and it gets its default
	case u.Live != nil && u.Live.Spec.Replicas != nil:
		replicas = int(*u.Live.Spec.Replicas)
	case u.Pods.Replicas > 0:
		replicas = u.Pods.Replicas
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
