package kinds

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestTrimKeepsOnlyWhetherReplicasWereApplied(t *testing.T) {
	for applied, want := range map[string]bool{
		`{"spec":{"replicas":0,"template":"SECRET"}}`:    true,
		`{"spec":{"replicas":null,"template":"SECRET"}}`: false,
		`{"spec":{"template":"SECRET"}}`:                 false,
		`SECRET`:                                         false,
	} {
		deployment := new(appsv1.Deployment)
		deployment.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: applied}
		trimmed := Trim(Trim(deployment)).(*appsv1.Deployment)
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(trimmed)
		if err != nil {
			t.Fatal(err)
		}
		if HasAppliedReplicas(content) != want || strings.Contains(trimmed.String(), "SECRET") {
			t.Errorf("%s is trimmed to %v", applied, trimmed.Annotations)
		}
	}
}
