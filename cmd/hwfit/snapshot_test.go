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
