package kinds

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func templateDigest(t *testing.T, podSpec string) string {
	t.Helper()
	var object map[string]any
	if err := yaml.Unmarshal([]byte("spec: {template: {spec: {"+podSpec+"}}}"), &object); err != nil {
		t.Fatal(err)
	}
	digests, err := Digests(object)
	if err != nil {
		t.Fatal(err)
	}
	return digests[TemplateDigest]
}

func TestTemplateDigest(t *testing.T) {
	const written = "containers: [{name: a, image: 'a:1', resources: {limits: {cpu: 0.5}}}]"
	const stored = "27685087c9e32126b79f7486" // in users' snapshots
	for podSpec, isSame := range map[string]bool{
		written: true,
		"dnsPolicy: ClusterFirst, restartPolicy: Always, securityContext: {}, containers: [{name: a, image: 'a:1', " +
			"imagePullPolicy: IfNotPresent, terminationMessagePolicy: File, resources: {limits: {cpu: 500m}}}]": true,
		"containers: [{name: a, image: 'a:2', resources: {limits: {cpu: 0.5}}}]":                          false,
		"containers: [{name: a, image: 'a:1', imagePullPolicy: Always, resources: {limits: {cpu: 0.5}}}]": false,
		written + ", dnsPolicy: None": false,
	} {
		if got := templateDigest(t, podSpec); (got == stored) != isSame {
			t.Errorf("%s has the digest %s; want it the same as %s: %t", podSpec, got, stored, isSame)
		}
	}
}

func TestProgramDigest(t *testing.T) {
	const stored = "e3b0c442 a:3c7e9bc9:0cd324c9:1" // in users' snapshots
	const running = "{name: a, image: a, args: [x], env: [{name: A, value: b}, {name: AWS_ROLE_ARN, value: r}]}"
	podOf := func(container string) *corev1.Pod {
		pod := new(corev1.Pod)
		if err := yaml.Unmarshal([]byte("spec: {containers: ["+container+"]}"), pod); err != nil {
			t.Fatal(err)
		}
		return pod
	}
	if got := ProgramOf(nil, podOf(running).Spec.Containers)[ProgramDigest]; got != stored {
		t.Fatalf("the digest is %q, want %q", got, stored)
	}
	for written, want := range map[string]bool{
		"{name: a, image: a, args: [x], env: [{name: A, value: b}]}":            false,
		"{name: a, image: a, args: [x]}":                                        false,
		"{name: a, image: a, command: [x], env: [{name: A, value: b}]}":         true,
		"{name: a, image: a, args: [x], env: [{name: A, value: c}]}":            true,
		"{name: a, image: a, args: [x], env: [{name: A, value: b}, {name: B}]}": true,
	} {
		if got := RunsAnother(stored, podOf(written)); got != want {
			t.Errorf("RunsAnother(%s) = %t", written, got)
		}
	}
}
