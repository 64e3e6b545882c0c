package kinds

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The kinds of dynamic resource allocation. None keeps a driver's opaque configuration, which may hold anything.
var (
	DeviceClass = class(resourcev1.GroupName, &resourcev1.DeviceClass{},
		"metadata.creationTimestamp", "spec.selectors", "spec.extendedResourceName")
	ResourceSlice = &Kind{
		Group: resourcev1.GroupName, Kind: "ResourceSlice", ClusterScoped: true, Role: Class, Applies: true,
		Type: &resourcev1.ResourceSlice{}, Fields: paths("spec"), fromBeta1: liftBasicDevices,
	}
	// DeviceTaintRule has the same fields in v1, for which k8s.io/api v0.36 has no type.
	DeviceTaintRule = &Kind{
		Group: resourcev1.GroupName, Kind: "DeviceTaintRule", ClusterScoped: true, Applies: true,
		Type: &resourcev1beta2.DeviceTaintRule{}, Fields: paths("spec"),
	}
	ResourceClaimTemplate = &Kind{
		Group: resourcev1.GroupName, Kind: "ResourceClaimTemplate", Applies: true,
		Type:      &resourcev1.ResourceClaimTemplate{},
		Fields:    paths("spec.spec.devices.requests", "spec.spec.devices.constraints"),
		fromBeta1: nestExactRequests("spec", "spec", "devices", "requests"),
	}
	ResourceClaim = &Kind{
		Group: resourcev1.GroupName, Kind: "ResourceClaim", Applies: true, Volatile: true,
		Type: &resourcev1.ResourceClaim{},
		Fields: &Fields{
			Paths: []string{
				"metadata.deletionTimestamp", "metadata.ownerReferences",
				"spec.devices.requests", "spec.devices.constraints",
			},
			Annotations: []string{"resource.kubernetes.io/"},
			Derive:      keepAllocation,
		},
		fromBeta1: nestExactRequests("spec", "devices", "requests"),
	}
)

var claimStatus = only("reservedFor").with(shape{
	"allocation": only("nodeSelector allocationTimestamp").with(shape{"devices": only("results")}),
	"devices":    only("driver pool device shareID").with(shape{"conditions": only("type status")}),
})

func keepAllocation(object map[string]any, kept *unstructured.Unstructured) error {
	if status := object["status"]; status != nil {
		kept.Object["status"] = claimStatus.keep(status)
	}
	return nil
}

// deviceVersion returns the API version of an object that has a Go type of the group resource.k8s.io.
func deviceVersion(obj runtime.Object) (version string, ok bool) {
	t := reflect.TypeOf(obj)
	if t.Kind() != reflect.Pointer {
		return "", false
	}
	folder, version := path.Split(t.Elem().PkgPath())
	return version, folder == "k8s.io/api/resource/"
}

// ofDeviceType returns the row of a typed object of that group, in any version, or nil.
func ofDeviceType(obj runtime.Object) *Kind {
	if _, ok := deviceVersion(obj); !ok {
		return nil
	}
	return Named(resourcev1.SchemeGroupVersion.WithKind(reflect.TypeOf(obj).Elem().Name()).GroupKind())
}

// upgraded returns an object that can be decoded into the kind's Go type, if it is of another
// version of resource.k8s.io. It returns any other as it is.
func (k *Kind) upgraded(obj runtime.Object) (runtime.Object, *field.Error) {
	if k.Group != resourcev1.GroupName || reflect.TypeOf(obj) == reflect.TypeOf(k.Type) {
		return obj, nil
	}
	version, isTyped := deviceVersion(obj)
	if !isTyped {
		version = obj.GetObjectKind().GroupVersionKind().Version
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, field.InternalError(nil, err)
	}
	switch {
	case k.fromBeta1 == nil, version == "v1", version == "v1beta2", version == "": // the last was cut from a typed one
		return &unstructured.Unstructured{Object: content}, nil
	case version != "v1beta1":
		const detail = "must be resource.k8s.io/v1, v1beta2 or v1beta1, as Kubernetes has had no other since 1.34"
		return nil, field.Invalid(field.NewPath("apiVersion"), k.Group+"/"+version, detail)
	}
	out := &unstructured.Unstructured{Object: k.fromBeta1(content)}
	out.SetAPIVersion(resourcev1.SchemeGroupVersion.String())
	return out, nil
}

// WrittenPath turns the path of a field of a claim or a template in v1 into that of the version in which it is written.
func WrittenPath(apiVersion, fieldPath string) string {
	if apiVersion == resourcev1.GroupName+"/v1beta1" {
		return strings.Replace(fieldPath, "].exactly", "]", 1)
	}
	return fieldPath
}

// liftBasicDevices moves the fields of each device out of "basic".
func liftBasicDevices(slice map[string]any) map[string]any {
	return editItems(slice, []string{"spec", "devices"}, func(device map[string]any) {
		if basic, ok := device["basic"].(map[string]any); ok {
			delete(device, "basic")
			maps.Copy(device, basic)
		}
	})
}

// nestExactRequests moves the fields of each request at a path under "exactly".
func nestExactRequests(steps ...string) func(map[string]any) map[string]any {
	moved := strings.Fields("deviceClassName selectors allocationMode count adminAccess tolerations capacity")
	nest := func(request map[string]any) {
		exactly := map[string]any{}
		for _, name := range moved {
			if value := request[name]; value != nil && value != "" {
				exactly[name] = value
			}
			delete(request, name)
		}
		if len(exactly) > 0 {
			request["exactly"] = exactly
		}
	}
	return func(object map[string]any) map[string]any { return editItems(object, steps, nest) }
}

// editItems returns a copy of an object in which each item of the list at a path is edited.
// What has another shape is left for the decoder to refuse.
func editItems(object map[string]any, steps []string, edit func(item map[string]any)) map[string]any {
	object = maps.Clone(object)
	switch value := object[steps[0]].(type) {
	case map[string]any:
		if len(steps) > 1 {
			object[steps[0]] = editItems(value, steps[1:], edit)
		}
	case []any:
		items := slices.Clone(value)
		for i, item := range items {
			if fields, ok := item.(map[string]any); ok {
				fields = maps.Clone(fields)
				edit(fields)
				items[i] = fields
			}
		}
		object[steps[0]] = items
	}
	return object
}
