package prepare

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// A Queue says how Kueue takes an object.
type Queue struct {
	kueue.Management
	// Meta is the metadata that Kueue reads, and Path is where the object has it.
	Meta *metav1.ObjectMeta
	Path string
	// Priority is set where Kueue has worked it out already.
	Priority *int32
}

// LabelPath returns the path of one of Kueue's labels in the object.
func (q *Queue) LabelPath(key string) string {
	return cmp.Or(q.Path, "metadata") + ".labels[" + key + "]"
}

// findQueue leaves the workload with the queue that Kueue takes it into, which need not be one that it names.
func (o *Object) findQueue(view *state.View) {
	if view.Queues.IsEmpty() || len(o.Workload.PodSets) == 0 {
		return
	}
	w, first := *o.Workload, &o.Workload.PodSets[0]
	o.Queue.Meta = o.Meta
	if o.Kind.Kind == "CronJob" {
		o.Queue.Meta, o.Queue.Path = o.jobMeta(), "spec.jobTemplate.metadata"
		w.Meta.Labels = o.Queue.Meta.Labels
		w.Queue = cmp.Or(w.Meta.Labels[kueue.QueueLabel], first.Template.Labels[kueue.QueueLabel])
	}
	o.Queue.Management = view.Queues.Manages(&w)
	switch {
	case o.Queue.OnPods:
		o.Queue.Meta, o.Queue.Path = &first.Template.ObjectMeta, first.FieldPath("metadata")
	case w.Queue == "" && o.Workload.Queue != "" && o.Queue.Unit == kueue.Unmanaged:
		o.Queue.Ignored = "Kueue reads the labels of a CronJob's Jobs, which come from spec.jobTemplate.metadata"
		o.Queue.Path = ""
	case first.PerNode:
		return
	}
	w.Meta, w.Queue = *o.Meta, o.Queue.Queue
	o.Workload = &w
}

// jobMeta returns the metadata of a CronJob's Jobs.
func (o *Object) jobMeta() *metav1.ObjectMeta {
	var cronJob struct {
		Spec struct {
			JobTemplate metav1.PartialObjectMetadata `json:"jobTemplate"`
		} `json:"spec"`
	}
	obj, _ := state.Decoded(state.ObjectOf(o.Input.Document)) // it has been read as a workload
	if o.Profile.Object != nil {
		obj = o.Profile.Object
	}
	content, _ := live.Content(obj)          // likewise
	_ = decode.Value(content, &cronJob, nil) // likewise
	return &cronJob.Spec.JobTemplate.ObjectMeta
}

// QueuePriority returns the priority of an object in its queue, which is 0 if it is in none.
func (o *Object) QueuePriority(queues *kueue.Queues) (int32, *kueue.Obstacle) {
	if o.Queue.Unit == kueue.Unmanaged {
		return 0, nil
	}
	if o.Queue.Priority != nil {
		return *o.Queue.Priority, nil
	}
	if class := o.Queue.Meta.Labels[kueue.PriorityLabel]; class != "" {
		return queues.Priority(class)
	}
	first := max(slices.IndexFunc(o.Sets, func(s *Set) bool { return s.Written.Spec.PriorityClassName != "" }), 0)
	return *cmp.Or(o.Sets[first].Pod.Spec.Priority, new(int32)), nil
}

// With returns a copy of the object whose sets were changed, and admitted again if their pods were.
// The change may replace a set's Written pod, but not write to it.
func (o *Object) With(view *state.View, change func(*Set)) *Object {
	edited := *o
	edited.Sets = make([]*Set, len(o.Sets))
	for i, s := range o.Sets {
		edited.Sets[i] = new(*s)
		change(edited.Sets[i])
	}
	for i, s := range edited.Sets {
		if s.Written != o.Sets[i].Written || s.Assign != nil {
			s.Pod, s.Query = s.Written, nil
			edited.admit(view, s)
		}
	}
	return &edited
}

// admitAssigned is [Set.Admit] for a pod that a queue hands on first.
func (s *Set) admitAssigned(view *state.View, pod *corev1.Pod) admission.Result {
	assigned := s.Assign(pod)
	if len(assigned.Refusals) > 0 {
		return assigned
	}
	plain := *s
	plain.Assign = nil
	result := plain.Admit(view, assigned.Pod)
	result.Changes = append(assigned.Changes, result.Changes...)
	return result
}
