package main

import (
	"strings"
	"testing"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/report"
)

func TestCouldNotRun(t *testing.T) {
	inRepository(t)
	writeFile(t, "empty.yaml", "# nothing\n")
	writeFile(t, "broken.yaml",
		"apiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus:\n  allocatable: {memory: 1GB}\n")
	for line, want := range map[string]string{
		"chek":                                           "Did you mean this?\n  check",
		"check":                                          "needs a PATH",
		"check --fast llm.yaml":                          "unknown flag: --fast\nRun 'hwfit check --help' for usage.",
		"check -o yaml llm.yaml":                         "must be one of text, json, sarif",
		"check --platform ocp llm.yaml":                  "must be one of kubernetes, gke",
		"check missing.yaml":                             `cannot read "missing.yaml"`,
		"check --cluster missing.yaml llm.yaml":          `cannot read "missing.yaml"`,
		"check --config missing.yaml llm.yaml":           "missing.yaml",
		"check empty.yaml":                               "found no Kubernetes object in empty.yaml",
		"check -":                                        "found no Kubernetes object in -",
		"check chart":                                    "render it with: helm template chart",
		"check --cluster empty.yaml llm.yaml":            "--cluster: found no Kubernetes object",
		"check --cluster broken.yaml llm.yaml":           "broken.yaml:5:17: status.allocatable[memory]",
		"check --cluster - -":                            "only once",
		"apply llm.yaml":                                 "give --profiles",
		"apply --profiles profiles empty.yaml":           "found no Kubernetes object",
		"apply --profile= --profiles profiles llm.yaml":  "use --remove",
		"apply --profile a --remove llm.yaml":            "[profile remove]",
		"nodes":                                          "give --cluster",
		"nodes --cluster llm.yaml":                       "found no Node",
		"why":                                            "give --cluster",
		"why --cluster llm.yaml":                         "no nodes were supplied",
		"why --cluster cluster.json nothing":             `no pod or workload "nothing"`,
		"why --cluster cluster.json --drain gpu-2":       `no node "gpu-2"`,
		"why --cluster cluster.json --drain=":            "--drain is empty",
		"why --cluster cluster.json --add gpu-1":         "such as gpu-1=2",
		"why --cluster cluster.json --add gpu-1=5001":    "from 0 to 5000",
		"check --drain gpu-1 llm.yaml":                   "give --cluster",
		"capacity llm.yaml":                              "give --cluster",
		"capacity --cluster cluster.json profiles":       "found no workload",
		"snapshot --live --kubeconfig none cluster.json": "not both",
		"models nothing":                                 `no model "nothing"`,
		"profiles --profiles llm.yaml":                   "found no profile",
		"profiles describe --profiles profiles nothing":  `no valid profile "nothing"`,
		"snapshot broken.yaml":                           "broken.yaml:5: status.allocatable[memory]",
	} {
		t.Run(line, func(t *testing.T) {
			out := hwfit(t, exitCouldNot, "", strings.Fields(line)...)
			contains(t, out.stderr, want)
			if out.stdout != "" {
				t.Errorf("it printed %q", out.stdout)
			}
		})
	}
}

func TestCheckFolder(t *testing.T) {
	inRepository(t)
	args := []string{"--cluster", "cluster.json", "--profiles", "profiles", "."}
	contains(t, hwfit(t, exitFound, "", append([]string{"check"}, args...)...).stdout,
		"llm.yaml:12:5: error: Deployment/default/llm: 0 of 2 pods can be placed",
		"skipped chart/templates/settings.yaml: a Helm template; render it with: helm template chart",
		// The dump lies in the folder too, and is not among the objects.
		"Checked 4 objects against 1 node and 1 running pod; skipped 1 file that is not a Kubernetes object and 1 file",
	)
	asJSON := hwfit(t, exitFound, "", append([]string{"check", "-o", "json"}, args...)...).stdout
	out := fromJSON[struct{ Skipped []report.Skipped }](t, asJSON)
	if len(out.Skipped) != 2 || out.Skipped[0].File != "chart/Chart.yaml" {
		t.Errorf("skipped %+v", out.Skipped)
	}
	contains(t, hwfit(t, exitFound, "", append([]string{"check", "-o", "sarif"}, args...)...).stdout,
		`"version": "2.1.0"`, `"uri": "llm.yaml"`)
}

func TestMalformedDocumentDoesNotHideTheOthers(t *testing.T) {
	inRepository(t)
	rendered := "---\n# Source: chart/templates/a.yaml\nkind: [\n---\n# Source: chart/templates/llm.yaml\n" +
		readFile(t, "llm.yaml")
	findings := checkJSON(t, exitFound, rendered, "--cluster", "cluster.json", "-n", "serving", "-").Findings
	if len(findings) != 2 || findings[0].Source != "chart/templates/a.yaml" || findings[0].Severity != validate.Error ||
		findings[1].Source != "chart/templates/llm.yaml" || findings[1].Line != 17 ||
		findings[1].Object != "Deployment/serving/llm" {
		t.Errorf("findings: %+v", findings)
	}
}

