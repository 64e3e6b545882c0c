package decode_test

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

func TestSubsetReadsAndChecksOnlyItsFields(t *testing.T) {
	type model struct {
		corev1.Container
		Runtime string             `json:"runtime"`
		Others  []corev1.Container `json:"others"`
	}
	value, err := decode.Object([]byte(`{"name":"a","image":"b","env":7,"runtime":"c","others":[{"name":"d","image":"e"},{"name":8}]}`))
	if err != nil {
		t.Fatal(err)
	}
	d := decode.Decoder{Subset: &decode.Subset{Fields: map[reflect.Type][]string{reflect.TypeFor[corev1.Container](): {"name"}}}}
	var got model
	if _, errs := d.Decode(value, &got, func() *field.Path { return nil }); len(errs) != 1 || errs[0].Field != "others[1].name" {
		t.Errorf("got %v, want one error, at others[1].name", errs)
	}
	if diff := cmp.Diff(model{corev1.Container{Name: "a"}, "c", []corev1.Container{{Name: "d"}, {}}}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if errs := decode.Value(value, &got, nil); len(errs) != 2 || got.Image != "b" {
		t.Errorf("without the subset: got image %q and %v", got.Image, errs)
	}
}
