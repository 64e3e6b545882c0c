package main

import (
	"strings"
	"testing"
)

func TestConfig(t *testing.T) {
	inRepository(t)
	writeFile(t, "ci/hwfit.yaml",
		"cluster: ../cluster.json\nprofiles: [../profiles]\nnamespace: serving\nignore:\n# - rule: never-fits\n")
	result := checkJSON(t, exitFound, "", "--config", "ci/hwfit.yaml", "llm.yaml")
	if result.Findings[0].Object != "Deployment/serving/llm" || result.Coverage.Profiles != 2 {
		t.Errorf("result: %+v", result)
	}

	const node = "{apiVersion: v1, kind: Node, metadata: {name: big}, status: {allocatable: {nvidia.com/gpu: 8}}}"
	result = checkJSON(t, exitOK, node, "--config", "ci/hwfit.yaml", "--cluster", "-", "-n", "other", "llm.yaml")
	if result.Placements[0].Object != "Deployment/other/llm" || result.Coverage.Nodes != 1 ||
		result.Coverage.Profiles != 2 {
		t.Errorf("flags do not win: %+v", result)
	}
}

func TestConfigSettings(t *testing.T) {
	inRepository(t)
	const kinds = "kinds: [{group: example.com, kind: Server, pods: [{template: spec.template, count: spec.replicas}]}]"
	llm := readFile(t, "llm.yaml")
	server := strings.NewReplacer("apps/v1", "example.com/v1", "Deployment", "Server").Replace(llm)
	for _, c := range []struct {
		config, input string
		status        int
		want          string
	}{
		{"", llm, exitFound, "1 error."},
		{"severities: {never-fits: warning}", llm, exitOK, "1 warning."},
		{"severities: {never-fits: off}", llm, exitOK, "No errors."},
		{
			"ignore: [{rule: never-fits, object: 'Deployment/*/llm', reason: upstream}]",
			llm, exitOK, "ignored 1 finding",
		},
		{"ignore: [{object: Deployment/default/other}]", llm, exitFound, "1 error."},
		{"platform: gke", llm, exitOK, "No errors."},
		{kinds, server, exitFound, "0 of 2 pods"},
	} {
		writeFile(t, ".hwfit.yaml", "cluster: cluster.json\n"+c.config)
		contains(t, hwfit(t, c.status, c.input, "check", "-").stdout, c.want)
	}
	contains(t, hwfit(t, exitOK, server, "apply", "--profiles", "profiles", "--profile", "h100", "-").stdout,
		"NVIDIA-H100-80GB-HBM3")
}

func TestBadConfig(t *testing.T) {
	inRepository(t)
	for config, want := range map[string]string{
		"namespace: a\nclusters: [a]":              ".hwfit.yaml:2:1: unknown setting 'clusters'",
		"namespace: a\nnamespace: b":               `.hwfit.yaml:2:1: the key "namespace" is written twice`,
		"namespace: a\n---\nnamespace: b":          ".hwfit.yaml:3:1: a config file holds one document",
		"- a":                                      "must be a mapping",
		"version: 2":                               ".hwfit.yaml:1:1: version: ",
		"severities:\n  never-fits: fatal":         ".hwfit.yaml:2:3: severities[never-fits]: value must be one of",
		"severities: {never-fit: warning}":         "never-fits",
		"ignore:\n- rule: busy\n  objects: a":      ".hwfit.yaml:3:3: ignore[0]: unknown setting 'objects'",
		"ignore: [{reason: all}]":                  "missing properties",
		"kinds: [{group: a, kind: B, pods: [{}]}]": "template",
	} {
		writeFile(t, ".hwfit.yaml", config)
		contains(t, hwfit(t, exitCouldNot, "", "check", "llm.yaml").stderr, want)
	}
}

func TestNamespaceMustBeOne(t *testing.T) {
	inRepository(t)
	contains(t, hwfit(t, exitCouldNot, "", "check", "-n", "Team_A", "llm.yaml").stderr,
		`"Team_A" cannot be a namespace`)
}
