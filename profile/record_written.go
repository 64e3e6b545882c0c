package profile

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

// A user may come to write the very value that we once injected. The object
// then looks as it did, so this file looks for signs of who wrote what.

// manifests returns the files that were applied to o, as far as it tells:
// kubectl's copy of the last one, and the fields of each server-side apply. It
// leaves out any that had a record, since we rendered that one.
func (o *object) manifests() (found []map[string]any) {
	add := func(manifest map[string]any) {
		if _, rendered := annotationsAt.Child(RecordAnnotation).Get(manifest); manifest != nil && !rendered {
			found = append(found, manifest)
		}
	}
	if text, _ := o.annotations()[corev1.LastAppliedConfigAnnotation].(string); text != "" {
		manifest, _ := decode.Object([]byte(text)) // one that cannot be read tells nothing
		add(manifest)
	}
	for _, manager := range valueAt[[]any](o.Object, workload.At("metadata", "managedFields")) {
		entry, _ := manager.(map[string]any)
		if entry["operation"] == string(metav1.ManagedFieldsOperationApply) {
			manifest, _ := skeleton(entry["fieldsV1"]).(map[string]any)
			add(manifest)
		}
	}
	return found
}

// skeleton turns a set of managed fields into an object that has those fields,
// and the keys of its lists' items.
func skeleton(value any) any {
	fields, _ := value.(map[string]any)
	object := map[string]any{}
	var items []any
	for name, inner := range fields {
		if field, ok := strings.CutPrefix(name, "f:"); ok {
			object[field] = skeleton(inner)
		} else if keys, ok := strings.CutPrefix(name, "k:"); ok {
			item, isObject := skeleton(inner).(map[string]any)
			if identity, err := decode.Object([]byte(keys)); isObject && err == nil {
				maps.Copy(item, identity)
				items = append(items, item)
			}
		}
	}
	if items != nil {
		return items
	}
	return object
}

// without returns e without the values that a manifest has too.
func (e podEdits) without(manifest map[string]any, pod site, r *rules) podEdits {
	e.Requests = e.Requests.without(manifest, pod.Resources.Child(requests))
	e.Limits = e.Limits.without(manifest, pod.Resources.Child(limits))
	e.NodeSelector = e.NodeSelector.without(manifest, pod.Spec.Child("nodeSelector"))
	e.Tolerations = e.Tolerations.without(manifest, pod.Spec.Child("tolerations"), r.Tolerations, sameToleration)
	e.Preferred = e.Preferred.without(manifest, preferredAt(pod.Spec), r.Preferred, samePreference)
	e.PodClaim = e.PodClaim.unlessNamed(manifest, pod.Spec.Child(podClaims))
	e.ContainerClaim = e.ContainerClaim.unlessNamed(manifest, pod.Resources.Child(containerClaims))
	return e
}

func (e *mapEdit) without(manifest map[string]any, at workload.Location) *mapEdit {
	if e == nil {
		return nil
	}
	written := valueAt[map[string]any](manifest, at)
	rest := *e
	rest.Set = e.Set.without(func(key, _ string) bool { return written[key] != nil })
	return &rest
}

func (e *listEdit[T]) without(
	manifest map[string]any, at workload.Location, ours []T, same func(a, b T) bool,
) *listEdit[T] {
	if e == nil {
		return nil
	}
	_, written, _ := typedList[T](manifest, at)
	rest := *e
	rest.Added = slices.DeleteFunc(slices.Clone(e.Added), func(i int) bool {
		return slices.ContainsFunc(written, func(item T) bool { return same(item, ours[i]) })
	})
	return &rest
}

// rewrote reports whether o has neither a record nor all the resources that e
// filled in. Those that it has then come from a manifest, as by kubectl replace.
func (o *object) rewrote(e *podEdits, resources workload.Location) bool {
	incomplete := func(edit *mapEdit, side string) bool {
		rest := edit.without(o.Object, resources.Child(side))
		return rest != nil && len(rest.Set) > 0
	}
	return o.record == "" && (incomplete(e.Requests, requests) || incomplete(e.Limits, limits))
}
