package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestCheck(t *testing.T) {
	var out strings.Builder
	if err := check(os.DirFS("testdata"), &out); !errors.Is(err, errFailed) {
		t.Errorf("error %v, want %v", err, errFailed)
	}
	for _, want := range []string{
		"deploy/pods.yaml:5:3: error: Pod/default/trainer: " +
			"it asks for a GPU, and names no cost center (gpu-cost-center)\n" +
			"  fix: add the label example.com/cost-center\n",
		"deploy/pods.yaml:20:1: error: Pod/default/server: the pod cannot be placed (never-fits)\n",
		"- {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}\n",
		"\n2 errors. Checked 2 objects against 2 nodes",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}

func TestOnlySoundObjectsPass(t *testing.T) {
	for file, passes := range map[string]bool{
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}": true,
		"{apiVersion: v1, kind: ConfigMap, kind: Secret}":        false,
		"not: kubernetes": false,
	} {
		repository := fstest.MapFS{"cluster.yaml": {}, "deploy/a.yaml": {Data: []byte(file)}}
		if err := check(repository, io.Discard); (err == nil) != passes {
			t.Errorf("%s: error %v", file, err)
		}
	}
}
