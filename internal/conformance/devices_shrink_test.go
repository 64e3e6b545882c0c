package conformance

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/resource"
	_ "k8s.io/kubernetes/pkg/apis/resource/install" // for the defaults and conversions
	"k8s.io/kubernetes/pkg/apis/resource/validation"
)

func TestDrawnDevicesAreValid(t *testing.T) {
	for seed := range 40 {
		for _, obj := range drawDeviceTrial(seed).Objects {
			if errs := validateDeviceObject(obj); len(errs) > 0 {
				t.Fatalf("seed %d: %v\n%s", seed, errs, asJSON(obj))
			}
		}
	}
}

func validateDeviceObject(obj runtime.Object) field.ErrorList {
	if reflect.TypeOf(obj).Elem().PkgPath() != reflect.TypeFor[resourcev1.Device]().PkgPath() {
		return nil
	}
	obj = obj.DeepCopyObject()
	legacyscheme.Scheme.Default(obj)
	internal, err := legacyscheme.Scheme.ConvertToVersion(obj, resource.SchemeGroupVersion)
	must(err)
	switch obj := internal.(type) {
	case *resource.ResourceSlice:
		return validation.ValidateResourceSlice(obj)
	case *resource.DeviceClass:
		return validation.ValidateDeviceClass(obj)
	case *resource.DeviceTaintRule:
		return validation.ValidateDeviceTaintRule(obj)
	case *resource.ResourceClaim:
		return validation.ValidateResourceClaim(obj)
	}
	return validation.ValidateResourceClaimTemplate(internal.(*resource.ResourceClaimTemplate))
}

// shrink takes from a trial every part without which it is still valid and still differs.
func shrink(tr deviceTrial, differs func(deviceTrial) bool) deviceTrial {
	for before := ""; before != tr.String(); {
		before = tr.String()
		stillDiffers := func() bool { return differs(tr) }
		for _, list := range []any{&tr.Steps, &tr.Earlier, &tr.Objects} {
			dropItems(reflect.ValueOf(list).Elem(), stillDiffers)
		}
		for _, obj := range slices.Concat(tr.Earlier, tr.Objects) {
			keep := func() bool { return len(validateDeviceObject(obj)) == 0 && differs(tr) }
			dropParts(reflect.ValueOf(obj).Elem().FieldByName("Spec"), keep)
		}
		for _, s := range tr.Steps {
			for _, list := range []any{&s.Pod.Spec.ResourceClaims, &s.Pod.Spec.InitContainers} {
				dropItems(reflect.ValueOf(list).Elem(), stillDiffers)
			}
		}
	}
	return tr
}

// try changes a value, and changes it back unless that is to be kept.
func try(v, to reflect.Value, keep func() bool) {
	old := reflect.ValueOf(v.Interface())
	v.Set(to)
	if !keep() {
		v.Set(old)
	}
}

func dropItems(list reflect.Value, keep func() bool) {
	for i := list.Len() - 1; i >= 0; i-- {
		try(list, reflect.AppendSlice(list.Slice3(0, i, i), list.Slice(i+1, list.Len())), keep)
	}
}

func dropParts(v reflect.Value, keep func() bool) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		try(v, reflect.Zero(v.Type()), keep)
		dropParts(v.Elem(), keep)
	case reflect.Struct:
		for i := range v.NumField() {
			dropParts(v.Field(i), keep)
		}
	case reflect.Slice:
		dropItems(v, keep)
		for i := range v.Len() {
			dropParts(v.Index(i), keep)
		}
	case reflect.Map:
		for _, key := range v.MapKeys() {
			value := v.MapIndex(key)
			v.SetMapIndex(key, reflect.Value{})
			if !keep() {
				v.SetMapIndex(key, value)
			}
		}
	}
}

func (tr deviceTrial) String() string {
	var text strings.Builder
	for _, obj := range tr.Earlier {
		fmt.Fprintf(&text, "earlier %s %s\n", keyOf(obj)[0], asJSON(obj))
	}
	for _, obj := range tr.Objects {
		fmt.Fprintf(&text, "%s %s\n", keyOf(obj)[0], asJSON(obj))
	}
	for _, s := range tr.Steps {
		fmt.Fprintf(&text, "step %s\n", asJSON(s))
	}
	return text.String()
}
