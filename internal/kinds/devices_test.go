package kinds

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta1 "k8s.io/api/resource/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func deviceObject(t *testing.T, version, kind, rest string) *unstructured.Unstructured {
	t.Helper()
	u := new(unstructured.Unstructured)
	text := "{apiVersion: resource.k8s.io/" + version + ", kind: " + kind + ", metadata: {name: x}, " + rest + "}"
	if err := yaml.Unmarshal([]byte(text), u); err != nil {
		t.Fatal(err)
	}
	return u
}

func mustType(t *testing.T, obj runtime.Object) runtime.Object {
	t.Helper()
	typed, unknown, errs := Of(obj).Typed(obj)
	if len(unknown)+len(errs) > 0 {
		t.Fatalf("unknown fields %v, errors %v", unknown, errs)
	}
	return typed
}

func TestBetaDevicesReadAsV1(t *testing.T) {
	const alternatives = "{name: b, firstAvailable: [{name: c, deviceClassName: nic}]}"
	const beta = "devices: {requests: [{name: a, deviceClassName: gpu, count: 2}, " + alternatives + "]}"
	const v1 = "devices: {requests: [{name: a, exactly: {deviceClassName: gpu, count: 2}}, " + alternatives + "]}"
	for kind, specs := range map[string][2]string{
		"ResourceClaim":         {beta, v1},
		"ResourceClaimTemplate": {"spec: {" + beta + "}", "spec: {" + v1 + "}"},
		"ResourceSlice": {
			"nodeName: a, devices: [{name: d, basic: {capacity: {memory: {value: 1Gi}}}}]",
			"nodeName: a, devices: [{name: d, capacity: {memory: {value: 1Gi}}}]",
		},
	} {
		written := deviceObject(t, "v1beta1", kind, "spec: {"+specs[0]+"}")
		before := written.DeepCopy()
		want := mustType(t, deviceObject(t, "v1", kind, "spec: {"+specs[1]+"}"))
		if diff := cmp.Diff(want, mustType(t, written)); diff != "" {
			t.Errorf("%s (-v1 +v1beta1):\n%s", kind, diff)
		}
		if diff := cmp.Diff(before, written); diff != "" {
			t.Errorf("the %s was changed:\n%s", kind, diff)
		}
	}
}

func TestTypedBetaClaimWithoutTypeMeta(t *testing.T) {
	claim := new(resourcev1beta1.ResourceClaim)
	claim.Spec.Devices.Requests = []resourcev1beta1.DeviceRequest{{Name: "a", DeviceClassName: "gpu"}}
	got := mustType(t, claim).(*resourcev1.ResourceClaim).Spec.Devices.Requests[0]
	if got.Exactly == nil || got.Exactly.DeviceClassName != "gpu" {
		t.Errorf("got %+v", got)
	}
}

func TestAlphaClaimIsRefusedByItsVersion(t *testing.T) {
	_, _, errs := ResourceClaim.Typed(deviceObject(t, "v1alpha2", "ResourceClaim", "spec: {resourceClassName: gpu}"))
	if len(errs) != 1 || errs[0].Field != "apiVersion" {
		t.Errorf("got %v", errs)
	}
}

func TestTrimDropsOpaqueData(t *testing.T) {
	const config = "config: [{opaque: {driver: d, parameters: {token: hunter2}}}]"
	const devices = "devices: {requests: [{name: kept}], " + config + "}"
	for kind, rest := range map[string]string{
		"DeviceClass":           "spec: {selectors: [{cel: {expression: kept}}], " + config + "}",
		"ResourceClaimTemplate": "spec: {metadata: {annotations: {a: hunter2}}, spec: {" + devices + "}}",
		"ResourceClaim": "spec: {" + devices + "}, status: {allocation: {devices: {" + config + "}}, " +
			"devices: [{data: {a: hunter2}, conditions: [{type: Ready, message: hunter2}]}]}",
	} {
		whole := deviceObject(t, "v1", kind, rest)
		for _, obj := range []runtime.Object{whole, mustType(t, whole)} {
			text, err := json.Marshal(Trim(obj))
			if err != nil || strings.Contains(string(text), "hunter2") || !strings.Contains(string(text), "kept") {
				t.Errorf("%s as a %T: %s, %v", kind, obj, text, err)
			}
		}
	}
}