func TestEach(t *testing.T) {
	inRepository(t)
	second := strings.ReplaceAll(readFile(t, "deploy/embedder.yaml"), "embedder", "reranker")
	args := []string{"--cluster", "cluster.json", "--profiles", "profiles", "deploy", "-"}
	if _, placed := pods(checkJSON(t, exitFound, second, args...)); placed != 3 {
		t.Errorf("together, %d pods are placed on 3 free GPUs", placed)
	}
	if _, placed := pods(checkJSON(t, exitOK, second, append(args, "--each")...)); placed != 4 {
		t.Errorf("each alone, %d of 4 pods are placed", placed)
	}
}

func TestPoolThatScalesFromZero(t *testing.T) {
	inRepository(t)
	const pool = "apiVersion: v1\nkind: Node\nmetadata: {name: burst, annotations: {hwfit.io/count: 2}}\n" +
		"status: {allocatable: {nvidia.com/gpu: 1}}"
	nodes := checkJSON(t, exitOK, pool, "--cluster", "cluster.json", "--cluster", "-", "llm.yaml").Placements[0].Nodes
	if nodes["burst-1"] != 1 || nodes["burst-2"] != 1 {
		t.Errorf("the pods are on %v", nodes)
	}
}

func TestInputCannotInjectEscapes(t *testing.T) {
	inRepository(t)
	const evil = "apiVersion: v1\nkind: Node\nmetadata: {name: \"\\e[2J\", labels: {\"\\e[2J\": 1}}\n"
	const refused = "apiVersion: v1\nkind: Pod\nmetadata: {name: \"\\e[2J\"}\n" +
		"spec: {containers: [{name: a, resources: {limits: {cpu: 99}}}]}\n"
	for _, out := range []output{
		hwfit(t, exitCouldNot, evil, "nodes", "--cluster", "-"),
		hwfit(t, exitFound, refused, "apply", "--profiles", "profiles", "--profile", "h100", "-"),
		hwfit(t, exitFound, refused, "check", "--cluster", "cluster.json", "-"),
	} {
		if text := out.stdout + out.stderr; strings.Contains(text, "\x1b") || !strings.Contains(text, "[2J") {
			t.Errorf("output %q", text)
		}
	}
}

func TestOtherSubcommands(t *testing.T) {
	inRepository(t)
	for line, want := range map[string][]string{
		"":                                     {"Examples:", "Exit status"},
		"--version":                            {"hwfit version "},
		"completion bash":                      {"bash completion"},
		"__complete check -o s":                {"sarif"},
		"nodes --cluster cluster.json":         {"h100-sxm"},
		"nodes --cluster cluster.json -o json": {`"name": "gpu-1"`, `"vendor": "nvidia"`, `"model": "h100-sxm"`},
		"models A100 80GB":                     {"a100"},
		"models -o json":                       {"mi300x"},
		"profiles --profiles profiles":         {"any-gpu", "h100"},
		"profiles describe --profiles profiles h100": {"NVIDIA-H100-80GB-HBM3"},
		"schema config":  {`"severities"`},
		"schema profile": {`"identifiers"`},
	} {
		contains(t, hwfit(t, exitOK, "", strings.Fields(line)...).stdout, want...)
	}
}

func TestProfileThatNoNodeSatisfies(t *testing.T) {
	inRepository(t)
	hwfit(t, exitOK, "", "profiles", "--profiles", "profiles", "--cluster", "cluster.json")
	intolerant := strings.Replace(readFile(t, "profiles/profiles.yaml"), "key: nvidia.com/gpu", "key: other", 1)
	hwfit(t, exitFound, intolerant, "profiles", "--profiles", "-", "--cluster", "cluster.json")
	hwfit(t, exitOK, intolerant, "profiles", "--profiles", "-", "--cluster", "cluster.json", "--platform", "gke")
	other := strings.ReplaceAll(readFile(t, "profiles/profiles.yaml"), "H100-80GB-HBM3", "L4")
	contains(t, hwfit(t, exitFound, other, "profiles", "--profiles", "-", "--cluster", "cluster.json").stdout,
		"NVIDIA-L4")
}

func TestDrift(t *testing.T) {
	inRepository(t)
	deployed := hwfit(t, exitOK, "", "apply", "--profiles", "profiles", "deploy").stdout
	hwfit(t, exitOK, deployed, "profiles", "drift", "--profiles", "profiles", "-")
	writeFile(t, "profiles/profiles.yaml",
		strings.Replace(readFile(t, "profiles/profiles.yaml"), "defaultCount: 4", "defaultCount: 6", 1))
	contains(t, hwfit(t, exitFound, deployed, "profiles", "drift", "--profiles", "profiles", "-").stdout,
		"embedder", "outdated", "cpu", "6")
}
