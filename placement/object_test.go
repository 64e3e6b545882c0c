package placement_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

func fromYAML(text string) *unstructured.Unstructured {
	u := new(unstructured.Unstructured)
	check(yaml.Unmarshal([]byte(text), &u.Object))
	return u
}

func asUnstructured(obj runtime.Object) *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(obj))}
	u.SetGroupVersionKind(kinds.Of(obj).GroupKind().WithVersion("v1"))
	return u
}

func TestUnstructuredGivesTheAnswersOfTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects, list := placementtest.Cluster(t), new(unstructured.UnstructuredList)
		for i, obj := range objects {
			list.Items = append(list.Items, *asUnstructured(obj))
			// Like the API server's JSON, the conversion drops what is empty, so the typed side goes through it too.
			reflect.ValueOf(obj).Elem().SetZero()
			check(runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[i].Object, obj))
		}
		before := list.DeepCopy()
		queries := []*placement.Query{compile(placementtest.Pod(t)), compile(placementtest.Pod(t))}
		typed, c, trimmed := newCluster(objects...), newCluster(), newCluster()
		for i := range list.Items {
			check(c.Set(&list.Items[i]))
			check(trimmed.Set(placement.Trim(&list.Items[i])))
		}
		equal(t, "answers", ask(c, queries), ask(typed, queries))
		equal(t, "answers after Trim", ask(trimmed, queries), ask(typed, queries))

		for i := 0; i < len(objects); i += 2 {
			check(typed.Delete(objects[i]))
			check(c.Delete(&list.Items[i]))
		}
		equal(t, "answers after Delete", ask(c, queries), ask(typed, queries))
		equal(t, "the argument", list, before)
	})
}

func TestUnstructuredListIsReadPastABadItem(t *testing.T) {
	c := new(placement.Cluster)
	err := c.Set(fromYAML(`{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Node, metadata: {name: a, labels: 7}},
  {apiVersion: v1, kind: Node, metadata: {name: b}, spec: {fromANewerRelease: true}}]}`))
	if err == nil || !strings.Contains(err.Error(), `Node "a": metadata.labels`) {
		t.Errorf("got %v, want an error at the labels of a", err)
	}
	equal(t, "nodes", c.Nodes().Names(), []string{"b"})
}

func TestUnstructuredKindsWithNoBearing(t *testing.T) {
	for _, text := range []string{
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}`,
		`{apiVersion: example.com/v1, kind: Node, metadata: {name: a}}`,
		`{apiVersion: example.com/v1, kind: Basket, metadata: {name: a}, items: [apple]}`,
		`{apiVersion: hwfit.io/v1alpha1, kind: HardwareProfile, metadata: {name: a}}`,
		`{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: malformed}`,
	} {
		c, u := new(placement.Cluster), fromYAML(text)
		for _, err := range []error{c.Set(u), c.Delete(u)} {
			if !errors.Is(err, placement.ErrUnsupported) {
				t.Errorf("%s: got %v, want ErrUnsupported", text, err)
			}
		}
		equal(t, "trimmed", placement.Trim(u), runtime.Object(fromYAML(text)))
	}
}

func TestMalformedUnstructuredCanBeDeleted(t *testing.T) {
	c := newCluster(gpuNode("a", 8))
	u := fromYAML(`{apiVersion: v1, kind: Node, metadata: {name: a}, spec: malformed}`)
	check(c.Delete(placement.Trim(u)))
	equal(t, "nodes", c.Nodes().Len(), 0)
}

func TestTrimKeepsTheGoType(t *testing.T) {
	pod := gpuPod("p", 1, on("a"), "subdomain: unread")
	for _, obj := range []runtime.Object{
		pod,
		asUnstructured(pod),
	} {
		trimmed := placement.Trim(obj)
		if reflect.TypeOf(trimmed) != reflect.TypeOf(obj) {
			t.Errorf("Trim made a %T of a %T", trimmed, obj)
		}
		hasUnread := func(obj runtime.Object) bool {
			return strings.Contains(string(must(yaml.Marshal(obj))), "unread")
		}
		equal(t, fmt.Sprintf("unread fields in a %T and after Trim", obj),
			[]bool{hasUnread(obj), hasUnread(trimmed)}, []bool{true, false})
		equal(t, "pods", newCluster(trimmed).PodCount(), 1)
	}
}
