package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The dump has SECRET wherever a cluster may keep one.
func TestSnapshotOfRuntimesKeepsFindingsAndNoSecret(t *testing.T) {
	const dump, workloads = "testdata/secrets.yaml", `
{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: a, namespace: ml},
  spec: {runtimeRef: {name: t}}}
---
{apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceService, metadata: {name: b, namespace: ml},
  spec: {baseRefs: [{name: c}]}}
---
{apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, metadata: {name: c, namespace: ml},
  spec: {predictor: {model: {runtime: r, modelFormat: {name: f}}}}}
`
	want := execute(workloads, "check", "-v", "--cluster", dump, "-")
	contains(t, want.stdout, "rack", "tokenizer") // what only an annotation and a plugin's type tell
	for _, format := range []string{"yaml", "json"} {
		text := hwfit(t, exitOK, "", "snapshot", "-o", format, dump).stdout
		name := filepath.Join(t.TempDir(), "snapshot")
		if strings.Contains(text, "SECRET") {
			t.Errorf("a secret is in:\n%s", text)
		}
		writeFile(t, name, text)
		if diff := cmp.Diff(want.stdout, execute(workloads, "check", "-v", "--cluster", name, "-").stdout); diff != "" {
			t.Errorf("%s (-dump +snapshot):\n%s", format, diff)
		}
	}
}

const oneNode = `{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {host: n1}}, status: {allocatable: {cpu: 4}}}
---
`

func fileOf(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "cluster.yaml")
	writeFile(t, name, text)
	return name
}

func TestClusterFilesThatAreRefused(t *testing.T) {
	const later = "{apiVersion: hwfit.io/v2, kind: Snapshot, spec: {format: 3, supplied: {}}}"
	nodes := fileOf(t, oneNode)
	for text, want := range map[string]string{
		"":                             "the file is empty",
		"\uFEFF\r\n":                   "the file is empty",
		"The connection was refused\n": "found no Kubernetes object",
		later:                          "the snapshot is of format 3",
	} {
		name := fileOf(t, text)
		contains(t, hwfit(t, exitCouldNot, "", "nodes", "--cluster", nodes, "--cluster", name).stderr, name, want)
	}
	contains(t, hwfit(t, exitCouldNot, "", "snapshot", nodes, "-").stderr, "the file is empty")
	contains(t, hwfit(t, exitCouldNot, later, "snapshot", nodes, "-").stderr, "format 3")
	for _, text := range []string{"# no pools for now\n", `{"apiVersion": "v1", "items": [], "kind": "List"}`} {
		hwfit(t, exitOK, "", "nodes", "--cluster", nodes, "--cluster", fileOf(t, text))
	}
}

func TestSnapshotsOfEveryFormatGiveTheFindingsOfTheirDump(t *testing.T) {
	const folder, workloads = "../../validate/manifest/testdata/", `
{apiVersion: serving.kserve.io/v1beta1, kind: InferenceService, metadata: {name: a, namespace: ml},
  spec: {predictor: {minReplicas: 9, model: {runtime: vllm, modelFormat: {name: huggingface}}}}}
---
{apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceService, metadata: {name: b, namespace: ml},
  spec: {baseRefs: [{name: model}]}}
`
	check := func(cluster string) string {
		return execute(workloads, "check", "-v", "--cluster", folder+cluster, "-").stdout
	}
	contains(t, check("dump.yaml"), "InferenceService/ml/a", "LLMInferenceService/ml/b")
	for name, same := range map[string]string{
		"snapshot-1.yaml": "dump.yaml", "snapshot-1.json": "dump.yaml",
		"snapshot-2.yaml": "dump.yaml", "snapshot-2.json": "dump.yaml",
		"snapshot-1-stable.yaml": "snapshot-2-stable.yaml",
	} {
		if diff := cmp.Diff(check(same), check(name)); diff != "" {
			t.Errorf("(-%s +%s):\n%s", same, name, diff)
		}
	}
}
