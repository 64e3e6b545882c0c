package kinds

import (
	"strings"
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

func programOf(t *testing.T, text string) Program {
	t.Helper()
	pod := new(corev1.Pod)
	if err := yaml.Unmarshal([]byte(text), pod); err != nil {
		t.Fatal(err)
	}
	return ProgramOf(pod)
}

func TestProgramDigest(t *testing.T) {
	const stored = "command/a=3c7e9bc9 env/a=64409e69:559a setup/a=7b9f036d volume/v=b94c39e4" // in users' snapshots
	const running = `spec:
  containers:
  - name: a
    image: a
    args: [x]
    env: [{name: A, value: b}, {name: AWS_ROLE_ARN, value: r}]
    readinessProbe: {httpGet: {port: 80, path: /, scheme: HTTP}, periodSeconds: 10}
    volumeMounts: [{name: kube-api-access-x2k9f, mountPath: /var/run/secrets}]
  volumes: [{name: v, configMap: {name: c, defaultMode: 420}}, {name: kube-api-access-x2k9f, projected: {}}]`
	if got := programOf(t, running).String(); got != stored {
		t.Fatalf("the digest is %q, want %q", got, stored)
	}
	const written = `spec:
  containers: [{name: a, image: a, args: [x], env: [{name: A, value: b}], readinessProbe: {httpGet: {port: 80}}}]
  volumes: [{name: v, configMap: {name: c}}]`
	for _, c := range []struct {
		old, new       string
		lacks, exceeds bool
	}{
		{"", "", false, false},
		{"{name: A, value: b}", "", false, true},
		{"args", "command", true, false},
		{"value: b", "value: c", true, false},
		{"value: b}", "value: b}, {name: B}", true, false},
		{"port: 80", "port: 81", false, true},
		{"{name: c}", "{name: d}", true, false},
		{"{name: v, configMap: {name: c}}", "", false, true},
		{"volumes: [", "volumes: [{name: w}, ", true, false},
	} {
		has, wants := ParseProgram(stored), programOf(t, strings.Replace(written, c.old, c.new, 1))
		lacks, exceeds := has.Lacks(wants), has.Exceeds(wants, func() []Program { return []Program{{}} })
		if lacks != c.lacks || !lacks && exceeds != c.exceeds {
			t.Errorf("%+v: Lacks is %t and Exceeds is %t", c, lacks, exceeds)
		}
	}
}
