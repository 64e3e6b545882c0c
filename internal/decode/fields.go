package decode

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// Fields returns the JSON fields of a struct type, those of inlined structs
// included, with pointers removed from their types. It returns nil for any
// other type.
func Fields(t reflect.Type) map[string]reflect.Type {
	t = indirect(t)
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for name, f := range jsonFields(t) {
		fields[name] = indirect(f.Type)
	}
	return fields
}

// HasFieldLike reports whether a struct type has a field of a name, in another case or in the plural.
func HasFieldLike(t reflect.Type, name string) bool {
	for known := range jsonFields(t) {
		if strings.EqualFold(name, known) || strings.EqualFold(name, strings.TrimSuffix(known, "s")) {
			return true
		}
	}
	return false
}

func indirect(t reflect.Type) reflect.Type {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

var fieldsByType sync.Map // the results of jsonFields

// jsonFields maps JSON names to the fields of t, with indexes counted from t.
// A struct's own field hides one of a struct that it embeds.
func jsonFields(t reflect.Type) map[string]*reflect.StructField {
	if fields, ok := fieldsByType.Load(t); ok {
		return fields.(map[string]*reflect.StructField)
	}
	fields := map[string]*reflect.StructField{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for name, inner := range jsonFields(f.Type) {
				if fields[name] == nil {
					fields[name] = &reflect.StructField{Type: inner.Type, Index: slices.Concat(f.Index, inner.Index)}
				}
			}
		case name != "-" && f.IsExported():
			fields[cmp.Or(name, f.Name)] = &f
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// newerFields are those that k8s.io/api v0.37 has and v0.36 lacks. None of
// them affects scheduling under the default feature gates.
var newerFields = map[reflect.Type][]string{
	reflect.TypeFor[batchv1.JobSpec]():                           {"scheduling"},
	reflect.TypeFor[corev1.ClusterTrustBundleProjection]():       {"user"},
	reflect.TypeFor[corev1.ConfigMapVolumeSource]():              {"defaultUser"},
	reflect.TypeFor[corev1.DownwardAPIVolumeFile]():              {"user"},
	reflect.TypeFor[corev1.DownwardAPIVolumeSource]():            {"defaultUser"},
	reflect.TypeFor[corev1.EmptyDirVolumeSource]():               {"mode"},
	reflect.TypeFor[corev1.GRPCAction]():                         {"mode"},
	reflect.TypeFor[corev1.HTTPGetAction]():                      {"protocol"},
	reflect.TypeFor[corev1.KeyToPath]():                          {"user"},
	reflect.TypeFor[corev1.NodeAllocatableResourceClaimStatus](): {"mapping", "overhead"},
	reflect.TypeFor[corev1.NodeSpec]():                           {"podPreemptionPolicy"},
	reflect.TypeFor[corev1.NodeSystemInfo]():                     {"runningInUserNamespace"},
	reflect.TypeFor[corev1.PersistentVolumeClaimStatus]():        {"healthStatus"},
	reflect.TypeFor[corev1.PodCertificateProjection]():           {"user"},
	reflect.TypeFor[corev1.PodSpec]():                            {"evictionResponders"},
	reflect.TypeFor[corev1.PodStatus]():                          {"volumeHealth"},
	reflect.TypeFor[corev1.ProjectedVolumeSource]():              {"defaultUser"},
	reflect.TypeFor[corev1.SecretVolumeSource]():                 {"defaultUser"},
	reflect.TypeFor[corev1.ServiceAccountTokenProjection]():      {"user"},
	reflect.TypeFor[corev1.VolumeMount]():                        {"bindMountOptions"},
	reflect.TypeFor[resourcev1.Device]():                         {"nodeAllocatableResources"},
	reflect.TypeFor[resourcev1.DeviceCounterConsumption]():       {"compatibilityGroups"},
	reflect.TypeFor[resourcev1.DeviceRequestAllocationResult]():  {"skipNodeOperations"},
	reflect.TypeFor[resourcev1.DeviceSubRequest]():               {"derivedAttributes"},
	reflect.TypeFor[resourcev1.ExactDeviceRequest]():             {"derivedAttributes"},
	reflect.TypeFor[resourcev1.ResourceSliceSpec]():              {"partitionTypeAttribute", "skipNodeOperations"},
}
