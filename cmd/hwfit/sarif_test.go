package main

import (
	"strings"
	"testing"
)

func TestSARIFOfStandardInput(t *testing.T) {
	const bad = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: 1}}\n"
	for input, uri := range map[string]string{
		bad: "stdin",
		"---\n# Source: chart/templates/pod.yaml\n" + bad: "chart/templates/pod.yaml",
	} {
		log := hwfit(t, exitFound, input, "check", "-o", "sarif", "-").stdout
		contains(t, log, `"uri": "`+uri+`"`, `"startLine": 1`)
		if strings.Contains(log, `"uri": "-"`) {
			t.Errorf("a location is -:\n%s", log)
		}
	}
}
