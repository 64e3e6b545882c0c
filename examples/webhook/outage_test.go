package main

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hwfit/hwfit/profile"
)

// child returns a Deployment as KServe or Knative makes it: with its
// parent's annotations on itself and on its pods.
func child(name string, annotations map[string]string, apiVersion, kind string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: name, Annotations: annotations,
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: apiVersion, Kind: kind, Name: "service", UID: "parent", Controller: new(true)},
			},
		},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: annotations},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "x"}}},
			},
		},
	}
}

// outage stops the webhook for good. It needs the profile theirs.
func (c *controlPlane) outage(t *testing.T) {
	service := object("serving.kserve.io/v1beta1", "InferenceService", "service", "theirs",
		`predictor: {model: {modelFormat: {name: vllm}, runtime: vllm}}`)
	record := c.kubectl(t, service, "create", "-o", `jsonpath={.metadata.annotations.hwfit\.io/injected}`)
	named := map[string]string{profile.NameAnnotation: "theirs"}
	record = record[max(strings.Index(record, `{"`), 0):] // warnings come first
	injected := map[string]string{profile.NameAnnotation: "theirs", profile.RecordAnnotation: record}
	children := []*appsv1.Deployment{
		child("raw", injected, "serving.kserve.io/v1beta1", "InferenceService"),
		child("older", named, "serving.kserve.io/v1beta1", "InferenceService"),
		child("serverless", injected, "serving.knative.dev/v1", "Revision"),
	}
	for _, d := range children {
		must(t, c.Create(t.Context(), d))
		c.hasPods(t, d.Name, 1)
	}

	c.stopWebhook()
	for _, d := range children {
		c.kubectl(t, "", "scale", "deployment/"+d.Name, "--replicas=2")
		c.hasPods(t, d.Name, 2)
		c.kubectl(t, "", "label", "pods", "-l", "app="+d.Name, "seen=true")
		c.kubectl(t, "", "patch", "deployment/"+d.Name, "-p", `{"spec":{"replicas":3}}`)
		c.hasPods(t, d.Name, 3)
	}

	// What has a profile of its own must still not get in without it.
	must(t, c.refuses(pod("bare", "theirs"), "failed calling webhook"))
	ofOperator := child("operated", named, "example.com/v1", "Stack")
	must(t, mentions(fmt.Sprint(c.Create(t.Context(), ofOperator)), "failed calling webhook"))
}

func (c *controlPlane) hasPods(t *testing.T, app string, n int) {
	t.Helper()
	eventually(t, fmt.Sprint(app, " has ", n, " pods"), func() error {
		var pods corev1.PodList
		must(t, c.List(t.Context(), &pods, client.MatchingLabels{"app": app}))
		if len(pods.Items) != n {
			why := c.kubectl(t, "", "get", "replicasets", "-l", "app="+app, "-o", "jsonpath={..conditions..message}")
			return fmt.Errorf("there are %d: %s", len(pods.Items), why)
		}
		return nil
	})
}

// claimTooMany needs the profile two-gpus, which allows four.
func (c *controlPlane) claimTooMany(t *testing.T) {
	c.kubectl(t, object("resource.k8s.io/v1", "ResourceClaimTemplate", "eight", "",
		`spec: {devices: {requests: [{name: gpus, exactly: {deviceClassName: gpu.nvidia.com, count: 8}}]}}`), "apply")
	claiming := object("v1", "Pod", "claiming", "two-gpus",
		`resourceClaims: [{name: gpus, resourceClaimTemplateName: eight}], containers: [{name: main, image: x}]`)
	eventually(t, "the template is known", func() error { return c.refuses(claiming, "8 by ResourceClaimTemplate") })
}
