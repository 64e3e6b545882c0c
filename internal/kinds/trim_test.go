package kinds

import (
	"reflect"
	"testing"

	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTrimKeepsTheGoTypeOfAnotherVersion(t *testing.T) {
	class := &resourcev1beta2.DeviceClass{}
	class.SetGroupVersionKind(resourcev1beta2.SchemeGroupVersion.WithKind("DeviceClass"))
	if got, ok := Trim(class).(*resourcev1beta2.DeviceClass); !ok || got != class {
		t.Errorf("got a %T, want the object as it is", Trim(class))
	}
}

// An informer gives typed objects without their TypeMeta.
func TestTrimKeepsEveryTypedObject(t *testing.T) {
	for _, kind := range All {
		if kind.Type == nil {
			continue
		}
		obj := kind.Type.DeepCopyObject()
		obj.(metav1.Object).SetName("kept")
		got := Trim(obj)
		if reflect.TypeOf(got) != reflect.TypeOf(obj) || got.(metav1.Object).GetName() != "kept" {
			t.Errorf("a %s became %v", kind.Kind, got)
		}
	}
}
