package decode_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/hwfit/hwfit/internal/decode"
)

const deployment = `{"apiVersion": "apps/v1", "kind": "Deployment",
"metadata": {"name": "llm", "creationTimestamp": "2026-01-02T03:04:05Z", "labels": {"app": "llm", "empty": null},
  "managedFields": [{"manager": "kubectl", "fieldsV1": {"f:spec":{}}}]},
"spec": {"replicas": 3, "selector": {"matchLabels": {"app": "llm"}},
  "strategy": {"rollingUpdate": {"maxSurge": "50%", "maxUnavailable": 1}},
  "template": {"metadata": {"labels": {"app": "llm"}, "creationTimestamp": null}, "spec": {
    "hostNetwork": true, "affinity": null, "initContainers": [],
    "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists", "tolerationSeconds": 9007199254740993}, null],
    "volumes": [{"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}}],
    "containers": [{"name": "main", "image": "server:1", "args": ["--port", "8000"],
      "env": [{"name": "A", "value": "b"}], "ports": [{"containerPort": 8000}],
      "readinessProbe": {"httpGet": {"path": "/health", "port": 8000}},
      "resources": {"requests": {"cpu": 0.5, "memory": " 16Gi "}, "limits": {"nvidia.com/gpu": 1, "cpu": null}}}]}}}}`

func object(t testing.TB, text string) map[string]any {
	t.Helper()
	obj, err := decode.Object([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestDecodesAsTheAPIServerDoes(t *testing.T) {
	var want, fromValue, fromJSON, exact appsv1.Deployment
	if err := kjson.UnmarshalCaseSensitivePreserveInts([]byte(deployment), &want); err != nil {
		t.Fatal(err)
	}
	if unknown, errs := decode.Strict(object(t, deployment), &fromValue, nil); unknown != nil || errs != nil {
		t.Fatal(unknown, errs)
	}
	if err := decode.JSON([]byte(deployment), &fromJSON); err != nil {
		t.Fatal(err)
	}
	if !decode.Exact([]byte(deployment), &exact) {
		t.Fatal("Exact refused a sound document")
	}
	for name, got := range map[string]appsv1.Deployment{"Strict": fromValue, "JSON": fromJSON, "Exact": exact} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(deployment))
	f.Add([]byte(`{"spec": {"template": {"spec": {"overhead": {"cpu": "1e-1000000000"}}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		obj, err := decode.Object(data)
		var want, got appsv1.Deployment
		unknown, errs := decode.Strict(obj, &got, nil)
		if err != nil || !decode.Exact(data, &want) {
			return
		}
		if unknown != nil || errs != nil {
			t.Fatalf("Exact accepted what Strict did not: %v %v", unknown, errs)
		}
		// A number with many digits is rounded in unstructured form, so quantities may differ.
		if diff := cmp.Diff(want.Spec, got.Spec, cmpopts.IgnoreTypes(resource.Quantity{})); diff != "" {
			t.Errorf("(-Exact +Strict):\n%s", diff)
		}
	})
}

func TestErrorsNameTheField(t *testing.T) {
	for _, test := range []struct{ spec, want string }{
		{
			`{"nodeSelector": {"a.io/b": true}}`,
			`spec.nodeSelector[a.io/b]: Invalid value: true: must be a string, not a boolean`,
		},
		{`{"nodeName": 7}`, `spec.nodeName: Invalid value: 7: must be a string, not a number`},
		{`{"tolerations": {"key": "a"}}`, `spec.tolerations: Invalid value: must be a list, not an object`},
		{`{"affinity": []}`, `spec.affinity: Invalid value: must be an object, not a list`},
		{`{"hostNetwork": "true"}`, `spec.hostNetwork: Invalid value: "true": must be true or false, not a string`},
		{`{"priority": "1"}`, `spec.priority: Invalid value: "1": must be an integer, not a string`},
		{`{"priority": 1.5}`, `spec.priority: Invalid value: 1.5: must be a whole number of at most 2147483647`},
		{
			`{"priority": 2147483648}`,
			`spec.priority: Invalid value: 2147483648: must be a whole number of at most 2147483647`,
		},
		{
			`{"overhead": {"cpu": "16GB"}}`,
			`spec.overhead[cpu]: Invalid value: "16GB": must be a quantity, such as 2, 500m or 16Gi`,
		},
		{`{"overhead": {"cpu": [1]}}`, `spec.overhead[cpu]: Invalid value: must be a quantity, not a list`},
		{
			`{"volumes": [{}, {"emptyDir": {"sizeLimit": "1e-1000000000"}}]}`,
			`spec.volumes[1].emptyDir.sizeLimit: Invalid value: "1e-1000000000": ` +
				`a quantity's exponent must be between -64 and 64`,
		},
		{
			`{"priority": true, "nodeName": 1}`,
			`[spec.nodeName: Invalid value: 1: must be a string, not a number, ` +
				`spec.priority: Invalid value: true: must be an integer, not a boolean]`,
		},
	} {
		t.Run(test.spec, func(t *testing.T) {
			errs := decode.Value(object(t, test.spec), new(corev1.PodSpec), field.NewPath("spec"))
			if got := errs.ToAggregate(); got == nil || got.Error() != test.want {
				t.Errorf("Value: got %v, want %s", got, test.want)
			}
			data := []byte(`{"spec": ` + test.spec + `}`)
			if got := decode.JSON(data, new(corev1.Pod)); got == nil || got.Error() != test.want {
				t.Errorf("JSON: got %v, want %s", got, test.want)
			}
			if decode.Exact(data, new(corev1.Pod)) {
				t.Error("Exact accepted it")
			}
		})
	}
}

func TestEveryFormOfInteger(t *testing.T) {
	for _, n := range []any{2, int32(2), int64(2), 2.0, json.Number("2")} {
		var got appsv1.DeploymentSpec
		if errs := decode.Value(map[string]any{"replicas": n}, &got, nil); errs != nil || *got.Replicas != 2 {
			t.Errorf("%T: %v", n, errs)
		}
	}
}

func TestUnknownFields(t *testing.T) {
	pod := `{"spec": {"NodeName": "a", "evictionResponders": [],
		"containers": [{"name": "a", "tolerations": null, "volumeMounts": [{"bindMountOptions": []}]}]}}`
	unknown, errs := decode.Strict(object(t, pod), new(corev1.Pod), nil)
	var got []string
	for _, u := range unknown {
		got = append(got, u.Path.String()+" "+u.Name+" "+u.In.Name())
	}
	want := []string{"spec.NodeName NodeName PodSpec", "spec.containers[0].tolerations tolerations Container"}
	if errs != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, errs, want)
	}
	if err := decode.JSON([]byte(pod), new(corev1.Pod)); err != nil {
		t.Errorf("JSON: %v", err)
	}
	if decode.Exact([]byte(pod), new(corev1.Pod)) {
		t.Error("Exact accepted unknown fields")
	}
}

func TestObjectRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": 1, "a": 2}`:                   "duplicate",
		`[]`:                                 "not a JSON object",
		`null`:                               "not a JSON object",
		`{"a": 1e999}`:                       "out of range",
		`{"a": [1,`:                          "unexpected EOF",
		`{} {}`:                              "after top-level value",
		``:                                   "EOF",
		`{"a":` + strings.Repeat("[", 20000): "depth",
	} {
		if _, err := decode.Object([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %.200v, want %q", text, err, want)
		}
	}
}

func TestBadDestination(t *testing.T) {
	for _, into := range []any{nil, corev1.Pod{}, (*corev1.Pod)(nil)} {
		if decode.Value(map[string]any{}, into, nil) == nil || decode.JSON([]byte(`{}`), into) == nil {
			t.Errorf("no error for %T", into)
		}
	}
}

func TestFields(t *testing.T) {
	got := decode.Fields(reflect.TypeFor[*corev1.Pod]())
	want := []string{"apiVersion", "kind", "metadata", "spec", "status"}
	if names := slices.Sorted(maps.Keys(got)); !slices.Equal(names, want) {
		t.Errorf("got %q", names)
	}
}

func BenchmarkDeployment(b *testing.B) {
	data, obj := []byte(deployment), object(b, deployment)
	for _, way := range []struct {
		name   string
		decode func() bool
	}{
		{"Value", func() bool { return decode.Value(obj, new(appsv1.Deployment), nil) == nil }},
		{"apimachinery", func() bool {
			return runtime.DefaultUnstructuredConverter.FromUnstructured(obj, new(appsv1.Deployment)) == nil
		}},
		{"Exact", func() bool { return decode.Exact(data, new(appsv1.Deployment)) }},
		{"Object", func() bool { _, err := decode.Object(data); return err == nil }},
		{"sigs.k8s.io-json", func() bool {
			return kjson.UnmarshalCaseSensitivePreserveInts(data, new(appsv1.Deployment)) == nil
		}},
	} {
		b.Run(way.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if !way.decode() {
					b.Fatal("refused")
				}
			}
		})
	}
}
