package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate/manifest"
)

// documents returns each document of a stream, with its keys in order.
func documents(t *testing.T, stream string) (all []string) {
	t.Helper()
	for d := range manifest.Read(manifest.Stream("-", strings.NewReader(stream))) {
		sorted, err := yaml.JSONToYAML(d.JSON)
		if d.Err != nil || err != nil {
			t.Fatalf("%v, %v in:\n%s", d.Err, err, stream)
		}
		all = append(all, string(sorted))
	}
	return all
}

const awkward = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: text}
data: {a: "on", b: "0644", c: "1e3", d: "2026-01-02", e: "x\n---\ny \n", f: "", g: "null",
  "1": "1:30", "yes": "~", h: "\u2028<é>"}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: w, creationTimestamp: null}
spec: {empty: {}, none: [], nothing: null, large: 9007199254740993, half: 0.5}
---
apiVersion: example.com/v1
kind: Widget
spec: {"<<": {a: 1}}
`

func TestApplyLosesNothing(t *testing.T) {
	inRepository(t)
	input := readFile(t, "llm.yaml") + awkward
	for _, format := range []string{"yaml", "json"} {
		args := []string{"apply", "--profiles", "profiles", "--profile", "h100", "-o", format, "-"}
		applied := hwfit(t, exitOK, input, args...).stdout
		contains(t, applied, "NVIDIA-H100-80GB-HBM3", "9007199254740993")
		removed := hwfit(t, exitOK, applied, "apply", "--remove", "-o", format, "-").stdout
		if diff := cmp.Diff(documents(t, input), documents(t, removed)); diff != "" {
			t.Errorf("%s, applied and removed (-want +got):\n%s", format, diff)
		}
	}
}

func TestApplyPassesOnOtherYAMLOfAFileButNotOfAFolder(t *testing.T) {
	inRepository(t)
	const other = "replicas: 1\n---\n- a\n---\ntext\n"
	writeFile(t, "deploy/values.yaml", other)
	named := hwfit(t, exitOK, "", "apply", "--profiles", "profiles", "deploy/values.yaml", "deploy/embedder.yaml")
	if !strings.HasPrefix(named.stdout, other+"---\n") {
		t.Errorf("output:\n%s", named.stdout)
	}
	folder := hwfit(t, exitOK, "", "apply", "--profiles", "profiles", "deploy")
	contains(t, folder.stderr, "deploy/values.yaml:3: skipped: not a Kubernetes object")
	if len(documents(t, folder.stdout)) != 1 {
		t.Errorf("output:\n%s", folder.stdout)
	}
}

func TestApplyPrintsNothingIfAnyIsRefused(t *testing.T) {
	inRepository(t)
	llm := readFile(t, "llm.yaml")
	for _, c := range []struct{ input, want string }{
		{
			strings.Replace(llm, "gpu: 1", "gpu: 5", 1),
			"-:17:20: error: Deployment/llm: spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]",
		},
		{
			strings.Replace(llm, "resources:", "args: text\n        resources:", 1),
			"spec.template.spec.containers[0].args: Invalid value: \"text\": must be a list",
		},
		{llm + "kind: Job\n", `-:18:1: error: the key "kind" is written twice`},
	} {
		out := hwfit(t, exitFound, c.input, "apply", "--profiles", "profiles", "--profile", "h100", "deploy", "-")
		contains(t, out.stderr, c.want)
		if out.stdout != "" {
			t.Errorf("it printed:\n%s", out.stdout)
		}
	}
}

func TestWarningsOfAProfileAreGivenOnce(t *testing.T) {
	inRepository(t)
	const odd = `{apiVersion: infrastructure.opendatahub.io/v1, kind: HardwareProfile, metadata: {name: odd}, ` +
		`spec: {enabled: false}}` + "\n"
	input := odd
	for _, name := range []string{"a", "b"} {
		metadata := "  name: " + name + "\n  annotations: {opendatahub.io/hardware-profile-name: odd}"
		input += "---\n" + strings.Replace(readFile(t, "llm.yaml"), "  name: llm", metadata, 1)
	}
	for _, out := range []string{
		hwfit(t, exitOK, input, "apply", "--profiles", "profiles", "-").stderr,
		hwfit(t, exitOK, input, "check", "-").stdout,
		hwfit(t, exitOK, odd, "check", "-").stdout,
	} {
		if strings.Count(out, "spec.enabled disables nothing") != 1 {
			t.Errorf("want one warning in:\n%s", out)
		}
	}
}

func TestApplyAndCheckAgreeOnUndeclaredKinds(t *testing.T) {
	inRepository(t)
	const named = "annotations: {opendatahub.io/hardware-profile-name: h100}"
	for _, test := range []struct {
		kind, metadata, says string
		status               int
	}{
		{"Endpoint", "", "names an instance type with accelerators", exitOK},
		{"Endpoint", named, "is not a known kind of workload", exitFound},
		{"BackupPolicy", named, "", exitOK},
	} {
		object := "apiVersion: example.com/v1\nkind: " + test.kind + "\nmetadata: {name: a, " + test.metadata +
			"}\nspec: {instanceType: ml.g5.xlarge}\n"
		contains(t, hwfit(t, test.status, object, "check", "--profiles", "profiles", "-").stdout, test.says)
		contains(t, hwfit(t, test.status, object, "apply", "--profiles", "profiles", "-").stderr, test.says)
	}
}

func TestApplyWarnsWhereItDoesNothing(t *testing.T) {
	inRepository(t)
	contains(t, hwfit(t, exitOK, "", "apply", "--profiles", "profiles", "llm.yaml").stderr, "no profile was applied")
	unknown := strings.NewReplacer("apps/v1", "example.com/v1", "Deployment", "Server").Replace(readFile(t, "llm.yaml"))
	out := hwfit(t, exitOK, unknown, "apply", "--profiles", "profiles", "--profile", "h100", "llm.yaml", "-")
	contains(t, out.stderr, "Server/llm", "declare its kind")
}
