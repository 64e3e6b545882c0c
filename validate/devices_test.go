package validate_test

import (
	"strings"
	"testing"

	"github.com/hwfit/hwfit/validate"
)

// The template is not in the namespace default, and the dump has no ResourceClaims.
const claimingProfile = `
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: two-gpus, namespace: ml}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}]}}}
---
apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata: {name: claiming, namespace: opendatahub}
spec: {dra: {resourceClaimTemplateName: two-gpus}}
`

func TestCapacityOfAProfileWithAClaim(t *testing.T) {
	checker := newChecker(t, validate.Options{}, readFile(t, "testdata/clusters/dra.yaml"), claimingProfile)
	for namespace, want := range map[string]struct {
		pods   int
		reason string
	}{
		"":    {5, "taken to be free"},
		"ml":  {5, "taken to be free"},
		"web": {0, "two-gpus does not exist"},
	} {
		got, err := checker.ProfileCapacity(checker.Profiles()[0], namespace)
		if err != nil {
			t.Fatal(err)
		}
		if got.Pods != want.pods || got.LimitedBy != "resource claim hwp-dra" ||
			!strings.Contains(got.Reason, want.reason) {
			t.Errorf("in the namespace %q: got %+v, want %+v", namespace, got, want)
		}
	}
}
