package state

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/workload"
)

func TestKnowsAll(t *testing.T) {
	inJSON := func(text string) runtime.Object { return &runtime.Unknown{Raw: []byte(text)} }
	for kind, obj := range map[string]runtime.Object{
		"RuntimeClass": &nodev1.RuntimeClassList{},
		"Service":      &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "a"}},
		"Pod":          &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}},
		"StorageClass": inJSON(`{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClassList", "items": []}`),
		"PriorityClass": inJSON(`{"apiVersion": "hwfit.io/v1", "kind": "Snapshot",
			"spec": {"supplied": ["PriorityClass"]}}`),
	} {
		store, err := NewStore(profile.Options{Workloads: new(workload.Reader)}, "")
		if err != nil {
			t.Fatal(err)
		}
		before := store.View()
		if err := store.Set(obj, Origin{}); err != nil {
			t.Fatal(err)
		}
		after := store.View()
		if before.KnowsAll(kind) || !after.KnowsAll(kind) || after.KnowsAll("Namespace") || after.HasAny(kind) {
			t.Errorf("%s: before %+v, after %+v", kind, before.supplied, after.supplied)
		}
	}
}
