package validate_test

import (
	"testing"

	"github.com/hwfit/hwfit/validate"
)

func TestQueueFindsTheClaimTemplateOfAProfile(t *testing.T) {
	checker := newChecker(t, validate.Options{}, queueCluster(t), `
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: two}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}]}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kueue-manager-config, namespace: kueue-system}
data:
  controller_manager_config.yaml: |
    integrations: {frameworks: [pod]}
    resources:
      excludeResourcePrefixes: [cpu]
      deviceClassMappings: [{name: nvidia.com/gpu, deviceClassNames: [gpu.nvidia.com]}]
---
apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata: {name: claimed}
spec:
  identifiers: [{identifier: cpu, displayName: CPU, resourceType: CPU, minCount: 1, defaultCount: 1}]
  dra: {resourceClaimTemplateName: two}
  scheduling: {type: Queue, kueue: {localQueueName: gpus}}
`)
	got, err := checker.ProfileCapacity(checker.Profiles()[0], "")
	if err != nil || got.Pods != 5 || got.Verdict == validate.Never {
		t.Errorf("got %+v and %v, want the 5 pods that have quota", got, err)
	}
}
