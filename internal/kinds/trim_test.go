package kinds

import (
	"testing"

	resourcev1beta2 "k8s.io/api/resource/v1beta2"
)

func TestTrimKeepsTheGoTypeOfAnotherVersion(t *testing.T) {
	class := &resourcev1beta2.DeviceClass{}
	class.SetGroupVersionKind(resourcev1beta2.SchemeGroupVersion.WithKind("DeviceClass"))
	if got, ok := Trim(class).(*resourcev1beta2.DeviceClass); !ok || got != class {
		t.Errorf("got a %T, want the object as it is", Trim(class))
	}
}
