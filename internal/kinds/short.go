package kinds

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/decode"
)

// A controller that lacks pods may have none to show what they are like. So its
// template is kept, as that of a runtime is, to tell why they are not created.

// counts are the fields by which a built-in controller tells how many pods it wants and has.
type counts struct {
	Metadata struct {
		DeletionTimestamp string `json:"deletionTimestamp"`
		Labels            struct {
			Queue string `json:"kueue.x-k8s.io/queue-name"`
		} `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Replicas    *int `json:"replicas"`
		Parallelism *int `json:"parallelism"`
		Completions *int `json:"completions"`
		Suspend     bool `json:"suspend"`
	} `json:"spec"`
	Status struct {
		Replicas   int            `json:"replicas"`
		Active     int            `json:"active"`
		Succeeded  int            `json:"succeeded"`
		Conditions []jobCondition `json:"conditions"`
		Desired    int            `json:"desiredNumberScheduled"`
		Scheduled  int            `json:"currentNumberScheduled"`
	} `json:"status"`
}

type jobCondition struct {
	Type   batchv1.JobConditionType `json:"type"`
	Status corev1.ConditionStatus   `json:"status"`
}

// IsShort reports whether a built-in controller has a template, and by its status fewer pods than it wants.
func IsShort(kind string, object map[string]any) bool {
	var c counts
	errs := decode.Value(countsShape.keep(object), &c, nil)
	containers, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "template", "spec", "containers")
	switch {
	case len(errs) > 0 || containers == nil || c.Metadata.DeletionTimestamp != "":
		return false
	case kind == "DaemonSet":
		return c.Status.Scheduled < c.Status.Desired
	case kind == "Job":
		return c.Status.Active < c.wantedByJob()
	}
	return c.Status.Replicas < *cmp.Or(c.Spec.Replicas, new(1))
}

func (c *counts) wantedByJob() int {
	isEnding := func(c jobCondition) bool { return c.Status == corev1.ConditionTrue && c.Type != batchv1.JobSuspended }
	isPaused := c.Spec.Suspend && c.Metadata.Labels.Queue == ""
	parallelism := *cmp.Or(c.Spec.Parallelism, new(1))
	switch {
	case isPaused || slices.ContainsFunc(c.Status.Conditions, isEnding):
		return 0
	case c.Spec.Completions != nil:
		return min(parallelism, *c.Spec.Completions-c.Status.Succeeded)
	case c.Status.Succeeded > 0: // the queue of work is empty
		return 0
	}
	return parallelism
}

var (
	countsShape = shape{
		"metadata": only("deletionTimestamp labels"),
		"spec":     only("replicas parallelism completions suspend"),
		"status":   only("replicas active succeeded conditions desiredNumberScheduled currentNumberScheduled"),
	}
	shortController = shape{
		"spec": only("parallelism manualSelector paused ordinals").with(shape{
			"template":             podTemplate,
			"volumeClaimTemplates": only("spec").with(shape{"metadata": only("name")}),
		}),
		"status": only("replicas active"),
	}
)

// keepIfShort has derive also keep the template of a controller that is short. A DaemonSet
// is so only if its status is kept, as a stable snapshot must not change with that.
func keepIfShort(kind string, derive derivation) derivation {
	return func(object map[string]any, kept *unstructured.Unstructured) error {
		err := derive(object, kept)
		isStable := kind == "DaemonSet" && kept.Object["status"] == nil
		isManifest := object["status"] == nil
		if err != nil || isStable || isManifest || !IsShort(kind, object) {
			return err
		}
		for part, fields := range shortController {
			values, _ := fields.keep(object[part]).(map[string]any)
			for name, value := range values {
				put(kept.Object, []string{part, name}, value)
			}
		}
		return nil
	}
}

type derivation = func(object map[string]any, kept *unstructured.Unstructured) error
