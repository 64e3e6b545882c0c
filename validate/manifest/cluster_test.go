package manifest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hwfit/hwfit/internal/kinds"
)

// fill sets every field below v, so that a new field of Kubernetes' is covered too.
func fill(v reflect.Value) {
	switch p := v.Addr().Interface().(type) {
	case *resource.Quantity:
		*p = resource.MustParse("3")
		return
	case *metav1.Time:
		*p = metav1.Unix(1e9, 0)
		return
	case *corev1.PodConditionType:
		*p = corev1.PodResizePending
		return
	case *metav1.FieldsV1, *intstr.IntOrString:
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Struct:
		for _, f := range v.Fields() {
			fill(f)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(1)
	}
}

func TestLeanPodHasWhatTrimKeeps(t *testing.T) {
	full := new(corev1.Pod)
	fill(reflect.ValueOf(full).Elem())
	full.TypeMeta, full.UID, full.ResourceVersion = podType, "", "" // these two only matter to an informer
	claim := corev1.VolumeSource{PersistentVolumeClaim: full.Spec.Volumes[0].PersistentVolumeClaim}
	full.Spec.Volumes = append(full.Spec.Volumes, corev1.Volume{VolumeSource: claim})
	full.Spec.Volumes[0].PersistentVolumeClaim = nil // a volume has one source
	data, err := json.Marshal(full)
	if err != nil {
		t.Fatal(err)
	}
	got := slices.Collect(ReadCluster(text(string(data))))[0]
	if diff := cmp.Diff(kinds.Trim(full), got.Object, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("error %v; pod (-trim +lean):\n%s", got.Err, diff)
	}
}

func TestReadCluster(t *testing.T) {
	const node = "apiVersion: v1\nkind: Node\nmetadata:\n  name: gpu\n"
	for _, c := range []readCase{
		{"pods default to 110", node + "status: {allocatable: {cpu: 8}}", []string{"gpu on : 8 cpu, 110 pods"}},
		{"a written 0 stays", node + "status: {allocatable: {pods: 0}}", []string{"gpu on : 0 cpu, 0 pods"}},
		{"capacity alone", node + "status: {capacity: {cpu: 8, pods: 20}}", []string{"gpu on : 8 cpu, 20 pods"}},
		{
			"pool",
			node + "  annotations: {hwfit.io/count: '2'}",
			[]string{"gpu-1 on gpu-1: 0 cpu, 110 pods", "gpu-2 on gpu-2: 0 cpu, 110 pods"},
		},
		{"count without quotes", node + "  annotations: {hwfit.io/count: 1}", []string{"gpu-1 on gpu-1"}},
		{
			"pool at its present size",
			node + "  annotations: {hwfit.io/count: 0}",
			[]string{"5 error: metadata.annotations[hwfit.io/count]: Invalid value: \"0\": must be the most nodes"},
		},
		{
			"field of a later Kubernetes",
			node + "status: {sockets: 2, allocatable: {cpu: 8}}",
			[]string{"gpu on : 8 cpu"},
		},
		{
			"misspelt field",
			node + "spec:\n  taint: []",
			[]string{"6 error: spec.taint: Forbidden: a Node has no such field; did you mean spec.taints?"},
		},
		{
			"misplaced field",
			node + "spec:\n  allocatable: {}",
			[]string{
				"6 error: spec.allocatable: Forbidden: a Node has no such field; did you mean status.allocatable?",
			},
		},
		{
			"resource not indented",
			node + "status:\n  allocatable:\n  amd.com/gpu: 8",
			[]string{"7 error: status.amd.com/gpu: Forbidden: a Node has no such field; check its indentation"},
		},
		{
			"count as a field",
			node + "count: 8",
			[]string{"5 error: count: Forbidden: a Node has no such field; the size of a pool"},
		},
		{
			"label without quotes",
			node + "  labels:\n    gpu: true",
			[]string{"6 error: metadata.labels[gpu]: Invalid value: true: must be a string"},
		},
		{
			"bad quantity",
			node + "status:\n  allocatable:\n    memory: 12GB",
			[]string{`7 error: status.allocatable[memory]: Invalid value: "12GB"`},
		},
		{"no name", "apiVersion: v1\nkind: Node\n", []string{"1 error: metadata.name: Required value"}},
		{
			"duplicate key in a pod",
			`{"apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "a",` + "\n" + `"nodeName": "b"}}`,
			[]string{`2 error: the key "nodeName" is written twice`},
		},
		{
			"wrong type in a pod",
			`{"apiVersion": "v1", "kind": "Pod",` + "\n" + `"spec": {"nodeName": 1}}`,
			[]string{"2 error: spec.nodeName: Invalid value: 1"},
		},
		{
			"kind in lower case",
			"apiVersion: v1\nkind: node",
			[]string{`2 error: kind: Unsupported value: "node": supported values: "Node"`},
		},
		{
			"profile in lower case",
			"apiVersion: hwfit.io/v1alpha1\nkind: hardwareProfile",
			[]string{"2 error: kind: Unsupported value"},
		},
		{"wrong version", "apiVersion: core/v1\nkind: Node", []string{"1 error: apiVersion: Unsupported value"}},
		{"other kinds", "apiVersion: longhorn.io/v1\nkind: Node\nmetadata: {name: a}", []string{"1 Node/a"}},
	} {
		var got []string
		for d := range ReadCluster(text(c.text)) {
			if n, ok := d.Object.(*corev1.Node); ok {
				host, has := n.Labels[corev1.LabelHostname], n.Status.Allocatable
				got = append(got, fmt.Sprintf("%s on %s: %s cpu, %s pods", n.Name, host, has.Cpu(), has.Pods()))
			} else {
				got = append(got, describe(d))
			}
		}
		if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s (-want +got):\n%s", c.name, cmp.Diff(c.want, got))
		}
	}
}

func TestDocumentsOfALongListKeepTheirText(t *testing.T) {
	var items []string
	for i := range 4000 {
		object := jsonPod(fmt.Sprint("p", i))
		if i%1500 == 700 {
			object = strings.Replace(object, "Pod", "Namespace", 1)
		}
		items = append(items, object+strings.Repeat(" ", 2000))
	}
	list := `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",") + "]}"
	documents := slices.Collect(ReadCluster(text(list)))
	if len(documents) != len(items) {
		t.Fatalf("%d documents, want %d", len(documents), len(items))
	}
	for i, d := range documents {
		pod, ok := d.Object.(*corev1.Pod)
		if ok && pod.Name != fmt.Sprint("p", i) || !ok && string(d.JSON) != strings.TrimSpace(items[i]) {
			t.Fatalf("document %d is %v%s", i, d.Object, d.JSON)
		}
	}
}
