package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
)

// scenarioLabel marks the objects outside a namespace that belong to a scenario.
const scenarioLabel = "example.com/scenario"

type object interface {
	metav1.Object
	runtime.Object
}

type kind struct {
	schema.GroupVersionKind
	controller bool // left out of a dump that has only nodes, pods and policies
}

// kinds are those that a scenario holds, each before the kinds that it owns.
var kinds = []kind{
	{schema.FromAPIVersionAndKind("autoscaling/v2", "HorizontalPodAutoscaler"), false},
	{schema.FromAPIVersionAndKind("apps/v1", "Deployment"), true},
	{schema.FromAPIVersionAndKind("apps/v1", "StatefulSet"), true},
	{schema.FromAPIVersionAndKind("apps/v1", "DaemonSet"), true},
	{schema.FromAPIVersionAndKind("batch/v1", "CronJob"), true},
	{schema.FromAPIVersionAndKind("batch/v1", "Job"), true},
	{schema.FromAPIVersionAndKind("apps/v1", "ReplicaSet"), true},
	{schema.FromAPIVersionAndKind("v1", "ResourceQuota"), false},
	{schema.FromAPIVersionAndKind("v1", "LimitRange"), false},
	{schema.FromAPIVersionAndKind("v1", "Pod"), false},
	{schema.FromAPIVersionAndKind("resource.k8s.io/v1", "ResourceClaim"), false},
	{schema.FromAPIVersionAndKind("resource.k8s.io/v1", "ResourceClaimTemplate"), false},
	{schema.FromAPIVersionAndKind("resource.k8s.io/v1", "ResourceSlice"), false},
	{schema.FromAPIVersionAndKind("resource.k8s.io/v1", "DeviceClass"), false},
	{schema.FromAPIVersionAndKind("v1", "PersistentVolumeClaim"), false},
	{schema.FromAPIVersionAndKind("v1", "PersistentVolume"), false},
	{schema.FromAPIVersionAndKind("storage.k8s.io/v1", "StorageClass"), false},
	{schema.FromAPIVersionAndKind("scheduling.k8s.io/v1", "PriorityClass"), false},
	{schema.FromAPIVersionAndKind("v1", "Node"), false},
	{schema.FromAPIVersionAndKind("v1", "Namespace"), false},
}

func (k kind) resource() schema.GroupVersionResource {
	plural, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
	return plural
}

func kindOf(obj object) kind {
	names, _, err := scheme.Scheme.ObjectKinds(obj)
	if err != nil {
		panic(err)
	}
	return kind{GroupVersionKind: names[0]}
}

// idOf names an object as a finding does.
func idOf(obj object) string {
	return kindOf(obj).Kind + "/" + cache.MetaObjectToName(obj).String()
}

// A sandbox is one scenario's share of the control plane: a namespace, and the
// nodes and classes that carry its name as a label.
type sandbox struct {
	*controlPlane
	name    string
	written map[string]string // for each kind, the resource version of the last write
}

// list returns the cached objects of a kind, by name. They must not be changed.
func (s *sandbox) list(kind string) []object {
	items, err := s.caches[kind].ByIndex(scenarioLabel, s.name)
	if err != nil {
		panic(err)
	}
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = item.(object)
	}
	slices.SortFunc(objects, func(a, b object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return objects
}

// get returns a cached object, or nil.
func (s *sandbox) get(kind, name string) object {
	for _, obj := range s.list(kind) {
		if obj.GetName() == name {
			return obj
		}
	}
	return nil
}

// dump returns what kubectl get would print of the sandbox.
func (s *sandbox) dump(withControllers bool) (objects []object) {
	for _, k := range kinds {
		if withControllers || !k.controller {
			objects = append(objects, s.list(k.Kind)...)
		}
	}
	return objects
}

func (s *sandbox) resourceOf(obj object) dynamic.ResourceInterface {
	return s.dynamic.Resource(kindOf(obj).resource()).Namespace(obj.GetNamespace())
}

// manifestOf returns an object as a person would write it.
func manifestOf(obj object) *unstructured.Unstructured {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		panic(err)
	}
	if _, isNode := obj.(*corev1.Node); !isNode {
		delete(content, "status")
	}
	manifest := &unstructured.Unstructured{Object: content}
	manifest.SetGroupVersionKind(kindOf(obj).GroupVersionKind)
	return manifest
}

// apply does what kubectl apply does: it creates the object, or patches it with a
// three-way merge. The record of the last manifest never has replicas, as if
// kubectl scale had set them, so a manifest that omits them keeps the count.
func (s *sandbox) apply(ctx context.Context, obj object) error {
	manifest := manifestOf(obj)
	last := manifest.DeepCopy()
	unstructured.RemoveNestedField(last.Object, "spec", "replicas")
	manifest.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(toJSON(last))})

	live := s.get(manifest.GetKind(), obj.GetName())
	if live == nil {
		return s.record(s.resourceOf(obj).Create(ctx, manifest, metav1.CreateOptions{FieldValidation: "Strict"}))
	}
	fields, err := strategicpatch.NewPatchMetaFromStruct(obj)
	if err != nil {
		return err
	}
	original := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	patch, err := strategicpatch.CreateThreeWayMergePatch(original, toJSON(manifest), toJSON(live), fields, true)
	if err != nil || string(patch) == "{}" {
		return err
	}
	return s.record(s.patch(ctx, obj, patch))
}

func (s *sandbox) patch(ctx context.Context, obj object, patch []byte) (*unstructured.Unstructured, error) {
	return s.resourceOf(obj).Patch(ctx, obj.GetName(), types.StrategicMergePatchType, patch, metav1.PatchOptions{})
}

// record notes a write, so that no one takes the caches for current before they have it.
func (s *sandbox) record(stored *unstructured.Unstructured, err error) error {
	if err != nil {
		return err
	}
	if s.written == nil {
		s.written = map[string]string{}
	}
	known, ok := s.written[stored.GetKind()]
	if !ok || older(known, stored.GetResourceVersion()) {
		s.written[stored.GetKind()] = stored.GetResourceVersion()
	}
	return nil
}

func (s *sandbox) seesOwnWrites() bool {
	for kind, version := range s.written {
		if older(s.caches[kind].LastStoreSyncResourceVersion(), version) {
			return false
		}
	}
	return true
}

func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err != nil || order < 0
}

// refused reports whether an error is the API server's answer to a bad object.
func refused(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) }

func (s *sandbox) delete(ctx context.Context, obj object) error {
	err := s.resourceOf(obj).Delete(ctx, obj.GetName(), metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		PropagationPolicy:  new(metav1.DeletePropagationBackground),
		Preconditions:      metav1.NewUIDPreconditions(string(obj.GetUID())),
	})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// clear deletes all but the namespace, which is left empty.
func (s *sandbox) clear(ctx context.Context) error {
	for {
		objects := slices.DeleteFunc(s.dump(true), func(obj object) bool { return kindOf(obj).Kind == "Namespace" })
		if len(objects) == 0 {
			return nil
		}
		// A controller replaces the pods that go before it has seen its own object go.
		owners := slices.DeleteFunc(slices.Clone(objects), func(obj object) bool { return !makesPods(obj) })
		if len(owners) > 0 {
			objects = owners
		}
		for _, obj := range objects {
			if err := s.delete(ctx, obj); err != nil {
				return err
			}
		}
		if err := sleep(ctx, 2*tick); err != nil {
			return err
		}
	}
}

func makesPods(obj object) bool {
	return slices.Contains(kinds, kind{kindOf(obj).GroupVersionKind, true})
}

func toJSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
